package render_test

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

func TestNodeadmAdditions(t *testing.T) {
	const karpenter, nodeGroup = "launcher: karpenter\n", "launcher: managed-node-group\n"
	const cloudConfig = "Content-Type: text/cloud-config\n\n#cloud-config\n"
	// Karpenter keeps only the type, and corrupts or drops what isn't plain ASCII.
	typeOnly := func(wanted ...string) func(*testing.T, *booted) {
		return func(t *testing.T, n *booted) {
			contains(t, n.text, wanted...)
			equal(t, "cluster", n.name+n.endpoint+n.ca+n.cidr, "")
			equal(t, "plain", strings.ContainsFunc(n.text, func(c rune) bool { return c > '~' || c == '\r' }) || strings.Contains(n.text, "\n--//"), false)
			for _, p := range n.parts {
				equal(t, "headers", len(p.header), 1)
			}
		}
	}
	runExamples(t, on("nodeadm", []example{
		{name: "nothing", yaml: nodeGroup, then: typeOnly("kind: NodeConfig")},
		{name: "order", yaml: karpenter + "preBootstrap: [echo é]\nfiles: [{path: /etc/a, content: b}]", then: typeOnly(`; name="0-userdata-setup"`, `; name="zz-userdata-bootstrap"`)},
		{name: "a script", yaml: karpenter, custom: "#!/bin/sh\necho é", then: typeOnly(b64("#!/bin/sh\necho é"))},
		{name: "the launcher's boundary", yaml: karpenter, custom: "#!/bin/sh\ncat <<E\n--//\nE", then: typeOnly("base64 -d")},
		{name: "gzip", yaml: karpenter, custom: multi("Content-Type: application/gzip\nContent-Transfer-Encoding: base64\n\n" + b64(gzipped("#!/bin/sh\nls"))), then: typeOnly("text/x-shellscript\n\n#!/bin/sh\nls")},
		{name: "a cloud-config", yaml: karpenter, custom: "#cloud-config\n# é\nwrite_files: [{path: /é, permissions: 0644, append: yes}]", then: typeOnly(`path: "/\U000000e9", permissions: 0644, append: yes`)},
		{name: "two cloud-configs", yaml: karpenter, custom: multi(cloudConfig+"runcmd: [a]", cloudConfig+"runcmd: [b]"), warnings: list("repaired customUserData"), then: typeOnly("merge_how: list(append)")},
		{name: "a template", yaml: karpenter, custom: "## template: jinja\n#!/bin/sh\necho é", errors: list("unsupported customUserData: ASCII")},
		{name: "kubelet's other settings", yaml: karpenter + "kubeletConfig: {podPidsLimit: 9}\nkubeletFlags: [--v=4]", then: hasConfig("podPidsLimit", "9", "clusterDNS", "")},
		{name: "Karpenter's field", yaml: karpenter + "kubeletConfig: {maxPods: 9}", errors: list("unsupported kubeletConfig.maxPods: spec.kubelet.maxPods")},
		{name: "a taint", yaml: nodeGroup, custom: nodeSpec("kubelet: {flags: ['--register-with-taints=a:NoSchedule']}"), errors: list("unsupported customUserData: taints")},
		{name: "a cluster", yaml: karpenter, custom: nodeSpec("cluster: {name: demo}"), warnings: list("overridden customUserData: names the cluster")},
		{name: "an expression", yaml: karpenter, custom: nodeSpec("kubelet: {maxPodsExpression: max_pods - 2}"), warnings: list("overridden customUserData: spec.kubelet.maxPods")},
		{name: "a node group's fields", yaml: nodeGroup + "kubeletConfig: {maxPods: 9, clusterDNS: [1.1.1.1]}", then: typeOnly("--max-pods=9", "--cluster-dns=1.1.1.1")},
		{name: "a node group's field in custom data", yaml: nodeGroup, custom: nodeSpec("kubelet: {config: {maxPods: 9}}"), warnings: list("overridden customUserData: kubeletConfig.maxPods")},
		{name: "a node group's disks", yaml: nodeGroup + "instanceStorePolicy: RAID0", then: hasSettings("instance.localStorage.strategy", "RAID0")},
	}))
}

func TestNodeadmAdditionsNeedNoCluster(t *testing.T) {
	result := must[*render.Result](t)(render.New().Render("nodeadm", &node.Options{Launcher: node.Karpenter}, render.Params{}))
	expect(t, result.Warnings)
}
