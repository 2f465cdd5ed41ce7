package consumers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// metadataService stands in for curl. Like IMDSv2, it answers only with its token.
const metadataService = `url=${*: -1}
[[ $url == */api/token || $* == *"token: granted"* ]] || exit 22
case ${url#*/latest/} in
  api/token) printf granted ;;
  meta-data/placement/region) printf eu-west-1 ;;
  meta-data/placement/availability-zone) printf eu-west-1b ;;
  meta-data/instance-id) printf i-0123456789abcdef0 ;;
  meta-data/local-hostname) printf 'ip-192-0-2-7.corp.example other.example' ;;
  meta-data/local-ipv4) printf 192.0.2.7 ;;
  *) exit 22 ;;
esac`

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
		root, _ := bootIgnition(t, r)
		kubelet := root.StartKubelet(kubeletCommand(t, root))
		wantNode(t, cluster.WaitForNode(kubelet, root.Hostname), r)

		expect.Contains(t, "certificate requests", cluster.Kubectl("get", "csr"), "Approved,Issued")
		identity := root.Run(harness.Tool(t, "kubectl"), "--kubeconfig=/etc/kubernetes/kubelet.conf", "auth", "whoami").Must(t)
		expect.Contains(t, "kubelet's identity", identity, "system:node:"+root.Hostname)
	})

	t.Run("IAM", func(t *testing.T) {
		// A service account's token stands in for the one that EKS would check.
		token := cluster.ServiceAccountToken("default", "node-role")
		cluster.Kubectl("create", "clusterrolebinding", "node-role", "--clusterrole=system:node", "--serviceaccount=default:node-role")
		root, _ := bootIgnition(t, r.with(object{"bootstrapToken": nil}))
		root.StandInWith("curl", metadataService)
		root.StandIn("/opt/bin/ecr-credential-provider")
		root.StandInWith("/opt/bin/aws-iam-authenticator",
			`echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "`+token+`"}}'`)

		command := kubeletCommand(t, root)
		kubelet := root.StartKubelet(command)
		node := cluster.WaitForNode(kubelet, "ip-192-0-2-7.eu-west-1.compute.internal")
		wantNode(t, node, r)
		expect.Equal(t, "provider id", node.Spec.ProviderID, "aws:///eu-west-1b/i-0123456789abcdef0")

		// kubelet reads the provider's config before it registers, and exits if that is wrong.
		for _, flag := range []string{"--image-credential-provider-config=", "--image-credential-provider-bin-dir=/opt/bin", "--node-ip=192.0.2.7"} {
			expect.Contains(t, "command line", strings.Join(command.Args, " "), flag)
		}
		call := root.Calls("aws-iam-authenticator")[0]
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
