{{- if and (.Values.checkProfiles).enabled .Values.profiles }}
{{- /* A hook that fails ends the upgrade before any other object changes. Its pod stays, for its log. */}}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $metadata := dict "root" . "suffix" "check" "labels" (dict "app.kubernetes.io/component" "check") }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "userdata-server.metadata" (merge (dict "annotations" (merge (dict "helm.sh/hook-weight" "-1") $hook)) $metadata) | nindent 2 }}
data:
  {{- include "userdata-server.profileFiles" . | trim | nindent 2 }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "userdata-server.metadata" (merge (dict "annotations" $hook) $metadata) | nindent 2 }}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext:
    {{- toYaml .Values.podSecurityContext | nindent 4 }}
  containers:
    - name: check
      {{- include "userdata-server.image" . | nindent 6 }}
      args: [check, --profiles=/profiles]
      terminationMessagePolicy: FallbackToLogsOnError
      resources:
        {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
      volumeMounts:
        - {name: profiles, mountPath: /profiles, readOnly: true}
  volumes:
    - name: profiles
      configMap: {name: {{ include "userdata-server.fullname" . }}-check}
  {{- include "userdata-server.scheduling" (dict "root" . "selector" $metadata.labels) | trim | nindent 2 }}
{{- end }}
