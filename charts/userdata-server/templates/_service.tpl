{{/* A Service's spec. Takes root, service (its values) and port (the container port's name). */}}
{{- define "userdata-server.serviceSpec" -}}
type: {{ .service.type }}
{{- if eq .service.type "LoadBalancer" }}
{{- with .service.loadBalancerClass }}
loadBalancerClass: {{ quote . }}
{{- end }}
{{- with .service.loadBalancerSourceRanges }}
loadBalancerSourceRanges: {{ toJson . }}
{{- end }}
{{- end }}
selector:
  {{- include "userdata-server.selectorLabels" .root | nindent 2 }}
ports:
  - name: https
    appProtocol: https
    port: {{ int .service.port }}
    targetPort: {{ .port }}
{{- end }}
