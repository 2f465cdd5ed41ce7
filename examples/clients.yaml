clients:
  - name: autoscaler
    token: replace-with-openssl-rand-hex-32
    secrets: ["demo/bootstrap/*"]
    profiles: [demo, cilium]
