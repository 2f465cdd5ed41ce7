{{- if .Values.monitoring.prometheusRule.enabled }}
{{- $values := .Values.monitoring.prometheusRule }}
{{- /* The operator names a ServiceMonitor's job after the Service. */}}
{{- $jobs := dict "files/alerts.yaml" (printf "%s-metrics" (include "userdata-server.fullname" .)) }}
{{- if (.Values.controller).enabled }}
  {{- $_ := set $jobs "files/controller-alerts.yaml" (include "userdata-controller.name" .) }}
{{- end }}
{{- $rules := list }}
{{- range $file, $job := $jobs }}
  {{- $target := printf "job=%q, namespace=%q" $job $.Release.Namespace }}
  {{- range $.Files.Get $file | replace "$target" $target | fromYamlArray }}
    {{- if not (has .alert $values.disabledAlerts) }}
      {{- $rules = append $rules . }}
    {{- end }}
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
