{{- define "userdata-server.publicHost" -}}
{{ (urlParse .Values.pointers.publicURL).hostname }}
{{- end }}

{{/* What the certificate must be valid for, as dnsNames and ipAddresses. */}}
{{- define "userdata-server.certificateHosts" -}}
{{- $service := include "userdata-server.serviceHost" . }}
{{- $hosts := list $service (printf "%s.cluster.local" $service) (trimSuffix ".svc" $service) (include "userdata-server.fullname" .) }}
{{- if .Values.pointers.enabled }}
  {{- $boot := printf "%s-boot.%s.svc" (include "userdata-server.fullname" .) .Release.Namespace }}
  {{- $hosts = concat $hosts (list $boot (include "userdata-server.publicHost" .)) }}
{{- end }}
{{- $byKind := dict }}
{{- range concat $hosts .Values.tls.extraHosts | uniq }}
  {{- $kind := regexMatch "^[0-9.]+$|:" . | ternary "ipAddresses" "dnsNames" }}
  {{- $_ := set $byKind $kind (append (get $byKind $kind | default list) .) }}
{{- end }}
{{- toYaml $byKind }}
{{- end }}
