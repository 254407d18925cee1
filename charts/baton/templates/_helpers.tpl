{{- define "baton.selector" -}}
app.kubernetes.io/name: baton
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "baton.labels" -}}
{{- $own := include "baton.selector" . | fromYaml }}
{{- $_ := set $own "app.kubernetes.io/version" .Chart.AppVersion }}
{{- $_ := set $own "app.kubernetes.io/managed-by" .Release.Service }}
{{- merge $own (.Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{/* Names don't follow the release: a namespace has one Baton, and running Runners know its Service by name. */}}
{{- define "baton.metadata" -}}
name: baton
namespace: {{ quote .Release.Namespace }}
labels:
  {{- include "baton.labels" . | nindent 2 }}
{{- end }}

{{- define "baton.image" -}}
{{- with .Values.image }}
{{- with .registry }}{{ trimSuffix "/" . }}/{{ end }}{{ .repository }}
{{- if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* What the operator's Pods and those of the hooks have in common. */}}
{{- define "baton.pod" -}}
serviceAccountName: baton
enableServiceLinks: false
volumes:
  - {name: config, configMap: {name: baton}}
securityContext: {{ toJson .Values.podSecurityContext }}
{{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "baton.container" -}}
image: {{ include "baton.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{ toJson .Values.resources }}
securityContext: {{ toJson .Values.securityContext }}
volumeMounts:
  - {name: config, mountPath: /etc/baton, readOnly: true}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* A hook's Pod must match no selector of the operator's, and an injected sidecar would keep it from ending. */}}
{{- define "baton.hookPod" -}}
{{- $own := dict "app.kubernetes.io/name" "baton-hook" "sidecar.istio.io/inject" "false" }}
{{- merge $own (include "baton.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml }}
{{- end }}

{{- define "baton.subjects" -}}
subjects:
  - {kind: ServiceAccount, name: baton, namespace: {{ quote .Release.Namespace }}}
{{- end }}
