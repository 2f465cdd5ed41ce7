existingProfilesConfigMap: own-profiles
tokenAudience: own-audience
clients:
  - {name: first, tokenSecret: {name: own-tokens}, profiles: [script], secrets: ["prod/*"]}
  - {name: second, tokenSecret: {name: own-tokens, key: other}, profiles: [script]}
  - {name: capi, commonName: capi, profiles: [script], secrets: ["prod/*"]}
  - {name: autoscaler, serviceAccount: default/autoscaler, profiles: [script], secrets: ["prod/*"]}
tls:
  existingSecret: own-tls
  clientCA: {configMap: own-cas, key: clients}
pointers: {enabled: true, publicURL: "https://boot.example.com", existingSecret: own-keys}
aws:
  region: eu-west-1
  caBundle: {configMap: own-cas, key: aws}
proxy: {existingSecret: own-proxy}
service: {port: 7443}
serviceAccount: {name: own-name}
