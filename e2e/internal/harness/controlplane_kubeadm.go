package harness

import "fmt"

const kubeadmInitFormat = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: %[1]s, bindPort: %[2]s}
nodeRegistration: {criSocket: "unix:///run/containerd/containerd.sock"}
bootstrapTokens: [{token: %[3]s}]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v%[4]s
controlPlaneEndpoint: %[1]s:%[2]s
networking: {serviceSubnet: %[5]s}
`

// InitKubeadm lets Guests join with kubeadm and a token. The real "kubeadm init"
// adds the token, the roles, and the configs that a joining node reads. Call it
// once, in place of AllowBootstrap.
func (c *ControlPlane) InitKubeadm(token string) {
	c.t.Helper()
	c.startControllers("csrapproving,csrsigning,bootstrapsigner")
	root := NewRoot(c.t)
	const config, kubeconfig = "/root/kubeadm.yaml", "/root/admin.conf"
	root.WriteFile(config, fmt.Sprintf(kubeadmInitFormat, HostFromGuest, c.port, token, KubernetesVersion, ServiceCIDR), 0o600)
	root.WriteFile(kubeconfig, c.AdminKubeconfig, 0o600)
	for _, phase := range []string{"upload-config all", "bootstrap-token"} {
		root.Bash(fmt.Sprintf("%s init phase %s --config=%s --kubeconfig=%s", Tool(c.t, "kubeadm"), phase, config, kubeconfig)).Must(c.t)
	}
	// kubeadm has published the address that it used itself.
	clusterInfo := c.Kubectl("get", "configmap", "cluster-info", "--namespace=kube-public", "--output=jsonpath={.data.kubeconfig}")
	c.Kubectl("patch", "configmap", "cluster-info", "--namespace=kube-public", fmt.Sprintf(`--patch={"data": {"kubeconfig": %q}}`, FromGuest(clusterInfo)))
}
