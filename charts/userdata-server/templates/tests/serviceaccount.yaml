{{- if .Values.test.enabled }}
# Not a hook, as the command in the notes uses it too. It has no role.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "suffix" "test" "labels" (dict "app.kubernetes.io/component" "test")) | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
