# A worker for a kubeadm cluster, on an image such as Cluster API's. The node reads its token from Secrets Manager.
clusterName: demo
clusterEndpoint: https://api.example.com:6443
caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSGxNSUdZb0FNQ0FRSUNBUUV3QlFZREsyVndNQkl4RURBT0JnTlZCQU1NQjJWNFlXMXdiR1V3SGhjTk1qWXgKTWpJMU1ETTFNakkxV2hjTk5EWXhNakl3TURNMU1qSTFXakFTTVJBd0RnWURWUVFEREFkbGVHRnRjR3hsTUNvdwpCUVlESzJWd0F5RUFxTXJrUUl0cHRZSlFpRVhhcXA1Y1I3L2hTR1pORkMvUzA2Q3FaL3lTNURTakV6QVJNQThHCkExVWRFd0VCL3dRRk1BTUJBZjh3QlFZREsyVndBMEVBUkVhckZ2c3JoeVhMOHBMSzZqUTh1R3llUnJNQ1l4aGMKZDFqN2J3ZXJEYUxoeStkWHBWK2JZNXZxVmJiWXY2Q2N5Y3BrK0crNm1BU3NUQzdzaGJEV0F3PT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
kubernetesVersion: "1.34"
bootstrapToken: {secretRef: {id: demo/join-token, fetchOn: node}}
labels: {team: payments}
taints: ["dedicated=batch:NoSchedule"]
kubeletFlags: [--cloud-provider=external]
kubeletConfig:
  maxPods: 58
