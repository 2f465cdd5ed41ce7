{{- if .Values.monitoring.prometheusRule.enabled }}
{{- $values := .Values.monitoring.prometheusRule }}
{{- /* The operator names a ServiceMonitor's job after the Service. */}}
{{- $target := printf "job=\"%s-metrics\", namespace=%q" (include "userdata-server.fullname" .) .Release.Namespace }}
{{- $rules := list }}
{{- range .Files.Get "files/alerts.yaml" | replace "$target" $target | fromYamlArray }}
  {{- if not (has .alert $values.disabledAlerts) }}
    {{- $rules = append $rules . }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "labels" $values.labels) | nindent 2 }}
spec:
  groups:
    - name: userdata-server
      rules:
        {{- toYaml $rules | nindent 8 }}
{{- end }}
