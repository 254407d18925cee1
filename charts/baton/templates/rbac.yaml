apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "baton.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- if not .Values.split.secondary }}
---
# What the operator may do in a namespace that it serves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: baton-operator
  labels:
    {{- include "baton.labels" . | nindent 4 }}
rules:
  - apiGroups: [baton.dev]
    resources: [agents]
    verbs: [get, list, watch]
  - apiGroups: [baton.dev]
    resources: [tasks, runs, messages, sessions, runners, approvals]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [baton.dev]
    resources: [agents/status, tasks/status, runs/status, messages/status, sessions/status, runners/status, approvals/status]
    verbs: [update]
  - apiGroups: [baton.dev]
    resources: [readers]
    verbs: [get, list, watch, delete]
  - apiGroups: [baton.dev]
    resources: [readers/status]
    verbs: [update]
  # Patched for their ledgers, which are annotations.
  - apiGroups: [baton.dev]
    resources: [routines, channels]
    verbs: [get, list, watch, patch]
  - apiGroups: [baton.dev]
    resources: [routines/status, channels/status]
    verbs: [update]
  # Exempts the operator from the policy that ties responsible users and authors to the requester.
  - apiGroups: [baton.dev]
    resources: [runs]
    verbs: [act-as]
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  # Read by name, to see that an Agent's credentials have changed, to check a webhook's signature, and to post to a chat.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # Server-side apply names the object that it creates, so even that right is limited to one name.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [baton-runners]
    verbs: [list, create, patch, delete]
  {{- if .Values.watchNamespaces }}
  # For the finalizer that keeps these rights while a namespace is being deleted.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    resourceNames: [baton-operator]
    verbs: [get, patch]
  {{- end }}
{{- end }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: baton-operator
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "baton.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: baton-operator}
{{ include "baton.subjects" $ }}
{{- end }}
{{- if not .Values.split.secondary }}
---
# What has no namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: baton-operator-cluster
  labels:
    {{- include "baton.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: baton-operator-cluster{{ if .Values.split.secondary }}-{{ .Release.Namespace }}{{ end }}
  labels:
    {{- include "baton.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: baton-operator-cluster}
{{ include "baton.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "baton.metadata" . | nindent 2 }}
rules:
  # A plain create can't be limited to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [baton]
    verbs: [get, update]
  # To learn its own image, which Runners use too.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  # The link's certificate authority.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [baton-link]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "baton.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: baton}
{{ include "baton.subjects" . }}
