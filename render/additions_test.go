package render_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

const forKarpenter, forEKS = "launcher: karpenter\n", "launcher: managed-node-group\n"

var corpOptions = "proxy: {httpsProxy: 'http://proxy.example.com:3128'}\ntrustedCAs: [" + b64(caPEM) + "]\n" +
	"registries: [{name: registry.example.com, username: u, password: p}]\n"

// additionsOf renders a request that names no cluster.
func additionsOf(t *testing.T, family, yaml, custom string) *render.Result {
	t.Helper()
	o := must[*node.Options](t)(render.Parse([]byte(yaml)))
	o.CustomUserData = node.Text(custom)
	return rendered(t, family, o)
}

func TestBottlerocketAdditions(t *testing.T) {
	for _, launcher := range list(forKarpenter, forEKS) {
		equal(t, "with nothing to add", string(additionsOf(t, "bottlerocket", launcher, "").UserData), "[settings]\n")

		result := rendered(t, "bottlerocket", withCustom(t, "bottlerocket", launcher+corpOptions+"kubeletConfig: {registryPullQPS: 9}", "settings.kubernetes.cluster-name = 'demo'"))
		expect(t, result.Warnings, "ignored customUserData: names the cluster")
		contains(t, string(result.UserData), "https-proxy = ", "'10.100.0.0/16'", "[settings.pki.", "registry-qps = 9")
		equal(t, "the cluster's settings", regexp.MustCompile(`cluster-\w+|api-server|max-pods`).FindAllString(string(result.UserData), -1), nil)
	}
	contains(t, string(additionsOf(t, "bottlerocket", forEKS+"instanceStorePolicy: RAID0\nkubeletConfig: {maxPods: 20}", "").UserData), "max-pods = 20", "ephemeral-storage")
	contains(t, string(additionsOf(t, "bottlerocket", forKarpenter, "settings.kubernetes.image-gc-high-threshold-percent = 90").UserData), "percent = '90'")

	runExamples(t, on("bottlerocket", []example{
		{name: "Karpenter's own", yaml: forKarpenter + "kubeletConfig: {maxPods: 20}\ninstanceStorePolicy: RAID0", errors: list(
			"unsupported kubeletConfig.maxPods: spec.kubelet.maxPods", "unsupported instanceStorePolicy: spec.instanceStorePolicy")},
		{name: "a field that it drops", yaml: forKarpenter + "kubeletConfig: {imageMinimumGCAge: 1m}", errors: list("unsupported kubeletConfig.imageMinimumGCAge: drops")},
		{name: "a key that it drops", yaml: forKarpenter, custom: "settings.kubernetes.hostname-override = 'a'", errors: list("unsupported customUserData: drops")},
		{name: "taints", yaml: forKarpenter, custom: "settings.kubernetes.node-taints.a = ':NoSchedule'", errors: list("unsupported customUserData: spec.template.spec.taints")},
		{name: "a command with no mode", yaml: forKarpenter, custom: "settings.bootstrap-commands.a.essential = true", errors: list("required customUserData: empty mode")},
	}))
}

func TestWindowsAdditions(t *testing.T) {
	equal(t, "with nothing to add", string(additionsOf(t, "windows", forKarpenter, "").UserData), "")
	const steps = "preBootstrap: [dir]\npostBootstrap: [dir]\n"
	bare := string(rendered(t, "windows", withCustom(t, "windows", forKarpenter+corpOptions+steps, "<powershell>dir</powershell>")).UserData)
	equal(t, "tags, bootstrap or cluster", regexp.MustCompile(`powershell>|EKSBootstrap|demo`).FindAllString(bare, -1), nil)
	equal(t, "for EKS", string(rendered(t, "windows", withCustom(t, "windows", forEKS+corpOptions+steps, "dir")).UserData), "<powershell>\n"+bare+"</powershell>\n")

	runExamples(t, on("windows", []example{
		{name: "flags for Karpenter", yaml: forKarpenter + "kubeletFlags: [--v=2]", errors: list("unsupported kubeletFlags: spec.kubelet")},
		{name: "config for EKS", yaml: forEKS + "kubeletConfig: {maxPods: 20}", errors: list("unsupported kubeletConfig: launcher: self")},
		{name: "another tag", yaml: forEKS, custom: "dir\n<script>dir</script>", errors: list("unsupported customUserData: line 2")},
	}))
}

// EKS's merge can't be run, so these are the rules of "Amazon EC2 user data" in its user guide.
func TestAdditionsKeepToTheRulesOfEKS(t *testing.T) {
	const steps = "files: [{path: /etc/a, content: a}]\npreBootstrap: [echo a]\npostBootstrap: [echo b]\n"
	mime := `\AMIME-Version: 1\.0\nContent-Type: multipart/mixed; boundary=".+"\n\n--.+\nContent-Type: `
	for family, rules := range map[string]struct{ yaml, custom, form, never string }{
		"eks":     {steps, "#!/bin/sh\nid", mime, `/etc/eks/bootstrap\.sh|systemctl (re)?start kubelet`},
		"nodeadm": {steps, "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {}", mime, `nodeadm init|systemctl (re)?start kubelet`},
		"windows": {steps, "dir", `\A<powershell>\n([^<]|<[^/])*</powershell>\n\z`, `Start-EKSBootstrap`},
		"bottlerocket": {
			"kubeletConfig: {evictionHard: {memory.available: 5%}}", "settings.motd = 'say \"hi\"'\nsettings.kernel.sysctl.'vm.swappiness' = '1'\nsettings.kubernetes.node-labels.'a.example/b' = 'c'",
			`\A\[settings\]\n`, `(?m)^\[.*['"]|\\"`,
		},
	} {
		t.Run(family, func(t *testing.T) {
			for _, userdata := range [][]byte{additionsOf(t, family, forEKS, "").UserData, additionsOf(t, family, forEKS+corpOptions+rules.yaml, rules.custom).UserData} {
				if !regexp.MustCompile(rules.form).Match(userdata) || regexp.MustCompile(rules.never).Match(userdata) {
					t.Errorf("want %s and never %s in:\n%s", rules.form, rules.never, userdata)
				}
			}
			expect(t, refused(t, family, options(t, family, forEKS), render.Params{Compress: render.CompressAlways}), "unsupported compress")
		})
	}
	for custom, form := range map[string]string{
		`settings.motd = "it's \"quoted\""`:                      "a double quote",
		`settings.network.hosts = [["10.0.0.1", ["a.example"]]]`: "different types",
		`settings.later.'a "b"' = 1`:                             "a quote in a key",
		`settings.later.'a.b'.c = 1`:                             "name needs quotes",
	} {
		runExamples(t, on("bottlerocket", []example{{name: strings.TrimPrefix(form, "a "), yaml: forEKS, custom: custom, errors: list("unsupported customUserData: " + form)}}))
	}
}
