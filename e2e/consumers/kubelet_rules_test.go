package consumers_test

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// judge gives the same settings, which are request fields in YAML, to us and to
// kubelet. It uses the ignition family, whose image adds no settings of its own.
func judge(t *testing.T, settings string) (ours harness.Result, kubelets harness.KubeletVerdict) {
	t.Helper()
	r := minimal(t).with(object{"kubernetesVersion": kubeletVersion, "bootstrapToken": bootstrapToken}).with(parseYAML(t, settings))
	asked := r.kubeletSettings(t)
	config := toJSON(t, request(parseYAML(t, harness.KubeletConfigHeader)).with(asked.KubeletConfig))
	kubelets = harness.KubeletCheck(t, asked.commandLine(), config)
	if kubelets.Outcome == harness.KubeletAccepted {
		kubelets = harness.KubeletCheckLive(t, asked.commandLine(), config)
	}
	return r.tryRender(t, "ignition"), kubelets
}

func withConfig(yaml string) string { return "kubeletConfig: {" + yaml + "}" }
func withFlags(yaml string) string  { return "kubeletFlags: [" + yaml + "]" }

// refusals pairs settings with words from kubelet's reason, in any letter case.
// The rules for port and oomScoreAdj are missing, as the sandbox overrides both.
var refusals = []struct{ settings, reason string }{
	// Labels and taints.
	{"labels: {node-role.kubernetes.io/edge: ''}", "node-role.kubernetes.io/edge"},
	{"labels: {node-restriction.kubernetes.io/a: b}", "node-restriction.kubernetes.io/a"},
	{"labels: {kubernetes.io/role: edge}", "kubernetes.io/role"},
	{"labels: {sub.k8s.io/a: b}", "sub.k8s.io/a"},
	{"labels: {Example.com/a: b}", "invalid node labels"},
	{"labels: {a/b/c: d}", "invalid node labels"},
	{"labels: {a: b-}", "invalid node labels"},
	{"labels: {a: " + strings.Repeat("b", 64) + "}", "invalid node labels"},
	{"labels: {" + strings.Repeat("a", 64) + ": b}", "invalid node labels"},
	{"taints: [a=b]", "invalid taint"},
	{"taints: ['a=b:noschedule']", "invalid taint effect"},
	{"taints: ['-a:NoSchedule']", "invalid taint"},
	{"taints: ['a=b/c:NoSchedule']", "invalid taint"},
	{"taints: ['a=b:NoSchedule', 'a=c:NoSchedule']", "duplicated taints"},
	{withConfig("registerWithTaints: [{key: a, effect: NoExecute, timeAdded: '2026-01-01T00:00:00Z'}]"), "timeAdded"},

	// Flags.
	{withFlags("--max-podz=1"), "unknown flag"},
	{withFlags("--network-plugin=cni"), "unknown flag"},
	{withFlags("--container-runtime=remote"), "unknown flag"},
	{withFlags("--cloud-config=/a"), "unknown flag"},
	{withFlags("--keep-terminated-pod-volumes"), "unknown flag"},
	{withFlags("--cloud-provider=aws"), "cloud provider"},
	{withFlags("word"), "unknown command"},
	{withFlags("--max-pods"), "max-pods"},
	{withFlags("--max-pods=many"), "max-pods"},
	{withFlags("--max-pods=3000000000"), "max-pods"},
	{withFlags("--cpu-cfs-quota=yes"), "cpu-cfs-quota"},
	{withFlags("--cpu-cfs-quota, 'false'"), "unknown command"},
	{withFlags("--sync-frequency=5"), "sync-frequency"},
	{withFlags("--eviction-hard=memory.available=1Mi"), "eviction-hard"},
	{withFlags("--kube-reserved=cpu"), "kube-reserved"},
	{withFlags("--image-gc-high-threshold=75"), "imageGCLowThresholdPercent"},
	{withFlags("--address=localhost"), "address"},
	{withFlags("--authorization-mode=RBAC"), "authorization mode"},
	{withFlags("--enforce-node-allocatable=everything"), "everything"},
	{withFlags("'--enforce-node-allocatable=none,pods'"), "may not contain additional"},
	{withFlags("--enforce-node-allocatable=kube-reserved"), "kubeReservedCgroup"},
	{withFlags("--enforce-node-allocatable=system-reserved-compressible"), "systemReservedCgroup"},
	{withFlags("--healthz-bind-address=localhost"), "healthz-bind-address"},
	{withFlags("--container-log-max-files=0"), "containerLogMaxFiles"},
	{withFlags("--topology-manager-policy="), "topologyManagerPolicy"},

	// One field.
	{withConfig("maxPods: many"), "maxPods"},
	{withConfig("syncFrequency: often"), "often"},
	{withConfig("containerLogMaxFiles: 1"), "containerLogMaxFiles"},
	{withConfig("containerLogMaxSize: 10MB"), "max size"},
	{withConfig("containerLogMaxWorkers: 0"), "containerLogMaxWorkers"},
	{withConfig("containerLogMonitorInterval: 2s"), "containerLogMonitorInterval"},
	{withConfig("cpuManagerPolicy: Static"), "unknown policy"},
	{withConfig("eventBurst: -1"), "eventBurst"},
	{withConfig("eventRecordQPS: -1"), "eventRecordQPS"},
	{withConfig("featureGates: {NoSuchGate: true}"), "NoSuchGate"},
	{withConfig("hairpinMode: veth"), "hairpinMode"},
	{withConfig("healthzPort: 65536"), "healthzPort"},
	{withConfig("imageGCHighThresholdPercent: 101"), "imageGCHighThresholdPercent"},
	{withConfig("imageGCLowThresholdPercent: -1"), "imageGCLowThresholdPercent"},
	{withConfig("imageMaximumGCAge: -1s"), "imageMaximumGCAge"},
	{withConfig("kubeAPIBurst: -1"), "kubeAPIBurst"},
	{withConfig("kubeAPIQPS: -1"), "kubeAPIQPS"},
	{withConfig("logging: {format: xml}"), "log format"},
	{withConfig("maxOpenFiles: -1"), "maxOpenFiles"},
	{withConfig("maxParallelImagePulls: 0"), "maxParallelImagePulls"},
	{withConfig("maxPods: -1"), "maxPods"},
	{withConfig("memoryManagerPolicy: static"), "unknown policy"},
	{withConfig("memorySwap: {swapBehavior: UnlimitedSwap}"), "swapBehavior"},
	{withConfig("memoryThrottlingFactor: 1.5"), "memoryThrottlingFactor"},
	{withConfig("nodeLeaseDurationSeconds: -1"), "nodeLeaseDurationSeconds"},
	{withConfig("nodeStatusMaxImages: -2"), "nodeStatusMaxImages"},
	{withConfig("podsPerCore: -1"), "podsPerCore"},
	{withConfig("readOnlyPort: 65536"), "readOnlyPort"},
	{withConfig("registryBurst: -1"), "registryBurst"},
	{withConfig("registryPullQPS: -1"), "registryPullQPS"},
	{withConfig("reservedSystemCPUs: first"), "reservedSystemCPUs"},
	{withConfig("reservedSystemCPUs: 1-0"), "reservedSystemCPUs"},
	{withConfig("runOnce: true"), "runOnce"},
	{withConfig("shutdownGracePeriod: 500ms"), "shutdownGracePeriod"},
	{withConfig("shutdownGracePeriod: 1s, shutdownGracePeriodCriticalPods: 500ms"), "shutdownGracePeriodCriticalPods"},
	{withConfig("tlsCipherSuites: [AES128-SHA]"), "AES128-SHA"},
	{withConfig("tlsMinVersion: TLS12"), "tls version"},
	{withConfig("topologyManagerPolicy: strict"), "topologyManagerPolicy"},
	{withConfig("topologyManagerScope: node"), "topologyManagerScope"},
	{withConfig("allowedUnsafeSysctls: [vm.swappiness]"), "vm.swappiness"},
	{withConfig("userNamespaces: {idsPerPod: 1000}"), "idsPerPod"},

	// Entries of maps.
	{withConfig("evictionHard: {memory.free: 1Mi}"), "memory.free"},
	{withConfig("evictionHard: {memory.available: 101%}"), "percentage"},
	{withConfig("evictionHard: {memory.available: '0'}"), "must be positive"},
	{withConfig("evictionHard: {memory.available: 1MB}"), "quantities"},
	{withConfig("evictionSoft: {memory.available: -1%}, evictionSoftGracePeriod: {memory.available: 1s}"), "percentage"},
	{withConfig("evictionSoftGracePeriod: {memory.free: 1s}"), "memory.free"},
	{withConfig("evictionSoftGracePeriod: {memory.available: -1s}"), "grace period"},
	{withConfig("evictionSoftGracePeriod: {memory.available: '30'}"), "missing unit"},
	{withConfig("evictionMinimumReclaim: {memory.available: 0%}"), "minimum reclaim"},
	{withConfig("evictionMinimumReclaim: {memory.available: -1Mi}"), "minimum reclaim"},
	{withConfig("kubeReserved: {gpu: '1'}"), "gpu"},
	{withConfig("kubeReserved: {memory: 1GB}"), "quantit"},
	{withConfig("systemReserved: {cpu: -1m}"), "negative"},

	// Fields that need a feature gate.
	{withConfig("cpuCFSQuotaPeriod: 50ms"), "CustomCPUCFSQuotaPeriod"},
	{withConfig("enableSystemLogQuery: true"), "NodeLogQuery"},
	{withConfig("crashLoopBackOff: {maxContainerRestartPeriod: 10s}"), "KubeletCrashLoopBackOffMax"},
	{withConfig("serverTLSBootstrap: true, featureGates: {RotateKubeletServerCertificate: false}"), "RotateKubeletServerCertificate"},

	// Several fields.
	{withConfig("evictionSoft: {memory.available: 1Mi}"), "grace period"},
	{withConfig("imageGCHighThresholdPercent: 80"), "imageGCLowThresholdPercent"},
	{withConfig("imageGCLowThresholdPercent: 85"), "imageGCLowThresholdPercent"},
	{withConfig("imageMaximumGCAge: 2m"), "imageMaximumGCAge"},
	{withConfig("maxParallelImagePulls: 2, serializeImagePulls: true"), "maxParallelImagePulls"},
	{withConfig("shutdownGracePeriod: 10s, shutdownGracePeriodCriticalPods: 11s"), "shutdownGracePeriodCriticalPods"},
	{withConfig("shutdownGracePeriod: 10s, shutdownGracePeriodByPodPriority: [{priority: 0, shutdownGracePeriodSeconds: 1}]"), "shutdownGracePeriodByPodPriority"},
	{withConfig("reservedSystemCPUs: '0', kubeReservedCgroup: /runtime"), "reservedSystemCPUs"},
	{withConfig("cpuManagerPolicy: static"), "reserved CPU"},
	{withConfig("cpuManagerPolicyOptions: {full-pcpus-only: 'true'}"), "unsupported options"},
	{withConfig("memoryManagerPolicy: Static"), "total amount"},
	{withConfig("systemCgroups: /system"), "cgroupRoot"},
}

