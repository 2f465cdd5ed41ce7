package bottlerocket

import (
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/schema"
)

// setting is a key of settings.kubernetes.
type setting struct {
	key string
	// field is the dotted path of the KubeletConfiguration field that it sets, if any.
	field string
	// since is the first release with the key, if that is after 1.14.
	since release
	// typ defaults to the field's type.
	typ *schema.Type
}

var (
	text    = schema.For[string]()
	boolean = schema.For[bool]()
	tables  = schema.For[map[string]map[string]any]()
	// custom marks a key that is read by code of its own, or not judged.
	custom = schema.For[any]()
)

var kubernetesKeys = []setting{
	{key: "allowed-unsafe-sysctls", field: "allowedUnsafeSysctls"},
	{key: "cluster-dns-ip", field: "clusterDNS", typ: custom},
	{key: "cluster-domain", field: "clusterDomain"},
	{key: "container-log-max-files", field: "containerLogMaxFiles"},
	{key: "container-log-max-size", field: "containerLogMaxSize"},
	{key: "container-log-max-workers", field: "containerLogMaxWorkers", since: 39},
	{key: "container-log-monitor-interval", field: "containerLogMonitorInterval", since: 39},
	{key: "cpu-cfs-quota-enforced", field: "cpuCFSQuota"},
	{key: "cpu-manager-policy", field: "cpuManagerPolicy"},
	{key: "cpu-manager-policy-options", field: "cpuManagerPolicyOptions", typ: schema.For[[]string]()},
	{key: "cpu-manager-reconcile-period", field: "cpuManagerReconcilePeriod"},
	{key: "event-burst", field: "eventBurst"},
	{key: "event-qps", field: "eventRecordQPS"},
	{key: "eviction-hard", field: "evictionHard"},
	{key: "eviction-max-pod-grace-period", field: "evictionMaxPodGracePeriod", typ: schema.For[uint32]()},
	{key: "eviction-soft", field: "evictionSoft"},
	{key: "eviction-soft-grace-period", field: "evictionSoftGracePeriod"},
	{key: "ids-per-pod", field: "userNamespaces.idsPerPod", since: 51},
	{key: "image-gc-high-threshold-percent", field: "imageGCHighThresholdPercent", typ: custom},
	{key: "image-gc-low-threshold-percent", field: "imageGCLowThresholdPercent", typ: custom},
	{key: "image-maximum-gc-age", field: "imageMaximumGCAge", since: 51},
	{key: "image-minimum-gc-age", field: "imageMinimumGCAge", since: 51},
	{key: "kube-api-burst", field: "kubeAPIBurst"},
	{key: "kube-api-qps", field: "kubeAPIQPS"},
	{key: "kube-reserved", field: "kubeReserved"},
	{key: "log-level", field: "logging.verbosity", typ: schema.For[uint8]()},
	{key: "max-parallel-image-pulls", field: "maxParallelImagePulls", since: 51},
	{key: "max-pods", field: "maxPods"},
	{key: "memory-manager-policy", field: "memoryManagerPolicy"},
	{key: "memory-manager-reserved-memory", field: "reservedMemory", typ: tables},
	{key: "pod-pids-limit", field: "podPidsLimit"},
	{key: "provider-id", field: "providerID"},
	{key: "registry-burst", field: "registryBurst"},
	{key: "registry-qps", field: "registryPullQPS"},
	{key: "reserved-cpus", field: "reservedSystemCPUs", since: 21},
	{key: "seccomp-default", field: "seccompDefault", since: 15},
	{key: "server-tls-bootstrap", field: "serverTLSBootstrap"},
	{key: "shutdown-grace-period", field: "shutdownGracePeriod"},
	{key: "shutdown-grace-period-for-critical-pods", field: "shutdownGracePeriodCriticalPods"},
	{key: "single-process-oom-kill", field: "singleProcessOOMKill", since: 39},
	{key: "system-reserved", field: "systemReserved"},
	{key: "topology-manager-policy", field: "topologyManagerPolicy"},
	{key: "topology-manager-scope", field: "topologyManagerScope"},

	{key: "api-server", typ: text},
	{key: "authentication-mode", typ: text},
	{key: "bootstrap-token", typ: text},
	{key: "cloud-provider", typ: text},
	{key: "cluster-certificate", typ: text},
	{key: "cluster-name", typ: text},
	{key: "credential-providers", typ: tables},
	{key: "device-ownership-from-security-context", typ: boolean, since: 30},
	{key: "hostname-override", typ: text},
	{key: "hostname-override-source", typ: text, since: 21},
	{key: "node-ip", typ: text},
	{key: "node-labels", typ: schema.For[map[string]string]()},
	{key: "node-taints", typ: schema.For[map[string]any]()},
	{key: "pod-infra-container-image", typ: text},
	{key: "server-certificate", typ: text},
	{key: "server-key", typ: text},
	{key: "standalone-mode", typ: boolean, since: 15},
	{key: "static-pods", typ: tables},
}

var byKey, byField = indexKeys()

func indexKeys() (byKey, byField map[string]*setting) {
	byKey, byField = map[string]*setting{}, map[string]*setting{}
	for i := range kubernetesKeys {
		s := &kubernetesKeys[i]
		if s.typ == nil {
			s.typ = kubelet.Schema.At(s.field)
		}
		if byKey[s.key] = s; s.field != "" {
			byField[s.field] = s
		}
	}
	return byKey, byField
}

// The names that Bottlerocket takes where kubelet takes more.
var (
	evictionSignals = []string{
		"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree", "pid.available",
	}
	cpuPolicyOptions = []string{
		"full-pcpus-only", "distribute-cpus-across-numa", "prefer-align-cpus-by-uncorecache", "strict-cpu-reservation",
	}
	memoryKinds = []string{"memory", "hugepages-2Mi", "hugepages-1Gi"}
)

// pidReservedSince is the first release that passes kube-reserved.pid on to kubelet.
const pidReservedSince release = 50
