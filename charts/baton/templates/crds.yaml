{{- /* Templates, so that they upgrade with the release. Their annotations keep Helm, Argo CD and Flux from deleting them. */}}
{{- if and .Values.crds.enabled (not .Values.split.secondary) }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
---
{{ $.Files.Get $path | fromYaml | merge (dict "metadata" (dict "labels" (include "baton.labels" $ | fromYaml))) | toYaml }}
{{- end }}
{{- end }}
