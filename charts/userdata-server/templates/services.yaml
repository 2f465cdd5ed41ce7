apiVersion: v1
kind: Service
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "annotations" .Values.service.annotations) | nindent 2 }}
spec:
  {{- include "userdata-server.serviceSpec" (dict "root" . "service" .Values.service "port" "api") | nindent 2 }}
---
# On its own, so that exposing the API never exposes the metrics.
apiVersion: v1
kind: Service
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "suffix" "metrics" "labels" (dict "app.kubernetes.io/component" "metrics")) | nindent 2 }}
spec:
  selector:
    {{- include "userdata-server.selectorLabels" . | nindent 4 }}
  ports:
    - {name: metrics, appProtocol: http, port: 9090, targetPort: metrics}
{{- if .Values.pointers.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "suffix" "boot" "annotations" .Values.pointers.service.annotations) | nindent 2 }}
spec:
  {{- include "userdata-server.serviceSpec" (dict "root" . "service" .Values.pointers.service "port" "boot") | nindent 2 }}
{{- end }}
