{{- if not .Values.split.secondary }}
{{- $operator := printf "system:serviceaccount:%s:baton" .Release.Namespace }}
# RBAC alone can't let an admin attest a Runner and change nothing else.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: records.baton.dev
  labels:
    {{- include "baton.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [baton.dev], apiVersions: ["*"], resources: [sessions, runners], operations: [CREATE, UPDATE]}
      - {apiGroups: [baton.dev], apiVersions: ["*"], resources: ["*/status"], operations: [UPDATE]}
  matchConditions:
    - {name: not-the-operator, expression: "request.userInfo.username != '{{ $operator }}'"}
  variables:
    - {name: marks, expression: "object.metadata.?annotations.orValue({})"}
    - {name: oldMarks, expression: "oldObject.metadata.?annotations.orValue({})"}
    # The garbage collector changes owner references and its own finalizers, which pass too.
    - name: onlyAttests
      expression: >-
        oldObject != null && request.?subResource.orValue('') == '' && object.spec == oldObject.spec
        && object.metadata.?labels == oldObject.metadata.?labels
        && variables.marks.all(key, key == 'baton.dev/attested-gone' || variables.oldMarks[?key] == variables.marks[?key])
        && variables.oldMarks.all(key, key == 'baton.dev/attested-gone' || key in variables.marks)
        && ('baton.dev/protection' in object.metadata.?finalizers.orValue([]))
          == ('baton.dev/protection' in oldObject.metadata.?finalizers.orValue([]))
  validations:
    - expression: >-
        variables.onlyAttests
        || authorizer.group('baton.dev').resource('runs').namespace(request.namespace).check('act-as').allowed()
      reason: Forbidden
      message: only the operator writes Sessions, Runners and status; a person may set the annotation baton.dev/attested-gone
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: records.baton.dev
  labels:
    {{- include "baton.labels" . | nindent 4 }}
spec:
  policyName: records.baton.dev
  validationActions: [Deny]
{{- end }}
