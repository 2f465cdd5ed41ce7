package render_test

import (
	"testing"

	"github.com/userdataserver/userdata-server/render/node"
)

func hasSettings(pairs ...string) func(*testing.T, *booted) {
	return func(t *testing.T, n *booted) { hasConfig(pairs...)(t, &booted{config: n.settings}) }
}

func TestNodeConfig(t *testing.T) {
	kubelet := func(yaml string) string { return nodeConfig + "  kubelet:\n    " + yaml + "\n" }
	runExamples(t, on("nodeadm", []example{
		{name: "taints as a flag", yaml: "taints: ['a:NoSchedule']", custom: kubelet(`flags: ['--register-with-taints="b=c:NoExecute"']`), then: hasTaints("a=:NoSchedule", "b=c:NoExecute")},
		{name: "taints in config", yaml: "taints: ['a:NoSchedule']", custom: kubelet("config: {registerWithTaints: [{key: b, effect: NoExecute}]}"), then: hasTaints("a=:NoSchedule", "b=:NoExecute")},
		{
			name: "clashes", yaml: "labels: {a: request}\ntaints: ['t=request:NoSchedule']", custom: kubelet("flags: ['--node-labels=a=custom,b=c', '--register-with-taints=t=custom:NoSchedule']"),
			warnings: list("overridden labels[a]: line 5", "overridden taints[0]"),
			then: func(t *testing.T, n *booted) {
				equal(t, "node", append(n.taints, n.labels["a"], n.labels["b"]), list("t=request:NoSchedule", "request", "c"))
			},
		},
		{name: "role label", custom: multi(scriptPart, configPart+"  kubelet:\n    flags:\n      - --v=2\n      - --node-labels=node-role.kubernetes.io/edge="), errors: list("restricted-label customUserData: part 2, line 19")},
		{name: "a taint twice in its flag", custom: kubelet("flags: ['--register-with-taints=a:NoSchedule,a:NoSchedule']"), errors: list("duplicate customUserData")},
		{
			name: "the request beats a flag", yaml: "kubeletConfig: {maxPods: 9}", custom: kubelet("flags: [--max-pods=20]"),
			warnings: list("overridden kubeletConfig.maxPods"), then: hasConfig("maxPods", "9"),
		},
		{name: "a map flag hides no config", yaml: "kubeletConfig: {kubeReserved: {cpu: '1'}}", custom: kubelet("flags: [--kube-reserved=memory=1Gi]"), then: hasConfig("kubeReserved.cpu", "1", "kubeReserved.memory", "1Gi")},
		{
			name: "a list flag can't be beaten", yaml: "kubeletConfig: {clusterDNS: [10.0.0.1]}", custom: kubelet("flags: [--cluster-dns=10.0.0.2]"),
			errors: list("conflict kubeletConfig.clusterDNS"),
		},
		{name: "defaults yield", yaml: "awsENILimitedPodDensity: false", custom: kubelet("config: {maxPods: 20, clusterDNS: [1.1.1.1]}"), then: hasConfig("maxPods", "20", "clusterDNS", "1.1.1.1")},
		{name: "defaults yield to an expression", yaml: "awsENILimitedPodDensity: false", custom: kubelet("maxPodsExpression: max_pods - 2"), then: hasConfig("maxPods", "")},
		{name: "completes a setting", yaml: "kubeletConfig: {evictionSoft: {memory.available: 1Gi}}", custom: kubelet("config: {evictionSoftGracePeriod: {memory.available: 1m}}"), then: hasConfig("evictionSoft.memory.available", "1Gi")},
		{name: "breaks a setting", yaml: "kubeletConfig: {imageGCLowThresholdPercent: 70}", custom: kubelet("config: {imageGCHighThresholdPercent: 60}"), errors: list("conflict customUserData: line 5")},
		{name: "a bad value that is replaced", yaml: "kubeletConfig: {maxPods: 9}", custom: kubelet("config: {maxPods: -1}"), warnings: list("overridden kubeletConfig.maxPods")},
		{name: "a number where kubelet needs text", custom: kubelet("config: {kubeReserved: {cpu: 1}}"), errors: list("wrong-type customUserData: quote it")},
		{name: "YAML 1.1", custom: kubelet("config: {failSwapOn: no}"), then: hasText("failSwapOn: no")},
		{name: "misspelt", custom: nodeConfig + "  kublet: {}\n", warnings: list("unknown-field customUserData: kubelet")},
		{name: "wrong kind", custom: multi("Content-Type: application/node.eks.aws\n\nspec: {}"), errors: list("invalid customUserData: apiVersion")},
		{name: "two documents", custom: "---\n" + kubelet("config: {maxPods: 9}") + "---\n# nothing\n---\n" + kubelet("config: {podsPerCore: 2}"), then: hasConfig("maxPods", "9", "podsPerCore", "2")},
		{name: "the line in a second document", custom: kubelet("config: {}") + "---\n" + kubelet("config: {maxPods: x}"), errors: list("wrong-type customUserData: line 11")},
		{name: "JSON", custom: `{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": {"kubelet": {"config": {"maxPods": 9}}}}`, then: hasConfig("maxPods", "9")},
		{name: "typed as plain text", custom: multi("Content-Type: text/plain\n\n" + kubelet("config: {maxPods: 9}")), then: hasConfig("maxPods", "9")},
		{name: "in a gzip part", custom: multi("Content-Type: application/gzip\nContent-Transfer-Encoding: base64\n\n" + b64(gzipped(kubelet("config: {maxPods: 9}")))), then: hasText("maxPods: 9")},
		{name: "non-ASCII stays raw for nodeadm", custom: "# grüße\n" + nodeConfig, then: hasText("# grüße\n")},
		{name: "disks", yaml: "instanceStorePolicy: RAID0", custom: nodeConfig + "  instance: {localStorage: {strategy: Mount, mountPath: /x}}", warnings: list("overridden instanceStorePolicy"), then: hasSettings(
			"instance.localStorage.strategy", "RAID0", "instance.localStorage.mountPath", "/x")},
		{name: "containerd's TOML", custom: nodeConfig + "  containerd: {config: '[a'}", errors: list("syntax customUserData: containerd")},
		{name: "a word that is a boolean to nodeadm", custom: nodeConfig + "  instance: {environment: {default: {A: on, B: 'on'}}}", errors: list("wrong-type customUserData: [A]")},
		{name: "old mirrors", custom: nodeConfig + "  containerd: {config: 'plugins.cri.registry.mirrors.a.endpoint = []'}", errors: list("conflict customUserData: registries")},
		{name: "outpost", custom: nodeConfig + "  cluster: {enableOutpost: true}", errors: list("required customUserData: spec.cluster.id")},
		{
			name: "proxy", yaml: "proxy: {httpsProxy: 'http://u:p%40@a:1'}", custom: nodeConfig + "  instance: {environment: {kubelet: {https_proxy: 'http://b', X: z}}}",
			warnings: list("overridden proxy", "limitation proxy: v20251007", "limitation proxy: password"),
			then:     hasSettings("instance.environment.default.HTTPS_PROXY", "http://u:p%40@a:1", "instance.environment.kubelet.X", "z"),
		},
	}))
}

func TestCustomDataCanNameTheCluster(t *testing.T) {
	for family, custom := range map[string]string{
		"nodeadm":      nodeConfig + "  cluster: {name: c, apiServerEndpoint: 'https://e', cidr: 10.9.0.0/16, certificateAuthority: " + b64(caPEM) + "}",
		"bottlerocket": "[settings.kubernetes]\ncluster-name = 'c'\napi-server = 'https://e'\ncluster-dns-ip = '10.9.0.10'\ncluster-certificate = '" + b64(caPEM) + "'",
	} {
		n := boot(t, family, rendered(t, family, &node.Options{CustomUserData: node.Text(custom)}).UserData)
		equal(t, family, list(n.name, n.endpoint, n.ca, n.config["clusterDNS"]), list("c", "https://e", caPEM, "10.9.0.10"))

		o := withCustom(t, family, "kubeletConfig: {clusterDNS: [10.9.0.10]}\nclusterCIDR: 10.9.0.0/16", custom)
		expect(t, rendered(t, family, o).Warnings, "overridden clusterName", "overridden clusterEndpoint")
	}
}
