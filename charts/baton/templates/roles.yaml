{{- /* Roles for people. No rule has a wildcard, since the verb * would include act-as. */}}

{{- define "baton.rules.viewer" }}
  - apiGroups: [baton.dev]
    resources: [agents, routines, channels, tasks, runs, messages, approvals, sessions, runners]
    verbs: [get, list, watch]
  # For `kubectl baton logs` and `diff`: a Reader gets a read-only Pod, whose log is the answer.
  - apiGroups: [baton.dev]
    resources: [readers]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
{{- end }}

{{- define "baton.rules.user" }}
  - apiGroups: [baton.dev]
    resources: [tasks, runs, messages]
    verbs: [create, update, patch, delete, deletecollection]
{{- end }}

{{- define "baton.rules.approver" }}
  - apiGroups: [baton.dev]
    resources: [approvals]
    verbs: [update, patch]
{{- end }}

{{- define "baton.rules.admin" }}
  - apiGroups: [baton.dev]
    resources: [agents, routines, channels]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [baton.dev]
    resources: [agents/scale]
    verbs: [get, update, patch]
  # To attest that a Runner is gone. The admission policy refuses any other change.
  - apiGroups: [baton.dev]
    resources: [sessions, runners]
    verbs: [patch]
{{- end }}

{{- $roles := dict
  "viewer" (dict "rules" (list "viewer") "joins" "view")
  "user" (dict "rules" (list "viewer" "user") "joins" "edit")
  "approver" (dict "rules" (list "viewer" "approver"))
  "admin" (dict "rules" (list "viewer" "user" "approver" "admin") "joins" "admin")
}}
{{- if not .Values.split.secondary }}
{{- range $name, $role := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: baton-{{ $name }}
  labels:
    {{- include "baton.labels" $ | nindent 4 }}
    {{- if and $.Values.rbac.aggregate $role.joins }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role.joins }}: "true"
    {{- end }}
rules:
  {{- range $role.rules }}
  {{- include (print "baton.rules." .) $ }}
  {{- end }}
{{- end }}
{{- end }}
