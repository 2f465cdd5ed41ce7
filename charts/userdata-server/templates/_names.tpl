{{- define "userdata-server.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Short enough for a Service's name with any suffix that the chart adds. */}}
{{- define "userdata-server.fullname" -}}
{{- $name := include "userdata-server.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "userdata-server.serviceHost" -}}
{{ include "userdata-server.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "userdata-server.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (include "userdata-server.fullname" .) }}
{{- end }}

{{- define "userdata-server.tlsSecretName" -}}
{{- $suffix := .Values.tls.certManager.enabled | ternary "issued-tls" "tls" }}
{{- .Values.tls.existingSecret | default (printf "%s-%s" (include "userdata-server.fullname" .) $suffix) }}
{{- end }}

{{- define "userdata-server.pointerSecretName" -}}
{{ .Values.pointers.existingSecret | default (printf "%s-pointer-keys" (include "userdata-server.fullname" .)) }}
{{- end }}

{{/* The component keeps the test pod out of the Services and the budget. */}}
{{- define "userdata-server.selectorLabels" -}}
app.kubernetes.io/name: {{ include "userdata-server.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: server
{{- end }}

{{/* Takes root and, optionally, labels that win over the usual ones. */}}
{{- define "userdata-server.labels" -}}
{{- $own := include "userdata-server.selectorLabels" .root | fromYaml }}
{{- $_ := set $own "app.kubernetes.io/managed-by" .root.Release.Service }}
{{- $_ = set $own "helm.sh/chart" (printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_") }}
{{- merge (dict) (.labels | default dict) $own .root.Values.commonLabels | toYaml }}
{{- end }}

{{/* Takes root and, optionally, a name or a suffix for the full name, labels and annotations. */}}
{{- define "userdata-server.metadata" -}}
name: {{ .name | default (list (include "userdata-server.fullname" .root) .suffix | compact | join "-") | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "userdata-server.labels" . | nindent 2 }}
{{- with .annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
