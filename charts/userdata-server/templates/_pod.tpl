{{/* What the pods of the server and of the controller share. */}}

{{- define "userdata-server.image" -}}
{{- with .Values.image -}}
{{- if .digest -}}
image: {{ printf "%s@%s" .repository .digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" .repository (.tag | default $.Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
{{- end }}

{{/* Takes root and the pods' selector. */}}
{{- define "userdata-server.scheduling" -}}
{{- with .root.Values.topologySpreadConstraints }}
topologySpreadConstraints:
  {{- range . }}
  {{- $fallback := hasKey . "labelSelector" | ternary dict (dict "labelSelector" (dict "matchLabels" $.selector)) }}
  - {{ merge $fallback . | toJson }}
  {{- end }}
{{- end }}
{{- range $field, $value := pick .root.Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with $value }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes resources. Nine tenths of a limit in Mi or Gi, so that Go collects before the kernel kills. */}}
{{- define "userdata-server.softMemoryLimit" -}}
{{- $limit := (. | default dict).limits | default dict | dig "memory" "" | toString }}
{{- if regexMatch "^[0-9.]+[MG]i$" $limit }}
  {{- mulf (regexFind "[0-9.]+" $limit) (hasSuffix "Gi" $limit | ternary 1024 1) 0.9 | int }}MiB
{{- end }}
{{- end }}
