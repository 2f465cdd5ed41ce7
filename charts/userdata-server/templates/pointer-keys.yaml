{{- if and .Values.pointers.enabled (not .Values.pointers.existingSecret) }}
{{- $name := include "userdata-server.pointerSecretName" . }}
{{- $fresh := printf "%s\n" (randBytes 32) | b64enc }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "name" $name) | nindent 2 }}
data:
  # An upgrade keeps what is there, keys added by hand included.
  keys: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "keys" $fresh | quote }}
{{- end }}
