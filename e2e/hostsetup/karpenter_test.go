package hostsetup

import (
	"os"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

// throughKarpenter returns what Karpenter's own bootstrap package makes of our additions.
func throughKarpenter(t *testing.T, family string, options object) []byte {
	t.Helper()
	program := harness.RepoPath("bin/karpenter-merge")
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v: run make karpenter-merge", err)
	}
	nodePool := object{
		"clusterName":     "from-karpenter",
		"clusterEndpoint": "https://127.0.0.1:1",
		"caBundle":        encode(string(testpki.NewCA(t).CertPEM)),
		"clusterCIDR":     harness.ServiceCIDR,
		"labels":          object{"karpenter.sh/nodepool": "general"},
		"taints":          []object{{"key": "karpenter.sh/unregistered", "effect": "NoExecute"}},
		"kubeletConfig":   object{"maxPods": 58, "clusterDNS": []string{"10.96.0.10"}},
		"customUserData":  string(render(t, family, options.with(object{"launcher": "karpenter"}), "")),
	}
	return []byte(harness.Exec(t, harness.Command{Args: []string{program, family}, Stdin: toJSON(t, nodePool)}).Must(t))
}

// hardToMerge has Karpenter's boundary, a CR, which it removes, and text that a MIME part can't hold as it is.
const hardToMerge = "é 東京\n--//\na\r\n"

func TestAdditionsBootAfterKarpentersMerge(t *testing.T) {
	onEach(t, amazonImages, func(t *testing.T, node *linuxNode) {
		node.Boot(throughKarpenter(t, node.family, everyStep(t, node.image).with(registriesOption).with(object{
			"files":          []object{{"path": "/etc/test/file", "content": hardToMerge}},
			"customUserData": "#!/bin/bash\nmark custom é \"$(head -1 /etc/test/file)\"\n: '\n--//\n'\nmark whole\n",
			"kubeletConfig":  object{"eventBurst": 77},
		})))

		expect.Equal(t, "steps", node.Steps(node.trust.Update, node.bootstrap), []string{
			node.trust.Update, "custom é é 東京", "whole", "pre 1", "pre 2", node.bootstrap, "post 1", "post 2",
		})
		expect.Equal(t, "file", node.ReadFile("/etc/test/file"), hardToMerge)
		expect.Equal(t, "mirrors", node.ReadFile("/etc/containerd/certs.d/docker.io/hosts.toml"), privateHosts)
		for _, name := range []string{node.bootstrap, node.runtime, "kubelet"} {
			expect.Equal(t, name+"'s proxy", node.OnlyCall(name).Env["HTTPS_PROXY"], httpsProxy)
		}
		// Karpenter gives eks flags, and nodeadm mostly config.
		settings := node.OnlyCall("kubelet").String() + node.Bash("grep -rh '' /etc/kubernetes/kubelet").Must(t)
		for _, want := range []string{"karpenter.sh/nodepool=general", "karpenter.sh/unregistered", "58", `"eventBurst": 77`} {
			expect.Contains(t, "kubelet's settings", settings, want)
		}
		expect.Equal(t, "failed units", node.FailedUnits(), nil)
	})
}

func TestFailingPreBootstrapHoldsKarpentersNodeBack(t *testing.T) {
	onEach(t, amazonImages, func(t *testing.T, node *linuxNode) {
		node.Boot(throughKarpenter(t, node.family, object{
			"preBootstrap": []string{"mark failing; false", "mark later"}, "postBootstrap": []string{"mark post"},
		}))

		expect.Equal(t, "steps", node.Steps("nodeadm-run", "kubelet"), []string{"failing"})
	})
}

// Karpenter drops the header that names a part, and cloud-init runs scripts by name.
func TestPreBootstrapStillFollowsRuncmdOnNodeadm(t *testing.T) {
	onEach(t, []image{al2023}, func(t *testing.T, node *linuxNode) {
		node.Boot(throughKarpenter(t, node.family, object{"customUserData": "#cloud-config\nruncmd: [mark runcmd é]\n", "preBootstrap": []string{"mark pre"}}))

		expect.Equal(t, "steps", node.Steps(node.bootstrap), []string{"runcmd é", "pre", node.bootstrap})
	})
}

func TestWindowsAdditionsRunAroundKarpentersBootstrap(t *testing.T) {
	t.Parallel()
	root := newWindowsNode(t)
	if result := root.RunPowerShell(throughKarpenter(t, "windows", everyWindowsStep(t))); !result.OK() || result.Stderr != "" {
		t.Fatal(result)
	}
	const errorLog = harness.WindowsDrive + "/ProgramData/userdata-after-bootstrap.errors"
	harness.Eventually(t, "the second process to run postBootstrap", func() bool {
		return strings.HasSuffix(strings.Join(steps(root), " "), "post") || root.ReadFile(errorLog) != ""
	})

	expect.Equal(t, "its errors", root.ReadFile(errorLog), "")
	expect.Equal(t, "steps", steps(root, "Import-Certificate", harness.WindowsBootstrap, "Restart-Service"), []string{
		"Import-Certificate", "custom sees-the-file", "pre 1", "pré 2", harness.WindowsBootstrap, "Restart-Service", "Restart-Service", "post",
	})
	expect.Equal(t, "cluster", root.OnlyCall(harness.WindowsBootstrap).Option("-EKSClusterName"), "from-karpenter")
	expect.Contains(t, "kubelet's environment", root.ReadFile("/run/kubelet"), "HTTPS_PROXY="+httpsProxy)
	expect.Equal(t, "the script with the proxy's password", root.Glob("/tmp/userdata-after-*"), nil)
}

func TestFailingPreBootstrapHoldsKarpentersWindowsNodeBack(t *testing.T) {
	t.Parallel()
	root := newWindowsNode(t)
	root.StandInCmdlet("Start-Process")
	result := root.RunPowerShell(throughKarpenter(t, "windows", object{"preBootstrap": []string{"mark failing; exit 3"}, "postBootstrap": []string{"mark post"}}))

	expect.Equal(t, "exit code", result.ExitCode, 1)
	expect.Equal(t, "steps", steps(root, harness.WindowsBootstrap, "Start-Process"), []string{"failing"})
}
