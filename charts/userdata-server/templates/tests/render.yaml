{{- if .Values.test.enabled }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "userdata-server.metadata" (dict "root" . "suffix" "test" "labels" (dict "app.kubernetes.io/component" "test") "annotations" $hook) | nindent 2 }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "userdata-server.fullname" . }}-test
  securityContext:
    {{- toYaml .Values.podSecurityContext | nindent 4 }}
  containers:
    - name: curl
      image: {{ quote .Values.test.image }}
      command:
        - sh
        - -ec
        - |
          if [ -s /credentials/ca.crt ]; then export CURL_CA_BUNDLE=/credentials/ca.crt; fi
          answer=$(curl -sS --max-time 10 --retry 5 --retry-connrefused \
            --connect-to ::{{ include "userdata-server.serviceHost" . }}:{{ int .Values.service.port }} \
            --oauth2-bearer "$(cat /credentials/token)" \
            {{- include "userdata-server.sampleRequest" . | nindent 12 }})
          echo "$answer"
          echo "$answer" | grep -q 'kind: NodeConfig'
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 32Mi}
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
      volumeMounts:
        - {name: credentials, mountPath: /credentials, readOnly: true}
  volumes:
    - name: credentials
      projected:
        sources:
          - serviceAccountToken:
              audience: {{ quote .Values.tokenAudience }}
              expirationSeconds: 600
              path: token
          - secret:
              name: {{ include "userdata-server.tlsSecretName" . | quote }}
              items: [{key: ca.crt, path: ca.crt}]
              # A certificate from a public CA comes without one.
              optional: true
  {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
  {{- with $value }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
{{- end }}
