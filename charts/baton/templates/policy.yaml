{{- if not .Values.split.secondary }}
{{- /* Each policy: the resource, the operations, and what must hold unless the requester may act as anyone. */}}
{{- $policies := dict
  "runs" (dict "operations" (list "CREATE") "who" "object.spec")
  "tasks" (dict "operations" (list "CREATE" "UPDATE") "who" "object.spec" "old" "oldObject.spec")
  "routines" (dict "operations" (list "CREATE" "UPDATE") "who" "object.spec.task" "old" "oldObject.spec.task")
  "channels" (dict "operations" (list "CREATE" "UPDATE") "who" "object.spec")
  "messages" (dict "operations" (list "CREATE" "UPDATE"))
}}
{{- range $resource, $policy := $policies }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $resource }}.baton.dev
  labels:
    {{- include "baton.labels" $ | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [baton.dev], apiVersions: ["*"], resources: [{{ $resource }}], operations: {{ toJson $policy.operations }}}
  variables:
    # Variables are evaluated only when used, so a request that names nobody costs no review.
    - name: exempt
      expression: authorizer.group('baton.dev').resource('runs').namespace(request.namespace).check('act-as').allowed()
    {{- if $policy.who }}
    - {name: user, expression: "{{ $policy.who }}.?responsibleUser.orValue(request.userInfo.username)"}
    - {name: groups, expression: "{{ $policy.who }}.?responsibleGroups.orValue([])"}
    {{- else }}
    - {name: user, expression: "object.spec.author.?user.orValue('')"}
    - {name: groups, expression: "object.spec.author.?groups.orValue([])"}
    {{- end }}
    # Anyone with access may pause or label another's work, but not put words into it.
    - name: unchanged
      {{- if $policy.old }}
      expression: >-
        oldObject != null && ['responsibleUser', 'responsibleGroups', 'agent', 'prompt', 'monitor'].all(field,
          {{ $policy.who }}[?field] == {{ $policy.old }}[?field])
        {{- if eq $resource "routines" }}
        && ['webhook', 'schedule'].all(field, object.spec[?field] == oldObject.spec[?field])
        {{- end }}
      {{- else }}
      expression: oldObject != null && object.spec == oldObject.spec
      {{- end }}
    - {name: marks, expression: "object.metadata.?annotations.orValue({})"}
    - {name: oldMarks, expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"}
  validations:
    # People may set run-now, and remove workspace to start over.
    - expression: >-
        variables.marks.all(key, !key.startsWith('baton.dev/') || key == 'baton.dev/run-now'
          || key in variables.oldMarks && variables.oldMarks[key] == variables.marks[key])
        && variables.oldMarks.all(key, !key.startsWith('baton.dev/') || key in variables.marks
          || key in ['baton.dev/run-now', 'baton.dev/workspace'])
        || variables.exempt
      reason: Forbidden
      message: >-
        the annotations baton.dev/* are the operator's: leave them out of a new object, and change an old one with
        apply, edit or patch rather than replace
    - expression: variables.unchanged || variables.user == request.userInfo.username || variables.exempt
      reason: Forbidden
      messageExpression: >-
        '{{ if $policy.who }}responsibleUser{{ else }}author.user{{ end }} must be your own name, ' + request.userInfo.username
        + '. Naming another takes the verb act-as on runs.baton.dev'
    - expression: variables.unchanged || variables.groups.all(group, group in request.userInfo.groups) || variables.exempt
      reason: Forbidden
      message: >-
        {{ if $policy.who }}responsibleGroups{{ else }}author.groups{{ end }} must be among your own, which kubectl auth whoami lists
    {{- if eq $resource "runs" }}
    - expression: >-
        object.spec.wake.reason in ['Request', 'Retry'] && object.spec.wake.all(field, field == 'reason')
        || variables.exempt
      reason: Forbidden
      message: wake may only have the reason Request or Retry; the operator sets the rest
    {{- else if eq $resource "channels" }}
    # Whoever sets a Channel's secret can speak as anyone that it names, so the spec before a change counts too.
    - expression: >-
        variables.unchanged || (oldObject == null ? [object.spec] : [object.spec, oldObject.spec]).all(spec,
          spec.?responsibleUser.orValue(request.userInfo.username) == request.userInfo.username
          && spec.?responsibleGroups.orValue([]).all(group, group in request.userInfo.groups)
          && spec.?senders.orValue([]).all(sender,
            sender.?user.orValue(request.userInfo.username) == request.userInfo.username
            && sender.?groups.orValue([]).all(group, group in request.userInfo.groups)))
        || variables.exempt
      reason: Forbidden
      message: >-
        linking a sender to another user or to groups that are not yours, or changing a Channel that names another,
        takes the verb act-as on runs.baton.dev
    {{- else if eq $resource "messages" }}
    - expression: variables.unchanged || !has(object.spec.chat) || variables.exempt
      reason: Forbidden
      message: only a Channel sets chat; remove it
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $resource }}.baton.dev
  labels:
    {{- include "baton.labels" $ | nindent 4 }}
spec:
  policyName: {{ $resource }}.baton.dev
  validationActions: [Deny]
{{- end }}
{{- end }}
