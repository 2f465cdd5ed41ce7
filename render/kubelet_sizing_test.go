package render_test

import "testing"

func TestSizing(t *testing.T) {
	const linux, large = "eks nodeadm bottlerocket ignition", "instanceType: m6i.large\n"
	runExamples(t, []example{
		{name: "defaults", families: linux, yaml: large, then: hasConfig("maxPods", "29", "kubeReserved.cpu", "70m", "kubeReserved.memory", "574Mi", "kubeReserved.ephemeral-storage", "1Gi")},
		{name: "defaults", families: "windows", yaml: large, then: hasConfig("maxPods", "9", "kubeReserved.memory", "354Mi")},
		{name: "prefixes", yaml: large + "podNetwork: {prefixDelegation: true}", then: hasConfig("maxPods", "110", "kubeReserved.memory", "1465Mi")},
		{name: "the request overrides", yaml: large + "kubeletConfig: {maxPods: 8, kubeReserved: {memory: 1Gi}}", then: hasConfig("maxPods", "8", "kubeReserved.cpu", "70m", "kubeReserved.memory", "1Gi")},
		{name: "a flag hides no default", families: takesFlags, yaml: large + "kubeletFlags: [--kube-reserved=memory=1Gi]", then: hasConfig("kubeReserved.cpu", "70m", "kubeReserved.memory", "1Gi")},
		{
			name: "custom data overrides", families: "bottlerocket", yaml: large, custom: "[settings.kubernetes]\nmax-pods = 8\nkube-reserved = {cpu = '1'}\n",
			then: hasConfig("maxPods", "8", "kubeReserved.cpu", "1", "kubeReserved.memory", "343Mi"),
		},
		{
			name: "custom data overrides", families: "nodeadm", yaml: large,
			custom: "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: {config: {maxPods: 8}, flags: [--kube-reserved=cpu=1]}}\n",
			then:   hasConfig("maxPods", "8", "kubeReserved.cpu", "1", "kubeReserved.memory", "574Mi"),
		},
		{name: "too much reserved", yaml: large + "kubeletConfig: {kubeReserved: {memory: 64Gi}}", errors: list("conflict kubeletConfig.kubeReserved[memory]: m6i.large has 8192Mi")},
		{name: "unknown type", yaml: "instanceType: z9.huge", errors: list("invalid instanceType: maxPods")},
	})
}
