{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}

{{- $apiFrom := $policy.apiFrom }}
{{- range include "userdata-server.clientNamespaces" . | fromJsonArray }}
  {{- $apiFrom = append $apiFrom (dict "namespaceSelector" (dict "matchLabels" (dict "kubernetes.io/metadata.name" .))) }}
{{- end }}
{{- $peers := dict "api" $apiFrom "metrics" $policy.metricsFrom }}
{{- if .Values.pointers.enabled }}
  {{- $_ := set $peers "boot" $policy.bootFrom }}
{{- end }}

{{- $urls := list .Values.proxy.httpsProxy .Values.proxy.httpProxy }}
{{- range .Values.aws.serviceEndpoints }}
  {{- $urls = concat $urls (values .) }}
{{- end }}
{{- $ports := list "443" "6443" }}
{{- range compact $urls }}
  {{- $url := urlParse . }}
  {{- $ports = append $ports (regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "http" | ternary "80" "443")) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "userdata-server.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "userdata-server.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $port, $from := $peers }}
    {{- /* A rule without peers would admit everyone. */}}
    {{- with $from }}
    - ports: [{port: {{ $port }}}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # AWS, the Kubernetes API server and a proxy have no fixed addresses.
    - ports:
        {{- range $ports | uniq | sortAlpha }}
        - port: {{ . }}
        {{- end }}
    - ports: [{port: 80}]
      to:
        # The Pod Identity agent.
        - ipBlock: {cidr: 169.254.170.23/32}
        - ipBlock: {cidr: "fd00:ec2::23/128"}
        {{- if .Values.aws.instanceMetadata }}
        - ipBlock: {cidr: 169.254.169.254/32}
        - ipBlock: {cidr: "fd00:ec2::254/128"}
        {{- end }}
    {{- with $policy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
