# Applies to every request with this label.
selector:
  matchLabels: {cni: cilium}
options:
  taints: ["node.cilium.io/agent-not-ready=true:NoExecute"]
  awsENILimitedPodDensity: false
