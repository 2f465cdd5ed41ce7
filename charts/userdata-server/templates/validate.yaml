{{- /* Values that are valid alone but not together. The schema checks the rest. */}}
{{- with .Values }}
{{- if and .tls.existingSecret .tls.certManager.enabled }}
  {{- fail "set only one of tls.existingSecret and tls.certManager.enabled" }}
{{- end }}
{{- if and .tls.certManager.enabled (not .tls.certManager.issuerRef.name) }}
  {{- fail "tls.certManager.enabled needs tls.certManager.issuerRef.name" }}
{{- end }}
{{- if and .profiles .existingProfilesConfigMap }}
  {{- fail "set only one of profiles and existingProfilesConfigMap" }}
{{- end }}
{{- if and .pointers.enabled (not .pointers.publicURL) }}
  {{- fail "pointers.enabled needs pointers.publicURL" }}
{{- end }}
{{- if and (not .pointers.enabled) (or .pointers.publicURL .pointers.ingress.enabled) }}
  {{- fail "pointers.publicURL and pointers.ingress need pointers.enabled" }}
{{- end }}
{{- if and .proxy.existingSecret (or .proxy.httpsProxy .proxy.httpProxy) }}
  {{- fail "set either proxy.existingSecret or the proxy URLs" }}
{{- end }}
{{- if and .aws.roleARN (not .serviceAccount.create) }}
  {{- fail "aws.roleARN needs serviceAccount.create; annotate your own ServiceAccount instead" }}
{{- end }}
{{- if and .monitoring.prometheusRule.enabled (not .monitoring.serviceMonitor.enabled) }}
  {{- fail "monitoring.prometheusRule.enabled needs monitoring.serviceMonitor.enabled" }}
{{- end }}
{{- if and (.controller).enabled (not .controller.clusterAPI) (not .controller.karpenter) }}
  {{- fail "controller.enabled needs controller.clusterAPI or controller.karpenter" }}
{{- end }}
{{- range .clients }}
  {{- if and .commonName (not $.Values.tls.clientCA.configMap) }}
    {{- fail (printf "the client %s has a commonName, which needs tls.clientCA.configMap" .name) }}
  {{- end }}
{{- end }}
{{- end }}
{{- with include "userdata-server.profileMistakes" . }}
  {{- fail (printf "the server would not start with these profiles:\n%s" .) }}
{{- end }}
{{- $names := list }}
{{- range (include "userdata-server.clientsFile" . | fromYaml).clients }}
  {{- if has .name $names }}
    {{- fail (printf "two clients are named %s" .name) }}
  {{- end }}
  {{- $names = append $names .name }}
{{- end }}
