{{- if and .Values.rbac.create (include "userdata-server.clientNamespaces" . | fromJsonArray) }}
{{- /* The namespace keeps releases of the same name apart. */}}
{{- $name := printf "%s:%s:token-review" .Release.Namespace (include "userdata-server.fullname" .) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "userdata-server.labels" (dict "root" .) | nindent 4 }}
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "userdata-server.labels" (dict "root" .) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "userdata-server.serviceAccountName" . | quote }}
    namespace: {{ quote .Release.Namespace }}
{{- end }}
