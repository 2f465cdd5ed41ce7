apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "suffix" "clients") | nindent 2 }}
data:
  clients.yaml: |
    {{- include "userdata-server.clientsFile" . | nindent 4 }}
{{- if not .Values.existingProfilesConfigMap }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "suffix" "profiles") | nindent 2 }}
{{- if .Values.profiles }}
data:
  {{- include "userdata-server.profileFiles" . | trim | nindent 2 }}
{{- end }}
{{- end }}
