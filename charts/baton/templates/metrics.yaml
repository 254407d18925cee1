{{- if .Values.metrics.enabled }}
{{- $labels := include "baton.labels" . | fromYaml }}
apiVersion: v1
kind: Service
metadata:
  name: baton-metrics
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (dict "app.kubernetes.io/component" "metrics") $labels | toJson }}
spec:
  clusterIP: None
  # A replica that isn't ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    {{- include "baton.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics, appProtocol: http}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: baton
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ merge (dict) (.labels | default dict) $labels | toJson }}
spec:
  selector:
    matchLabels:
      {{- include "baton.selector" $ | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: {{ quote .interval }}
      # Keeps `namespace` as that of the Runs, and not the operator's.
      honorLabels: true
{{- end }}
{{- end }}
{{- with .Values.metrics.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: baton
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ merge (dict) (.labels | default dict) $labels | toJson }}
spec:
  {{- /* Each release watches for its own leader. The other alerts add up all releases, so the first has them. */}}
  {{- $group := first ($.Files.Get "monitoring/alerts.yaml" | fromYaml).groups }}
  groups:
    - name: {{ $group.name }}
      rules:
        {{- range $group.rules }}
        {{- $own := eq .alert "BatonHasNoLeader" }}
        {{- if and $own $.Values.metrics.serviceMonitor.enabled }}
        {{- $_ := set . "expr" (replace "baton_leader" (printf "baton_leader{namespace=%q}" $.Release.Namespace) .expr) }}
        {{- $_ := set .labels "namespace" $.Release.Namespace }}
        {{- end }}
        {{- if or $own (not $.Values.split.secondary) }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
{{- end }}
{{- end }}
{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: baton-dashboard
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ merge (dict) (.labels | default dict) $labels | toJson }}
data:
  baton.json: {{ $.Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
{{- end }}
{{- end }}
