# Every option that can be on at once. own-files.yaml has the alternatives.
image:
  repository: registry.example.com/userdata-server
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
imagePullSecrets: [{name: registry}]
profiles:
  prod: {selector: {families: [nodeadm]}, options: {clusterName: prod}}
clients:
  - {name: autoscaler, serviceAccount: kube-system/autoscaler, profiles: [prod], secrets: ["prod/*"]}
  - {name: terraform, tokenSecret: {name: terraform}}
  - {name: capi, commonName: capi}
tls:
  certManager: {enabled: true, issuerRef: {name: internal, kind: ClusterIssuer}}
  extraHosts: [api.example.com, 192.0.2.7, "2001:db8::7"]
  clientCA: {configMap: client-ca}
pointers:
  enabled: true
  publicURL: https://boot.example.com:8443
  service: {type: LoadBalancer, loadBalancerClass: example.com/lb, loadBalancerSourceRanges: [10.0.0.0/8], annotations: {a: b}}
  ingress: {enabled: true, className: internal, tlsSecret: boot-tls, annotations: {a: b}}
aws:
  region: eu-west-1
  roleARN: arn:aws:iam::111122223333:role/userdata-server
  instanceMetadata: true
  caBundle: {configMap: aws-ca}
  serviceEndpoints:
    eu-west-1: {secretsmanager: "https://sm.example.com:9443", sts: "https://sts.example.com"}
proxy: {httpsProxy: "http://proxy.example.com:3128", httpProxy: "http://proxy.example.com", noProxy: [.corp.example]}
maxProcs: 4
resources: {limits: {memory: 1Gi}}
autoscaling: {enabled: true}
podDisruptionBudget: {maxUnavailable: 25%}
service: {type: NodePort, annotations: {a: b}}
networkPolicy:
  enabled: true
  apiFrom: [{ipBlock: {cidr: 10.1.0.0/16}}]
  metricsFrom: []
  extraEgress: [{ports: [{port: 4318}]}]
monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  prometheusRule: {enabled: true, labels: {release: prometheus}}
  dashboard: {enabled: true, annotations: {folder: Nodes}}
serviceAccount: {name: own-name, annotations: {a: b}}
nodeSelector: {pool: system}
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: karpenter.sh/nodepool, operator: DoesNotExist}]}]
priorityClassName: system-cluster-critical
commonLabels: {team: platform}
podLabels: {tier: system}
podAnnotations: {a: b}
extraArgs: [--max-concurrent=64]
extraEnv: [{name: EXTRA, value: "1"}]
extraVolumes: [{name: extra, emptyDir: {}}]
extraVolumeMounts: [{name: extra, mountPath: /extra}]
