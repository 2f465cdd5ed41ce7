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
{{- with .Values.profiles }}
data:
  {{- range $name, $profile := . }}
  {{- /* toYaml drops its last newline, which would cut one off a script that ends the file. */}}
  {{- $text := kindIs "string" $profile | ternary $profile (printf "%s\n" (toYaml $profile)) }}
  {{ $name }}.yaml: {{ toJson $text }}
  {{- end }}
{{- end }}
{{- end }}
