{{- $name := include "userdata-server.tlsSecretName" . }}
{{- $hosts := include "userdata-server.certificateHosts" . | fromYaml }}
{{- if .Values.tls.certManager.enabled }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "userdata-server.metadata" (dict "root" .) | nindent 2 }}
spec:
  secretName: {{ $name }}
  issuerRef:
    {{- toYaml .Values.tls.certManager.issuerRef | nindent 4 }}
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  usages: [digital signature, server auth]
  {{- toYaml $hosts | nindent 2 }}
{{- else if not .Values.tls.existingSecret }}
{{- $days := 3650 }}
{{- $fullname := include "userdata-server.fullname" . }}
{{- $checksum := toJson $hosts | sha256sum }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace $name }}
{{- $data := $existing.data }}
{{- /* New hosts get a new certificate from the same CA, so that callers go on trusting it. */}}
{{- if ne $checksum (dig "metadata" "annotations" "checksum/hosts" "" $existing) }}
  {{- $ca := dict }}
  {{- if $data }}
    {{- $ca = buildCustomCert (get $data "ca.crt") (get $data "ca.key") }}
  {{- else }}
    {{- $ca = genCAWithKey (printf "%s CA" $fullname) $days (genPrivateKey "ecdsa") }}
  {{- end }}
  {{- $leaf := genSignedCertWithKey $fullname ($hosts.ipAddresses | default list) $hosts.dnsNames $days $ca (genPrivateKey "ecdsa") }}
  {{- $data = dict "ca.crt" (b64enc $ca.Cert) "ca.key" (b64enc $ca.Key) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "name" $name "annotations" (dict "checksum/hosts" $checksum)) | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
