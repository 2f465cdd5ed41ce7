# The specs that everything.yaml must give, by kind.
Certificate:
  secretName: userdata-server-issued-tls
  issuerRef: {name: internal, kind: ClusterIssuer, group: cert-manager.io}
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  usages: [digital signature, server auth]
  dnsNames:
    - userdata-server.userdata.svc
    - userdata-server.userdata.svc.cluster.local
    - userdata-server.userdata
    - userdata-server
    - userdata-server-boot.userdata.svc
    - boot.example.com
    - api.example.com
  ipAddresses: [192.0.2.7, "2001:db8::7"]
Ingress:
  ingressClassName: internal
  tls: [{hosts: [boot.example.com], secretName: boot-tls}]
  rules:
    - host: boot.example.com
      http:
        paths:
          - {path: /v1/boot, pathType: Prefix, backend: {service: {name: userdata-server-boot, port: {name: https}}}}
HorizontalPodAutoscaler:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: userdata-server}
  minReplicas: 2
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
NetworkPolicy:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: userdata-server
      app.kubernetes.io/instance: userdata-server
      app.kubernetes.io/component: server
  policyTypes: [Ingress, Egress]
  # No rule for metrics, whose list of peers is empty.
  ingress:
    - ports: [{port: api}]
      from:
        - ipBlock: {cidr: 10.1.0.0/16}
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: userdata}}
    - ports: [{port: boot}]
      from: [{namespaceSelector: {}}, {ipBlock: {cidr: 0.0.0.0/0}}, {ipBlock: {cidr: "::/0"}}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 3128}, {port: 443}, {port: 6443}, {port: 80}, {port: 9443}]
    - ports: [{port: 80}]
      to:
        - ipBlock: {cidr: 169.254.170.23/32}
        - ipBlock: {cidr: "fd00:ec2::23/128"}
        - ipBlock: {cidr: 169.254.169.254/32}
        - ipBlock: {cidr: "fd00:ec2::254/128"}
    - ports: [{port: 4318}]
