# The server reads the registry's password. The node reads the licence itself, so
# that one is never in the userdata.
profiles: [demo]
registries:
  - name: registry.corp.example
    username: nodes
    password:
      secretRef: {id: demo/bootstrap/registry, jsonKey: password}
files:
  - path: /etc/agent/licence
    content:
      secretRef: {id: demo/nodes/licence, fetchOn: node}
