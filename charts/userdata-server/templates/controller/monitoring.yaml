{{- if (.Values.controller).enabled }}
{{- $selector := include "userdata-controller.selectorLabels" . | fromYaml }}
apiVersion: v1
kind: Service
metadata:
  {{- include "userdata-controller.metadata" . | nindent 2 }}
spec:
  selector: {{ toJson $selector }}
  ports:
    - {name: metrics, appProtocol: http, port: 9091, targetPort: metrics}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
{{- $labels := merge (dict) .labels (dict "app.kubernetes.io/component" "controller") }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "userdata-server.metadata" (dict "root" $ "name" (include "userdata-controller.name" $) "labels" $labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{ toJson $selector }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
{{- end }}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
# Egress stays open: workload clusters have no fixed addresses or ports.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "userdata-controller.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ toJson $selector }}
  policyTypes: [Ingress]
  {{- with .Values.networkPolicy.metricsFrom }}
  ingress:
    - ports: [{port: metrics}]
      from: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
