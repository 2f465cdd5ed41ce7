{{/* The request that the notes and helm test share: curl's arguments after the credentials. */}}
{{- define "userdata-server.sampleRequest" -}}
{{- $host := .Values.test.serverName | default (include "userdata-server.serviceHost" .) -}}
https://{{ $host }}/v1/userdata/nodeadm \
--data-binary {{ .Files.Get "files/sample-request.yaml" | fromYaml | toJson | squote }}
{{- end }}
