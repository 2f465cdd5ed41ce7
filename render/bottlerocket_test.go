package render_test

import "testing"

func TestBottlerocket(t *testing.T) {
	const kubernetes = "[settings.kubernetes]\n"
	runExamples(t, on("bottlerocket", []example{
		{name: "unknown key", custom: kubernetes + "max-podz = 1.5\n", warnings: list("unknown-field customUserData: max-pods?"), then: hasText("max-podz = 1.5\n")},
		{name: "unknown table", custom: "[settings.kernal]\na = 1\n", warnings: list("unknown-field customUserData: kernel?")},
		{name: "no settings prefix", custom: "[kubernetes]\nmax-pods = 1\n", errors: list("invalid customUserData: line 1")},
		{name: "broken", custom: kubernetes + "a = \n", errors: list("syntax customUserData: line 2")},
		{name: "wrong type", custom: kubernetes + "\nmax-pods = '9'\n", errors: list("wrong-type customUserData: line 3")},
		{name: "sysctls without quotes", custom: "[settings.kernel.sysctl]\nvm.swappiness = '1'\n'a.b' = 1\n", errors: list("wrong-type customUserData: line 2", "wrong-type customUserData: line 3")},
		{name: "a host container", custom: "[settings.host-containers.admin]\nenabled = 'true'\nuser-data = '{}'\n", errors: list("wrong-type customUserData: line 2", "invalid customUserData: base64")},
		{name: "a float", custom: kubernetes + "max-pods = 9.0\n", errors: list("wrong-type customUserData")},
		{name: "a label that is no text", custom: kubernetes + "node-labels.a = true\n", errors: list("wrong-type customUserData")},
		{name: "role label", custom: "[settings.kubernetes.node-labels]\na = 'b'\n'node-role.kubernetes.io/edge' = ''\n", errors: list("restricted-label customUserData: line 3")},
		{name: "taint without a colon", custom: kubernetes + "node-taints.a = ['NoSchedule']\n", errors: list(`invalid customUserData: ":NoSchedule"`)},
		{
			name: "united", yaml: "labels: {a: b}\ntaints: ['t=1:NoSchedule']\nkubeletConfig: {evictionHard: {memory.available: 1Gi}}",
			custom: `settings.kubernetes = {node-labels = {c = "d"}, node-taints.t = "1:NoExecute", eviction-hard."nodefs.available" = "9%"}`,
			then: func(t *testing.T, n *booted) {
				equal(t, "labels", n.labels, map[string]string{"a": "b", "c": "d"})
				hasTaints("t=1:NoExecute", "t=1:NoSchedule")(t, n)
				hasConfig("evictionHard.memory.available", "1Gi", "evictionHard.nodefs.available", "9%")(t, n)
			},
		},
		{name: "either type", custom: kubernetes + "cluster-dns-ip = ['1.1.1.1', '2.2.2.2']\nimage-gc-high-threshold-percent = 90\nimage-gc-low-threshold-percent = '86'\n", then: hasText(
			"cluster-dns-ip = ['1.1.1.1', '2.2.2.2']", "high-threshold-percent = 90", "low-threshold-percent = '86'")},
		{name: "judged with the request", yaml: "kubeletConfig: {imageGCLowThresholdPercent: 70}", custom: kubernetes + "image-gc-high-threshold-percent = 60\n", errors: list("conflict customUserData: line 2")},
		{name: "completes the request", yaml: "kubeletConfig: {imageGCHighThresholdPercent: 70}", custom: kubernetes + "image-gc-low-threshold-percent = 60\n", then: hasConfig("imageGCHighThresholdPercent", "70")},
		{name: "clash", yaml: "kubeletConfig: {maxPods: 9}", custom: kubernetes + "max-pods = 20\n", warnings: list("overridden kubeletConfig.maxPods: line 2"), then: hasConfig("maxPods", "9")},
		{name: "defaults yield", yaml: "awsENILimitedPodDensity: false", custom: kubernetes + "max-pods = 20\n", then: hasConfig("maxPods", "20")},
		{name: "no such settings", yaml: "kubeletConfig: {podsPerCore: 2, featureGates: {NodeSwap: true}}\nkubeletFlags: [--v=2]", errors: list(
			"unsupported kubeletConfig.podsPerCore: bottlerocket", "unsupported kubeletConfig.featureGates: bottlerocket", "unsupported kubeletFlags: bottlerocket")},
		{name: "signal that only kubelet has", yaml: "kubeletConfig: {evictionHard: {containerfs.available: 5%}}", errors: list("unsupported kubeletConfig.evictionHard[containerfs.available]")},
		{
			name: "settings with other names and shapes",
			yaml: `kubernetesVersion: "1.34"
kubeletConfig:
  eventRecordQPS: 7
  shutdownGracePeriod: 30s2m
  shutdownGracePeriodCriticalPods: 10s
  logging: {verbosity: 3}
  userNamespaces: {idsPerPod: 131072}
  cpuManagerPolicy: static
  cpuManagerPolicyOptions: {full-pcpus-only: true, strict-cpu-reservation: false}
  memoryManagerPolicy: Static
  kubeReserved: {memory: 924Mi}
  reservedMemory: [{numaNode: 1, limits: {memory: 1Gi}}]`,
			custom: kubernetes + "cpu-manager-policy-options = ['distribute-cpus-across-numa']",
			then: hasSettings("kubernetes.event-qps", "7", "kubernetes.shutdown-grace-period", "2m30s", "kubernetes.shutdown-grace-period-for-critical-pods", "10s",
				"kubernetes.log-level", "3", "kubernetes.ids-per-pod", "131072", "kubernetes.cpu-manager-policy-options", "distribute-cpus-across-numa,full-pcpus-only",
				"kubernetes.memory-manager-reserved-memory.1.enabled", "true", "kubernetes.memory-manager-reserved-memory.1.memory", "1Gi"),
		},
		{name: "too new for the release", yaml: "bottlerocket: {version: 1.20.0}\nkubeletConfig: {reservedSystemCPUs: '0'}\ninstanceStorePolicy: RAID0", custom: kubernetes + "ids-per-pod = 65536", errors: list(
			"version kubeletConfig.reservedSystemCPUs: 1.21", "version instanceStorePolicy: 1.22", "version customUserData: 1.51")},
		{name: "disks for any release", yaml: "instanceStorePolicy: RAID0", then: hasText("['apiclient', 'ephemeral-storage', 'init']", "'bind', '--dirs', '/var/lib/containerd'", "mode = 'always'")},
		{name: "disks from 1.46", yaml: "instanceStorePolicy: RAID0\nbottlerocket: {version: v1.46.0}", then: hasText("'bind']]")},
		{name: "token", yaml: "bootstrapToken: abcdef.0123456789abcdef", custom: kubernetes + "authentication-mode = 'aws'", warnings: list("overridden bootstrapToken: line 2"), then: hasSettings(
			"kubernetes.authentication-mode", "tls", "kubernetes.bootstrap-token", "abcdef.0123456789abcdef")},
		{name: "tls without a token", custom: kubernetes + "authentication-mode = 'tls'", errors: list("required customUserData: bootstrapToken")},
		{
			name: "proxy", yaml: "proxy: {httpProxy: 'http://h', httpsProxy: 'http://s'}", custom: "settings.network.no-proxy = ['own', 'localhost']",
			warnings: list("ignored proxy.httpProxy"), then: hasText("https-proxy = 'http://s'", "no-proxy = ['own', 'localhost', '127.0.0.1'"),
		},
		{
			name: "registries", yaml: "registries: [{name: docker.io, mirrors: ['https://m'], username: u, password: 'p\"\\'}]",
			custom:   "[[settings.container-registry.mirrors]]\nregistry = 'docker.io'\nendpoint = ['https://old']\n[[settings.container-registry.mirrors]]\nregistry = 'quay.io'\nendpoint = ['https://q']\n",
			warnings: list("overridden registries"),
			then: hasSettings("container-registry.mirrors", "map[endpoint:[https://q] registry:quay.io],map[endpoint:[https://m] registry:docker.io]",
				"container-registry.credentials", "map[auth:"+b64(`u:p"\`)+" registry:docker.io],map[auth:"+b64(`u:p"\`)+" registry:m]"),
		},
		{name: "CAs", yaml: "trustedCAs: [" + b64(caPEM) + "]", then: hasSettings("pki.userdata-trusted-cas.data", b64(caPEM), "pki.userdata-trusted-cas.trusted", "true")},
	}))
}
