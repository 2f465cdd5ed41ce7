{{- if .Values.serviceAccount.create }}
{{- $annotations := deepCopy .Values.serviceAccount.annotations }}
{{- with .Values.aws.roleARN }}
  {{- $_ := set $annotations "eks.amazonaws.com/role-arn" . }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "name" (include "userdata-server.serviceAccountName" .) "annotations" $annotations) | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
