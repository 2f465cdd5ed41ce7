package corrections

import (
	"strconv"
	"strings"
)

func nodeConfigWith(spec string) string {
	return "customUserData: " + strconv.Quote("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: "+spec+"\n")
}

func containerdConfig(toml string) string {
	return nodeConfigWith("{containerd: {config: " + strconv.Quote(toml) + "}}")
}

const criPlugin = `[plugins."io.containerd.grpc.v1.cri"]` + "\n"

var _ = register(
	Correction{
		Reason:   "postBootstrap ran nodeadm-config again, killed its background processes, and never ran after a reboot.",
		Effect:   BytesChange,
		Families: []string{"nodeadm"},
		Covers:   func(r Request) bool { return r.Has("postBootstrap") },
		Examples: []string{`postBootstrap: [date]`},
	},
	Correction{
		Reason:   "After a reboot in preBootstrap, or in a custom script beside files, registries, a proxy or CAs, the node never joined.",
		Effect:   BytesChange,
		Families: []string{"nodeadm"},
		Examples: []string{`preBootstrap: [reboot]`, "files: [{path: /etc/a, content: b}]\n" + `customUserData: "#!/bin/bash\nreboot"`},
	},
	Correction{
		Reason:   "containerd 2 didn't find the mirrors of registries once a custom config had turned discard_unpacked_layers off.",
		Effect:   BytesChange,
		Families: []string{"nodeadm"},
		Covers: func(r Request) bool {
			return r.Has("registries.mirrors") && strings.Contains(r.Released, "discard_unpacked_layers = false")
		},
		Examples: []string{"registries: [{name: a.example, mirrors: ['https://m.example']}]\n" + containerdConfig(criPlugin+"containerd.discard_unpacked_layers = false")},
	},
	Correction{
		Reason:   "On Kubernetes 1.34 and later, kubelet refused nodeadm's shutdown periods beside GracefulNodeShutdown: false.",
		Effect:   BytesChange,
		Families: []string{"nodeadm"},
		Examples: []string{"kubernetesVersion: '1.34'\nkubeletConfig: {featureGates: {GracefulNodeShutdown: false}}"},
	},
	Correction{
		Reason:   "nodeadm or containerd fails on this NodeConfig, whether it is in custom data or in /etc/eks/nodeadm.d.",
		Effect:   NowRefused,
		Families: []string{"nodeadm"},
		Examples: []string{
			nodeConfigWith("{}\nmetadata: {labels: {version: 2}}"),
			nodeConfigWith("{containerd: {baseRuntimeSpec: {process: []}}}"),
			containerdConfig("oom_score = 'high'"),
			containerdConfig("disabled_plugins = ['cri']"),
			"kubernetesVersion: '1.29'\n" + containerdConfig(`[plugins."io.containerd.cri.v1.images"]`),
			"files: [{path: /etc/eks/nodeadm.d/a.yaml, content: 'kind: Other'}]",
		},
	},
	Correction{
		Reason:   "nodeadm takes a storage strategy in any letter case, and containerd an empty table of mirrors.",
		Effect:   NowAccepted,
		Families: []string{"nodeadm"},
		Examples: []string{nodeConfigWith("{instance: {localStorage: {strategy: raid0}}}"), containerdConfig(criPlugin + "registry.mirrors = {}")},
	},
)
