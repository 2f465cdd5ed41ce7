{{/* The schema of a UserdataConfig's spec. */}}
{{- define "userdata-controller.specSchema" -}}
{{- $request := (.Files.Get "files/profile-schema.yaml" | fromYaml).properties.options }}
{{- $_ := set $request "required" (list "family") }}
{{- $_ = set $request "description" "request is sent to userdata-server. What it leaves out about the cluster comes from the Cluster and the Machine." -}}
type: object
description: spec describes the bootstrap data.
required: [request]
properties:
  request:
    {{- toYaml $request | nindent 4 }}
  joinToken:
    type: string
    enum: [Auto, Never]
    description: >-
      joinToken is Auto by default, which makes a bootstrap token if the family needs one and the request has none.
      Never leaves joining to a profile's token, or to IAM.
  compress:
    type: string
    enum: [never, auto, always]
    description: compress says when to gzip the data. The default is never.
  maxSize:
    type: integer
    minimum: -1
    description: maxSize is the limit in bytes. The default is EC2's 16384, and -1 lifts it.
  strict:
    type: boolean
    description: strict makes warnings refusals, except those in request.allowWarnings.
{{- end }}

{{/* Takes root and a CRD's plural name. */}}
{{- define "userdata-controller.crdMetadata" -}}
name: {{ .plural }}.bootstrap.cluster.x-k8s.io
labels:
  {{- include "userdata-controller.labels" .root | nindent 2 }}
  # The contract that the version meets.
  cluster.x-k8s.io/v1beta2: v1alpha1
  # clusterctl move looks only at CRDs with this label.
  clusterctl.cluster.x-k8s.io: ""
annotations:
  # Deleting a CRD would delete its objects, and with them the Machines' Secrets.
  helm.sh/resource-policy: keep
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
