{{- if and .Values.watchNamespaces (not .Values.split.secondary) }}
# The operator can't write a condition where it has no rights, so the API server says why nothing happens.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: unwatched.baton.dev
  labels:
    {{- include "baton.labels" $ | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [baton.dev], apiVersions: ["*"], resources: ["*"], operations: [CREATE]}
  validations:
    - expression: {{ printf "request.namespace in %s" (concat .Values.watchNamespaces .Values.split.servedByOthers | toJson) | quote }}
      message: Baton does not serve this namespace, so nothing happens until it is added to the chart's watchNamespaces
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: unwatched.baton.dev
  labels:
    {{- include "baton.labels" $ | nindent 4 }}
spec:
  policyName: unwatched.baton.dev
  validationActions: [Warn]
{{- end }}