func TestKubeletRefusesWhatWeRefuse(t *testing.T) {
	t.Parallel()
	for _, refusal := range refusals {
		settings, reason := refusal.settings, refusal.reason
		t.Run(settings[:min(len(settings), 80)], func(t *testing.T) {
			t.Parallel()
			ours, kubelets := judge(t, settings)
			if ours.OK() {
				t.Errorf("we accept %s; kubelet: %.400s", settings, kubelets)
			}
			if kubelets.Outcome != harness.KubeletRefused || !strings.Contains(strings.ToLower(kubelets.Message), strings.ToLower(reason)) {
				t.Errorf("kubelet: %.600s\nwant it to refuse %s, naming %q; we say: %s", kubelets, settings, reason, ours.Stderr)
			}
		})
	}
}

// These lie just inside the limits that refusals cross.
func TestKubeletAcceptsWhatWeAccept(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"labels": `labels: {node.kubernetes.io/a: b, a.kubelet.kubernetes.io/b: c, kubernetes.io/os: linux, topology.kubernetes.io/zone: a,
			x-k8s.io/a: "", notkubernetes.io/a: b, kubernetes.io: a, ` + strings.Repeat("a", 63) + ": " + strings.Repeat("B", 63) + "}",
		"taints": "taints: ['a:NoSchedule', 'a=:NoExecute', 'node-role.kubernetes.io/edge=b:PreferNoSchedule']",
		"flags": withFlags(`--max-pods, '5', -v=2, --max_open_files=10000, --cpu-cfs-quota=F, --seccomp-default, --cloud-provider=external,
			--pod-infra-container-image=pause, --node-labels=a=, '--eviction-hard=memory.available<1%', --kube-reserved=, --cluster-dns=`),
		"label without =": withFlags("--node-labels=a"),
		"lower limits": withConfig(`containerLogMaxFiles: 2, containerLogMaxWorkers: 1, containerLogMonitorInterval: 3s, eventBurst: 0,
			eventRecordQPS: 0, healthzPort: 0, imageGCHighThresholdPercent: 1, imageGCLowThresholdPercent: 0, imageMaximumGCAge: 0s,
			imageMinimumGCAge: 0s, kubeAPIBurst: 0, kubeAPIQPS: 0, maxOpenFiles: 0, maxParallelImagePulls: 1, maxPods: 0,
			nodeLeaseDurationSeconds: 0, nodeStatusMaxImages: -1, podsPerCore: 0, readOnlyPort: 0, registryBurst: 0, registryPullQPS: 0,
			shutdownGracePeriod: 1s, shutdownGracePeriodCriticalPods: 1s`),
		"upper limits": withConfig("imageGCHighThresholdPercent: 100, imageGCLowThresholdPercent: 99, healthzPort: 65535, memoryThrottlingFactor: 1"),
		"next to the defaults": withConfig(`imageGCHighThresholdPercent: 81, imageMaximumGCAge: 121s, maxParallelImagePulls: 2,
			shutdownGracePeriodByPodPriority: [{priority: 0, shutdownGracePeriodSeconds: 1}]`),
		"unset": withConfig(`cgroupDriver: "", cpuManagerPolicy: "", hairpinMode: "", memoryManagerPolicy: "", reservedSystemCPUs: "",
			tlsMinVersion: "", topologyManagerPolicy: "", topologyManagerScope: "", memorySwap: {swapBehavior: ""}`),
		"unset text": withConfig(`containerLogMaxSize: "", address: ""`),
		"choices": withConfig(`cgroupDriver: cgroupfs, hairpinMode: none, memorySwap: {swapBehavior: NoSwap}, tlsMinVersion: VersionTLS13,
			tlsCipherSuites: [TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305, TLS_AES_128_GCM_SHA256], topologyManagerPolicy: single-numa-node,
			topologyManagerScope: pod, configMapAndSecretChangeDetectionStrategy: Cache, allowedUnsafeSysctls: [net.*, kernel.shm*]`),
		"thresholds": withConfig(`evictionHard: {memory.available: 0%, nodefs.available: 100%, nodefs.inodesFree: 0.5%, imagefs.available: "1e3",
			imagefs.inodesFree: "1", containerfs.available: 1Ki, containerfs.inodesFree: 1%, pid.available: 1%, allocatableMemory.available: 1Mi},
			evictionSoft: {memory.available: 0%, nodefs.available: 1%}, evictionSoftGracePeriod: {nodefs.available: 0s, pid.available: 1s},
			evictionMinimumReclaim: {memory.available: "0", nodefs.available: 1%}`),
		"gates": withConfig(`cpuCFSQuotaPeriod: 50ms, enableSystemLogQuery: true, crashLoopBackOff: {maxContainerRestartPeriod: 10s},
			featureGates: {CustomCPUCFSQuotaPeriod: true, NodeLogQuery: true, KubeletCrashLoopBackOffMax: true}`),
		"reservations":  withConfig(`cpuManagerPolicy: static, systemReserved: {cpu: 1m}, kubeReserved: {cpu: "0", memory: 1M, ephemeral-storage: 1Ki, pid: "1"}`),
		"reserved CPUs": withConfig("cpuManagerPolicy: static, reservedSystemCPUs: 0-0"),
	}, func(t *testing.T, settings string) {
		ours, kubelets := judge(t, strings.ReplaceAll(settings, "\t", " "))
		if !ours.OK() || kubelets.Outcome != harness.KubeletAccepted {
			t.Errorf("kubelet: %.600s\nwe say: %s", kubelets, ours.Stderr)
		}
	})
}

// kubelet starts with these, but they can't be what was meant.
func TestWeRefuseNonsenseThatKubeletLetsBy(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"clusterDNS":        withConfig("clusterDNS: [dns.example]"),
		"cgroupDriver":      withConfig("cgroupDriver: none"),
		"imageMinimumGCAge": withConfig("imageMinimumGCAge: -1s"),
	}, func(t *testing.T, settings string) {
		ours, kubelets := judge(t, settings)
		expect.Equal(t, "we accept", ours.OK(), false)
		expect.Equal(t, "kubelet's verdict", kubelets.Outcome, harness.KubeletAccepted)
	})
}
