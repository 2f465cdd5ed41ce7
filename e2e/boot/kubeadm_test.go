package boot

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const (
	// Only the second half of a token is secret.
	joinTokenSecret = "canary7f3a9c0123"
	joinToken       = "node01." + joinTokenSecret
	// echo is built in, so the search itself puts the token in no command line.
	findJoinToken = "grep -rl --devices=skip --exclude-dir=.tools --file=<(echo " + joinTokenSecret + ") /etc /root /run /tmp /var"

	sentinelFile     = "/run/cluster-api/bootstrap-success.complete"
	kubeadmConfig    = "/etc/userdata-server/kubeadm.yaml"
	fetchedJoinToken = "bootstrapToken: {secretRef: {id: join-token, fetchOn: node, region: us-east-1, endpoint: 'https://127.0.0.1:1'}}\n"
)

var nothingFound = harness.Result{ExitCode: 1}

func wantNoJoinToken(t *testing.T, what, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if strings.Contains(line, joinTokenSecret) {
			t.Errorf("the token is in %s: %s", what, line)
		}
	}
}

// lateFailure is a kubeadm join that fails after it has written its files and
// started kubelet, as when no certificate is issued. Like the real one, it
// refuses to start with any of that left over.
const lateFailure = `for file in kubelet.conf bootstrap-kubelet.conf pki/ca.crt; do
  if [[ -e /etc/kubernetes/$file ]]; then mark left over "$file"; exit 1; fi
done
if grep -qf /opt/token "$3"; then mark has the token; fi
mkdir -p /etc/kubernetes/pki /var/lib/kubelet
touch /etc/kubernetes/pki/ca.crt /var/lib/kubelet/config.yaml
cp "$3" /etc/kubernetes/bootstrap-kubelet.conf
systemctl restart kubelet
if [[ -s /opt/failures ]]; then truncate -s -1 /opt/failures; touch /etc/kubernetes/kubelet.conf; exit 1; fi
touch /etc/kubernetes/kubelet.conf`

// newJoiningMachine has a kubeadm that fails so many times, and an aws CLI that gives secret.
func newJoiningMachine(t *testing.T, failures int, secret string) *harness.Machine {
	t.Helper()
	m := harness.NewMachine(t, harness.KubeadmImage)
	m.WriteFile("/opt/failures", strings.Repeat("x", failures), 0o644)
	m.WriteFile("/opt/token", joinToken+"\n", 0o644)
	m.WriteFile("/opt/answer", fmt.Sprintf(`{"SecretString": %q}`, secret), 0o644)
	m.StandInWith("kubeadm", lateFailure)
	m.StandInWith("aws", "cat /opt/answer")
	m.StandInWith("kubelet", harness.KeepRunning)
	m.StandIn("sleep")
	return m
}

func wantTokenGone(t *testing.T, m *harness.Machine) {
	t.Helper()
	wantNoJoinToken(t, "the logs", m.Log())
	// The record of the stand-ins' arguments and environments is among these files.
	expect.Equal(t, "files with the token", m.Bash(findJoinToken), nothingFound)
}

func TestKubeadmJoinIsTriedAgain(t *testing.T) {
	t.Parallel()
	m := newJoiningMachine(t, 2, joinToken+"\n")
	m.Boot(harness.Render(t, "kubeadm", fetchedJoinToken+
		"preBootstrap: [mark pre]\npostBootstrap: [mark post]\nfiles: [{path: /etc/kubernetes/pki/mine.crt, content: mine}]"))

	try := []string{"aws", "kubeadm", "has the token"}
	steps := slices.Concat([]string{"pre"}, try, []string{"sleep"}, try, []string{"sleep"}, try, []string{"post"})
	expect.Equal(t, "steps", m.Steps("aws", "kubeadm", "sleep"), steps)
	expect.Equal(t, "failed units", m.FailedUnits(), nil)
	expect.Equal(t, "kubelet", m.State("kubelet"), "active")
	expect.Equal(t, "Cluster API's sentinel", m.ReadFile(sentinelFile), "success\n")
	expect.Equal(t, "the request's file", m.ReadFile("/etc/kubernetes/pki/mine.crt"), "mine")
	wantTokenGone(t, m)

	m.Reboot()
	expect.Equal(t, "steps after a reboot", m.Steps("aws", "kubeadm", "sleep"), steps)
	expect.Equal(t, "kubelet after a reboot", m.State("kubelet"), "active")
}

