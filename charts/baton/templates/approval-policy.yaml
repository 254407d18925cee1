{{- if not .Values.split.secondary }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: approvals.baton.dev
  labels:
    {{- include "baton.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [baton.dev], apiVersions: ["*"], resources: [approvals], operations: [CREATE]}
  validations:
    # Backup tools hold the verb too. The operator deletes what they restore.
    - expression: authorizer.group('baton.dev').resource('runs').namespace(request.namespace).check('act-as').allowed()
      reason: Forbidden
      message: only the operator creates an Approval; to answer one, patch its spec.decision
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: approvals.baton.dev
  labels:
    {{- include "baton.labels" . | nindent 4 }}
spec:
  policyName: approvals.baton.dev
  validationActions: [Deny]
{{- end }}
