package harness

import (
	"slices"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func TestKubeletCheck(t *testing.T) {
	t.Parallel()
	const softWithoutGrace = "evictionSoft: {memory.available: 1Mi}"
	tests := map[string]struct {
		check   func(testing.TB, []string, string) KubeletVerdict
		flags   []string
		config  string
		outcome KubeletOutcome
		message string
	}{
		"valid":            {KubeletCheck, []string{"--node-labels=a=b"}, "maxPods: 5", KubeletAccepted, ""},
		"unknown field":    {KubeletCheck, nil, "typo: 5", KubeletLenient, "typo"},
		"unknown flag":     {KubeletCheck, []string{"--typo"}, "", KubeletRefused, "typo"},
		"reserved label":   {KubeletCheck, []string{"--node-labels=node-role.kubernetes.io/a="}, "", KubeletRefused, "node-role"},
		"bad value":        {KubeletCheck, nil, "containerLogMaxFiles: 1", KubeletRefused, "ontainerLogMaxFiles"},
		"read too late":    {KubeletCheck, nil, softWithoutGrace, KubeletAccepted, ""},
		"live valid":       {KubeletCheckLive, nil, "cgroupDriver: systemd", KubeletAccepted, ""},
		"live eviction":    {KubeletCheckLive, nil, softWithoutGrace, KubeletRefused, "grace period"},
		"live reservation": {KubeletCheckLive, nil, "kubeReserved: {memory: 1Pi}", KubeletRefused, "capacity"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			verdict := test.check(t, test.flags, KubeletConfigHeader+test.config)
			if verdict.Outcome != test.outcome {
				t.Errorf("got %v, want %s", verdict, test.outcome)
			}
			expect.Contains(t, "message", verdict.Message, test.message)
		})
	}
}

func TestKubeletJoins(t *testing.T) {
	t.Parallel()
	const token = "abcdef.0123456789abcdef"
	cluster := NewControlPlane(t)
	root := NewRoot(t)
	root.WriteFile("/etc/kubernetes/ca.crt", string(cluster.CA.CertPEM), 0o644)
	root.WriteFile("/etc/kubernetes/bootstrap-kubelet.conf", cluster.TokenKubeconfig(token), 0o600)
	root.WriteFile("/var/lib/kubelet/config.yaml", KubeletConfigHeader+`
authentication: {x509: {clientCAFile: /etc/kubernetes/ca.crt}}
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///var/run/crio/crio.sock
maxPods: 58
registerWithTaints: [{key: dedicated, value: batch, effect: NoSchedule}]
rotateCertificates: true
staticPodPath: /etc/kubernetes/manifests
`, 0o644)

	cluster.Start()
	cluster.AllowBootstrap(token)
	kubelet := root.StartKubelet(Command{Args: []string{
		"kubelet", "--config=/var/lib/kubelet/config.yaml", "--node-labels=team=payments",
		"--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf", "--kubeconfig=/etc/kubernetes/kubelet.conf",
	}})
	node := cluster.WaitForNode(kubelet, root.Hostname)

	expect.Equal(t, "label", node.Metadata.Labels["team"], "payments")
	expect.Equal(t, "max pods", node.Status.Capacity["pods"], "58")
	if !slices.Contains(node.Spec.Taints, Taint{"dedicated", "batch", "NoSchedule"}) {
		t.Errorf("taints = %v", node.Spec.Taints)
	}
	expect.Contains(t, "certificate requests", cluster.Kubectl("get", "csr"), "Approved,Issued")

	// This shares the control plane, which is slow to start.
	accountToken := cluster.ServiceAccountToken("default", "caller")
	kubeconfig := TempFile(t, "caller.conf", cluster.TokenKubeconfig(accountToken))
	expect.Contains(t, "identity", cluster.Kubectl("auth", "whoami", "--kubeconfig", kubeconfig), "system:serviceaccount:default:caller")
}
