{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "userdata-server.metadata" (dict "root" $ "suffix" "dashboard" "labels" .labels "annotations" .annotations) | nindent 2 }}
data:
  userdata-server.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
