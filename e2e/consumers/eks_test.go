package consumers_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const (
	eksBootstrap     = "/etc/eks/bootstrap.sh"
	eksKubeletConfig = "/etc/kubernetes/kubelet/kubelet-config.json"
	// imageKubeletConfig has a nested field and a map entry, which a patch must keep.
	imageKubeletConfig = `{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
		"authentication": {"anonymous": {"enabled": false}}, "systemReserved": {"pid": "100"}, "registryPullQPS": 3}`
)

// newAmazonLinux returns a Root with the programs that our scripts and the examples call.
func newAmazonLinux(t *testing.T) *harness.Root {
	t.Helper()
	root := harness.NewRoot(t)
	root.StandIn(eksBootstrap, "mark", "sysctl", "systemctl", "update-ca-trust")
	root.StandInWith("aws", `echo '{"SecretString": "{\"it'\''s\": \"licensed\"}"}'`)
	root.Run("ln", "-s", harness.Tool(t, "jq"), "/usr/local/bin/jq").Must(t)
	root.WriteFile(eksKubeletConfig, imageKubeletConfig, 0o644)
	return root
}

// runCloudInit runs the scripts in userdata, which must all succeed.
func runCloudInit(t *testing.T, root *harness.Root, userdata []byte) []harness.PartRun {
	t.Helper()
	runs := root.RunCloudInit(harness.ParseCloudInit(t, userdata))
	for _, run := range runs {
		if !run.OK() || run.Stderr != "" {
			t.Fatalf("%s: %v", run.Filename, run.Result)
		}
	}
	return runs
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

// installEKSKubelet does what bootstrap.sh does with its arguments, as far as they concern kubelet.
func installEKSKubelet(t *testing.T, root *harness.Root) {
	t.Helper()
	call := root.OnlyCall("bootstrap.sh")
	config := parseYAML(t, root.ReadFile(eksKubeletConfig))
	config["clusterDNS"] = []string{call.Option("--dns-cluster-ip")}
	root.WriteFile(eksKubeletConfig, toJSON(t, config), 0o644)
	root.WriteFile("/etc/systemd/system/kubelet.service",
		"[Service]\nExecStart=/usr/bin/env kubelet --config="+eksKubeletConfig+" $KUBELET_EXTRA_ARGS\n", 0o644)
	root.WriteFile("/etc/systemd/system/kubelet.service.d/30-kubelet-extra-args.conf",
		"[Service]\nEnvironment='KUBELET_EXTRA_ARGS="+call.Option("--kubelet-extra-args")+"'\n", 0o644)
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
			root := newAmazonLinux(t)
			runCloudInit(t, root, r.render(t, "eks"))

			args := root.OnlyCall("bootstrap.sh").Args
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
			expect.Equal(t, "commands run from values", marks(root), nil)
		})
	}
}

func TestJQPatchesTheImagesKubeletConfig(t *testing.T) {
	t.Parallel()
	root := newAmazonLinux(t)
	runCloudInit(t, root, minimal(t).with(object{"kubeletConfig": object{
		"authentication":  object{"webhook": object{"cacheTTL": "1m"}},
		"systemReserved":  object{"cpu": "100m"},
		"registryPullQPS": 0,
		"volumePluginDir": awkwardText,
	}}).render(t, "eks"))

	want := parseYAML(t, harness.KubeletConfigHeader+`
authentication: {anonymous: {enabled: false}, webhook: {cacheTTL: 1m}}
systemReserved: {pid: "100", cpu: 100m}
registryPullQPS: 0`)
	want["volumePluginDir"] = awkwardText
	expect.Equal(t, "config", parseYAML(t, root.ReadFile(eksKubeletConfig)), want)
}

func TestBashRunsEveryHostOptionAroundBootstrap(t *testing.T) {
	t.Parallel()
	root := newAmazonLinux(t)
	root.StandInWith(eksBootstrap, "mark bootstrap")
	runCloudInit(t, root, everyHostOption(t, "eks").with(object{"customUserData": marking("custom")}).render(t, "eks"))

	expect.Equal(t, "order", marks(root), []string{"custom", "step", "bootstrap", "step"})
	expect.Equal(t, "file", root.ReadFile("/etc/agent/note"), awkwardText)
	expect.Equal(t, "fetched file", root.ReadFile("/etc/agent/licence"), "licensed")
}

func TestSystemdReadsTheExtraArgumentsIntact(t *testing.T) {
	t.Parallel()
	want := []string{"--provider-id=" + awkwardWord, "--eviction-hard=memory.available<5%,nodefs.available<10%", "--root-dir=/%"}
	root := newAmazonLinux(t)
	runCloudInit(t, root, minimal(t).with(object{"kubeletFlags": want}).render(t, "eks"))
	installEKSKubelet(t, root)
	root.VerifyUnits("kubelet.service")

	// At this level systemd prints the unit as it has read it.
	dump := root.Exec(harness.Command{
		Args: []string{harness.Tool(t, "systemd-analyze"), "verify", "--man=no", "kubelet.service"},
		Env:  []string{"SYSTEMD_LOG_LEVEL=debug"},
	}).Must(t)
	_, value, _ := strings.Cut(dump, "Environment: KUBELET_EXTRA_ARGS=")
	value, _, _ = strings.Cut(value, "\n")
	expect.Equal(t, "arguments", strings.Fields(value), want)
}
