package consumers_test

import (
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const (
	eksBootstrap     = "/etc/eks/bootstrap.sh"
	eksKubeletConfig = "/etc/kubernetes/kubelet/kubelet-config.json"
)

// newAmazonLinux returns a Machine with the programs that our scripts and the examples call.
func newAmazonLinux(t *testing.T, family string) *harness.Machine {
	t.Helper()
	node := harness.NewMachine(t, harness.ImageFor(family))
	node.StandIn("sysctl")
	node.StandInWith("aws", `echo '{"SecretString": "{\"it'\''s\": \"licensed\"}"}'`)
	node.StandInUnit("amazon-ssm-agent.service")
	return node
}

// cloudInitsOwnOutput matches what cloud-init and systemctl print in a good boot.
var cloudInitsOwnOutput = regexp.MustCompile(`(?m)^(Cloud-init v\. |ci-info: |No 'config' modules|.*Unhandled unknown content-type|Created symlink ).*\n`)

// bootQuietly boots userdata, whose scripts must all succeed without a complaint.
func bootQuietly(t *testing.T, node *harness.Machine, userdata []byte) {
	t.Helper()
	node.Boot(userdata)
	expect.Equal(t, "failed units", node.FailedUnits(), nil)
	expect.Equal(t, "the scripts' output", cloudInitsOwnOutput.ReplaceAllString(node.ReadFile("/var/log/cloud-init-output.log"), ""), "")
}

// options reads arguments that are all pairs of a name and a value.
func options(t *testing.T, args []string) map[string]string {
	t.Helper()
	named := map[string]string{}
	for pair := range slices.Chunk(args, 2) {
		if _, repeated := named[pair[0]]; repeated || len(pair) != 2 {
			t.Fatalf("%s is repeated or has no value in %q", pair[0], args)
		}
		named[pair[0]] = pair[1]
	}
	return named
}

func TestBashPassesTheArgumentsAskedFor(t *testing.T) {
	t.Parallel()
	further := map[string]map[string]string{
		"example":        {"--use-max-pods": "false"},
		"workload":       {"--use-max-pods": "false"},
		"IPv6":           {"--ip-family": "ipv6", "--service-ipv6-cidr": "fd12:3456::/108"},
		"instance store": {"--local-disks": "raid0"},
	}
	for name, r := range spread(t, "eks") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := newAmazonLinux(t, "eks")
			bootQuietly(t, node, r.render(t, "eks"))

			args := node.OnlyCall("bootstrap.sh").Args
			expect.Equal(t, "cluster name", args[0], r.text("clusterName"))
			got := options(t, args[1:])
			delete(got, "--kubelet-extra-args") // kubelet judges these
			want := map[string]string{
				"--apiserver-endpoint": r.text("clusterEndpoint"),
				"--b64-cluster-ca":     r.text("caBundle"),
				"--dns-cluster-ip":     r.firstDNS(t),
			}
			maps.Copy(want, further[name])
			expect.Equal(t, "options", got, want)
			expect.Equal(t, "commands run from values", node.Steps(), nil)
		})
	}
}

func TestJQPatchesTheImagesKubeletConfig(t *testing.T) {
	t.Parallel()
	node := newAmazonLinux(t, "eks")
	node.StandIn(eksBootstrap) // It would edit the config too.
	bootQuietly(t, node, minimal(t).with(object{"kubeletConfig": object{
		"authentication":  object{"webhook": object{"cacheTTL": "1m"}},
		"systemReserved":  object{"cpu": "100m"},
		"registryPullQPS": 0,
		"volumePluginDir": awkwardText,
	}}).render(t, "eks"))

	// The image's config has a nested field and a map entry, which a patch must keep.
	want := parseYAML(t, harness.KubeletConfigHeader+`
authentication: {anonymous: {enabled: false}, webhook: {cacheTTL: 1m}}
systemReserved: {pid: "100", cpu: 100m}
registryPullQPS: 0`)
	want["volumePluginDir"] = awkwardText
	expect.Equal(t, "config", parseYAML(t, node.ReadFile(eksKubeletConfig)), want)
}

func TestBashRunsEveryHostOptionAroundBootstrap(t *testing.T) {
	t.Parallel()
	node := newAmazonLinux(t, "eks")
	node.StandInWith(eksBootstrap, "mark bootstrap")
	bootQuietly(t, node, everyHostOption(t, "eks").with(object{"customUserData": marking("custom")}).render(t, "eks"))

	expect.Equal(t, "order", node.Steps(), []string{"custom", "step", "bootstrap", "step"})
	expect.Equal(t, "file", node.ReadFile("/etc/agent/note"), awkwardText)
	expect.Equal(t, "fetched file", node.ReadFile("/etc/agent/licence"), "licensed")
}

func TestSystemdReadsTheExtraArgumentsIntact(t *testing.T) {
	t.Parallel()
	want := []string{"--provider-id=" + awkwardWord, "--eviction-hard=memory.available<5%,nodefs.available<10%", "--root-dir=/%"}
	node := newAmazonLinux(t, "eks")
	bootQuietly(t, node, minimal(t).with(object{"kubeletFlags": want}).render(t, "eks"))
	node.VerifyUnits("kubelet.service")

	// The first is the image's --config.
	expect.Equal(t, "arguments", node.OnlyCall("kubelet").Args[1:], want)
}
