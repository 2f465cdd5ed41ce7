{{/* The server's clients file. */}}
{{- define "userdata-server.clientsFile" -}}
{{- $clients := list }}
{{- range .Values.clients }}
  {{- $client := omit . "tokenSecret" }}
  {{- with .tokenSecret }}
    {{- $_ := set $client "tokenFile" (printf "/etc/userdata-server/clients/%s" (include "userdata-server.tokenPath" .)) }}
  {{- end }}
  {{- $clients = append $clients $client }}
{{- end }}
{{- if .Values.test.enabled }}
  {{- $account := printf "%s/%s-test" .Release.Namespace (include "userdata-server.fullname" .) }}
  {{- $clients = append $clients (dict "name" "helm-test" "serviceAccount" $account "profiles" .Values.test.profiles "secrets" .Values.test.secrets) }}
{{- end }}
{{- if (.Values.controller).enabled }}
  {{- $account := printf "%s/%s" .Release.Namespace (include "userdata-controller.name" .) }}
  {{- $grants := pick .Values.controller "profiles" "secrets" }}
  {{- $clients = append $clients (merge (dict "name" "userdata-controller" "serviceAccount" $account) $grants) }}
{{- end }}
{{- dict "clients" $clients | toYaml }}
{{- end }}

{{/* Where a tokenSecret is mounted, beside the clients file. */}}
{{- define "userdata-server.tokenPath" -}}
tokens/{{ .name }}/{{ .key | default "token" }}
{{- end }}

{{/* A JSON list. While it is empty, the server needs no access to Kubernetes. */}}
{{- define "userdata-server.clientNamespaces" -}}
{{- $namespaces := list }}
{{- range (include "userdata-server.clientsFile" . | fromYaml).clients }}
  {{- with .serviceAccount }}
    {{- $namespaces = append $namespaces (dir .) }}
  {{- end }}
{{- end }}
{{- $namespaces | uniq | sortAlpha | toJson }}
{{- end }}
