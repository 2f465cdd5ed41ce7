package consumers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

func TestKubeletJoinsFromIgnitionOutput(t *testing.T) {
	t.Parallel()
	cluster := harness.StartControlPlane(t)
	cluster.AllowBootstrap(bootstrapToken)
	r := load(t, "bench/workloads/ignition.json").with(object{
		"clusterEndpoint": cluster.URL,
		"caBundle":        string(cluster.CA.CertPEM),
		"clusterCIDR":     harness.ServiceCIDR,
		"kubeletConfig":   object{"maxPods": 58},
	})

	// The subtests take turns, as the control plane reports to the test that started it.
	t.Run("bootstrap token", func(t *testing.T) {
		machine := startIgnition(t, r)
		kubelet := machine.StartKubelet(machine.KubeletCommand())
		wantNode(t, cluster.WaitForNode(kubelet, machine.Hostname), r)

		expect.Contains(t, "certificate requests", cluster.Kubectl("get", "csr"), "Approved,Issued")
		identity := machine.Run(harness.Tool(t, "kubectl"), "--kubeconfig=/etc/kubernetes/kubelet.conf", "auth", "whoami").Must(t)
		expect.Contains(t, "kubelet's identity", identity, "system:node:"+machine.Hostname)
	})

	t.Run("IAM", func(t *testing.T) {
		// A service account's token stands in for the one that EKS would check.
		token := cluster.ServiceAccountToken("default", "node-role")
		cluster.Kubectl("create", "clusterrolebinding", "node-role", "--clusterrole=system:node", "--serviceaccount=default:node-role")
		machine := newIgnitionNode(t, r)
		machine.StandIn("/opt/bin/ecr-credential-provider")
		machine.StandInWith("/opt/bin/aws-iam-authenticator",
			`echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "`+token+`"}}'`)
		machine.Start(r.with(object{"bootstrapToken": nil, "launcher": "karpenter"}).render(t, "ignition"))

		command := machine.KubeletCommand()
		kubelet := machine.StartKubelet(command)
		node := cluster.WaitForNode(kubelet, "ip-192-0-2-7.eu-west-1.compute.internal")
		wantNode(t, node, r)
		expect.Equal(t, "provider id", node.Spec.ProviderID, "aws:///eu-west-1b/i-0123456789abcdef0")

		// kubelet reads the provider's config before it registers, and exits if that is wrong.
		for _, flag := range []string{"--image-credential-provider-config=", "--image-credential-provider-bin-dir=/opt/bin", "--node-ip=192.0.2.7"} {
			expect.Contains(t, "command line", strings.Join(command.Args, " "), flag)
		}
		call := machine.Calls("aws-iam-authenticator")[0]
		expect.Equal(t, "authenticator's cluster", call.Option("--cluster-id"), r.text("clusterName"))
		expect.Equal(t, "authenticator's region", call.Env["AWS_REGION"], "eu-west-1")
	})
}

func wantNode(t *testing.T, node harness.Node, r request) {
	t.Helper()
	want := r.kubeletSettings(t)
	for key, value := range want.Labels {
		expect.Equal(t, "label "+key, node.Metadata.Labels[key], value)
	}
	var taints []taint
	for _, found := range node.Spec.Taints {
		if !strings.Contains(found.Key, ".kubernetes.io/") { // Kubernetes adds those
			taints = append(taints, spellTaint(found))
		}
	}
	expect.Equal(t, "taints", slices.Sorted(slices.Values(taints)), slices.Sorted(slices.Values(want.Taints)))
	expect.Equal(t, "max pods", node.Status.Capacity["pods"], toJSON(t, want.KubeletConfig["maxPods"]))
}
