{{- if .Values.monitoring.serviceMonitor.enabled }}
{{- $selector := include "userdata-server.selectorLabels" . | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "labels" .Values.monitoring.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- set $selector "app.kubernetes.io/component" "metrics" | toYaml | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.monitoring.serviceMonitor.interval }}
{{- end }}
