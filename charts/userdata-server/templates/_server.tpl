{{/* The server container's arguments, environment and files. */}}

{{- define "userdata-server.args" -}}
- serve
- --listen=:8443
- --metrics-listen=:9090
- --tls-cert=/etc/userdata-server/tls/tls.crt
- --tls-key=/etc/userdata-server/tls/tls.key
{{- if .Values.tls.clientCA.configMap }}
- --tls-client-ca=/etc/userdata-server/client-ca/ca.crt
{{- end }}
- --profiles=/etc/userdata-server/profiles
- --clients=/etc/userdata-server/clients/clients.yaml
- --token-audience={{ .Values.tokenAudience }}
{{- if .Values.pointers.enabled }}
- --boot-listen=:8444
- --pointer-keys=/etc/userdata-server/pointer-keys/keys
- --public-url={{ .Values.pointers.publicURL }}
- --pointer-max-ttl={{ .Values.pointers.maxTTL }}
{{- end }}
{{- if .Values.aws.caBundle.configMap }}
- --aws-ca-bundle=/etc/userdata-server/aws-ca/ca.crt
{{- end }}
{{- with include "userdata-server.serviceEndpoints" . }}
- {{ printf "--aws-service-endpoints=%s" . | quote }}
{{- end }}
- --secret-ttl={{ .Values.secretCache.ttl }}
- --secret-max-stale={{ .Values.secretCache.maxStale }}
- --max-concurrent={{ int .Values.maxConcurrent }}
- --drain-delay={{ int .Values.drainDelaySeconds }}s
- --log-level={{ .Values.logLevel }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "userdata-server.serviceEndpoints" -}}
{{- $groups := list }}
{{- range $region, $services := .Values.aws.serviceEndpoints }}
  {{- $pairs := list }}
  {{- range $service, $url := $services }}
    {{- $pairs = append $pairs (printf "%s=%s" $service $url) }}
  {{- end }}
  {{- $groups = append $groups (printf "%s:%s" $region (join "," $pairs)) }}
{{- end }}
{{- join ";" $groups }}
{{- end }}

{{- define "userdata-server.env" -}}
- {name: GOMAXPROCS, value: {{ int .Values.maxProcs | quote }}}
{{- with include "userdata-server.softMemoryLimit" .Values.resources }}
- {name: GOMEMLIMIT, value: {{ . }}}
{{- end }}
{{- with .Values.aws.region }}
- {name: AWS_REGION, value: {{ quote . }}}
{{- end }}
{{- if not .Values.aws.instanceMetadata }}
- {name: AWS_EC2_METADATA_DISABLED, value: "true"}
{{- end }}
{{- with .Values.proxy }}
{{- with .httpsProxy }}
- {name: HTTPS_PROXY, value: {{ quote . }}}
{{- end }}
{{- with .httpProxy }}
- {name: HTTP_PROXY, value: {{ quote . }}}
{{- end }}
{{- with .existingSecret }}
- {name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: HTTPS_PROXY}}}
- {name: HTTP_PROXY, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: HTTP_PROXY, optional: true}}}
{{- end }}
{{- if or .httpsProxy .httpProxy .existingSecret }}
{{- $local := list "localhost" "127.0.0.1" "::1" ".svc" ".cluster.local" }}
{{- $credentials := list "169.254.169.254" "169.254.170.23" "fd00:ec2::254" "fd00:ec2::23" }}
- {name: NO_PROXY, value: {{ concat $local $credentials .noProxy | uniq | join "," | quote }}}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Each is mounted whole, under its name: kubelet never updates a subPath. */}}
{{- define "userdata-server.volumes" -}}
{{- $fullname := include "userdata-server.fullname" . -}}
- name: tls
  secret:
    secretName: {{ include "userdata-server.tlsSecretName" . | quote }}
    items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
- name: profiles
  configMap:
    name: {{ .Values.existingProfilesConfigMap | default (printf "%s-profiles" $fullname) | quote }}
- name: clients
  projected:
    sources:
      - configMap: {name: {{ $fullname }}-clients}
      {{- range .Values.clients }}
      {{- with .tokenSecret }}
      - secret:
          name: {{ quote .name }}
          items: [{key: {{ .key | default "token" | quote }}, path: {{ include "userdata-server.tokenPath" . | quote }}}]
      {{- end }}
      {{- end }}
{{- if .Values.pointers.enabled }}
- name: pointer-keys
  secret:
    secretName: {{ include "userdata-server.pointerSecretName" . | quote }}
    items: [{key: keys, path: keys}]
{{- end }}
{{- range $name, $source := dict "client-ca" .Values.tls.clientCA "aws-ca" .Values.aws.caBundle }}
{{- if $source.configMap }}
- name: {{ $name }}
  configMap:
    name: {{ quote $source.configMap }}
    items: [{key: {{ quote $source.key }}, path: ca.crt}]
{{- end }}
{{- end }}
{{- end }}