func TestKubeadmJoinGivesUpWithAMessage(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		secret, message string
		joins           int
	}{
		"the join fails":   {joinToken, "the API server can't be reached or trusted; check clusterEndpoint", 5},
		"a mangled secret": {"token: " + joinToken, "the secret for bootstrapToken holds no token", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newJoiningMachine(t, 99, c.secret)
			m.Boot(harness.Render(t, "kubeadm", fetchedJoinToken+"postBootstrap: [mark post]"))

			expect.Contains(t, "log", m.Log(), "so this node won't join", c.message)
			expect.Equal(t, "joins", len(m.Calls("kubeadm")), c.joins)
			expect.Equal(t, "postBootstrap ran", slices.Contains(m.Steps(), "post"), false)
			expect.Equal(t, "failed units", m.FailedUnits(), []string{"cloud-final.service"})
			expect.Equal(t, "Cluster API's sentinel exists", m.Exists(sentinelFile), false)
			wantTokenGone(t, m)
		})
	}
}

func TestKubeadmNamesTheNodeForTheCloudController(t *testing.T) {
	t.Parallel()
	m := harness.NewMachine(t, harness.KubeadmImage)
	m.Boot(harness.Render(t, "kubeadm", "kubeletFlags: [--cloud-provider=external]"))

	expect.Equal(t, "node name", m.OnlyCall("kubeadm").Option("--node-name"), "ip-192-0-2-7.eu-west-1.compute.internal")
	expect.Contains(t, "patches", m.Bash("cat /etc/userdata-server/kubeadm-patches/*").Must(t), "providerID: aws:///eu-west-1b/i-0123456789abcdef0\n")
}

// kubeadmSpread has the requests that change kubeadm's config or the patch of kubelet's.
func kubeadmSpread(t *testing.T) map[string]string {
	t.Helper()
	const awkward = `labels: {empty: "", bool: "true", octal: "010", node.kubernetes.io/pool: "1.10"}
taints: ["spot:NoSchedule", "spot:NoExecute", "example.com/no=null:PreferNoSchedule"]
kubeletFlags: ["--storage-driver-db=$(mark)#&*%40", --hostname-override=Worker-1, --v=2]
kubeletConfig: {maxPods: 58, volumePluginDir: "/var/lib/it's $HOME é", evictionHard: {memory.available: 5%}}
`
	example, err := os.ReadFile(harness.RepoPath("examples/kubeadm.yaml"))
	expect.NoError(t, err)
	var options map[string]any
	expect.NoError(t, yaml.Unmarshal(example, &options))
	// The example's secret is in AWS itself.
	maps.DeleteFunc(options, func(name string, _ any) bool { return name == "bootstrapToken" })
	example, err = yaml.Marshal(options)
	expect.NoError(t, err)
	return map[string]string{
		"minimal":         "{}",
		"example":         string(example),
		"awkward":         awkward,
		"awkward v1beta3": awkward + `kubernetesVersion: "1.30"`,
		"IPv6":            `{clusterEndpoint: "https://[::1]:6443", clusterCIDR: "fd12:3456::/108"}`,
		"no port":         "clusterEndpoint: https://localhost/",
		"fetched token":   fetchedJoinToken,
		"Karpenter":       "{launcher: karpenter, instanceType: m6i.large, kubeletFlags: [--cloud-provider=external]}",
	}
}

func TestKubeadmValidatesItsConfig(t *testing.T) {
	t.Parallel()
	for name, options := range kubeadmSpread(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := harness.NewMachine(t, harness.KubeadmImage)
			m.StandInWith("aws", fmt.Sprintf(`echo '{"SecretString": %q}'`, joinToken))
			// This takes the config that the join is given, which may be gone afterwards.
			m.StandInWith("kubeadm", `cp "$3" /root/given.yaml`+"\n"+harness.KubeadmStandIn)
			m.Boot(harness.Render(t, "kubeadm", options))

			for _, config := range []string{kubeadmConfig, "/root/given.yaml"} {
				verdict := m.Root.Run(harness.Tool(t, "kubeadm"), "config", "validate", "--config", config)
				expect.Equal(t, config, verdict.Must(t), "ok\n")
			}
			for _, path := range m.Glob("/etc/userdata-server/kubeadm-patches/*") {
				verdict := harness.KubeletCheck(t, nil, harness.KubeletConfigHeader+m.ReadFile(path))
				expect.Equal(t, path+": "+verdict.Message, verdict.Outcome, harness.KubeletAccepted)
			}
			expect.Equal(t, "commands run from values", m.Steps(), nil)
		})
	}
}
