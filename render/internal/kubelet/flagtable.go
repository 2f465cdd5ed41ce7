package kubelet

import (
	"slices"

	"github.com/userdataserver/userdata-server/render/internal/schema"
)

// configFlags maps each flag to the KubeletConfiguration field that it sets.
var configFlags = map[string]string{
	"address":                                      "address",
	"allowed-unsafe-sysctls":                       "allowedUnsafeSysctls",
	"anonymous-auth":                               "authentication.anonymous.enabled",
	"authentication-token-webhook":                 "authentication.webhook.enabled",
	"authentication-token-webhook-cache-ttl":       "authentication.webhook.cacheTTL",
	"authorization-mode":                           "authorization.mode",
	"authorization-webhook-cache-authorized-ttl":   "authorization.webhook.cacheAuthorizedTTL",
	"authorization-webhook-cache-unauthorized-ttl": "authorization.webhook.cacheUnauthorizedTTL",
	"cgroup-driver":                                "cgroupDriver",
	"cgroup-root":                                  "cgroupRoot",
	"cgroups-per-qos":                              "cgroupsPerQOS",
	"client-ca-file":                               "authentication.x509.clientCAFile",
	"cluster-dns":                                  "clusterDNS",
	"cluster-domain":                               "clusterDomain",
	"container-log-max-files":                      "containerLogMaxFiles",
	"container-log-max-size":                       "containerLogMaxSize",
	"container-runtime-endpoint":                   "containerRuntimeEndpoint",
	"contention-profiling":                         "enableContentionProfiling",
	"cpu-cfs-quota":                                "cpuCFSQuota",
	"cpu-cfs-quota-period":                         "cpuCFSQuotaPeriod",
	"cpu-manager-policy":                           "cpuManagerPolicy",
	"cpu-manager-policy-options":                   "cpuManagerPolicyOptions",
	"cpu-manager-reconcile-period":                 "cpuManagerReconcilePeriod",
	"enable-controller-attach-detach":              "enableControllerAttachDetach",
	"enable-debugging-handlers":                    "enableDebuggingHandlers",
	"enable-server":                                "enableServer",
	"enforce-node-allocatable":                     "enforceNodeAllocatable",
	"event-burst":                                  "eventBurst",
	"event-qps":                                    "eventRecordQPS",
	"eviction-hard":                                "evictionHard",
	"eviction-max-pod-grace-period":                "evictionMaxPodGracePeriod",
	"eviction-minimum-reclaim":                     "evictionMinimumReclaim",
	"eviction-pressure-transition-period":          "evictionPressureTransitionPeriod",
	"eviction-soft":                                "evictionSoft",
	"eviction-soft-grace-period":                   "evictionSoftGracePeriod",
	"fail-cgroupv1":                                "failCgroupV1",
	"fail-swap-on":                                 "failSwapOn",
	"feature-gates":                                "featureGates",
	"file-check-frequency":                         "fileCheckFrequency",
	"hairpin-mode":                                 "hairpinMode",
	"healthz-bind-address":                         "healthzBindAddress",
	"healthz-port":                                 "healthzPort",
	"http-check-frequency":                         "httpCheckFrequency",
	"image-gc-high-threshold":                      "imageGCHighThresholdPercent",
	"image-gc-low-threshold":                       "imageGCLowThresholdPercent",
	"image-service-endpoint":                       "imageServiceEndpoint",
	"kernel-memcg-notification":                    "kernelMemcgNotification",
	"kube-api-burst":                               "kubeAPIBurst",
	"kube-api-content-type":                        "contentType",
	"kube-api-qps":                                 "kubeAPIQPS",
	"kube-reserved":                                "kubeReserved",
	"kube-reserved-cgroup":                         "kubeReservedCgroup",
	"kubelet-cgroups":                              "kubeletCgroups",
	"local-storage-capacity-isolation":             "localStorageCapacityIsolation",
	"logging-format":                               "logging.format",
	"make-iptables-util-chains":                    "makeIPTablesUtilChains",
	"manifest-url":                                 "staticPodURL",
	"max-open-files":                               "maxOpenFiles",
	"max-pods":                                     "maxPods",
	"memory-manager-policy":                        "memoryManagerPolicy",
	"minimum-image-ttl-duration":                   "imageMinimumGCAge",
	"node-status-max-images":                       "nodeStatusMaxImages",
	"node-status-update-frequency":                 "nodeStatusUpdateFrequency",
	"oom-score-adj":                                "oomScoreAdj",
	"pod-cidr":                                     "podCIDR",
	"pod-manifest-path":                            "staticPodPath",
	"pod-max-pids":                                 "podPidsLimit",
	"pods-per-core":                                "podsPerCore",
	"port":                                         "port",
	"protect-kernel-defaults":                      "protectKernelDefaults",
	"provider-id":                                  "providerID",
	"qos-reserved":                                 "qosReserved",
	"read-only-port":                               "readOnlyPort",
	"register-node":                                "registerNode",
	"registry-burst":                               "registryBurst",
	"registry-qps":                                 "registryPullQPS",
	"reserved-cpus":                                "reservedSystemCPUs",
	"resolv-conf":                                  "resolvConf",
	"rotate-certificates":                          "rotateCertificates",
	"rotate-server-certificates":                   "serverTLSBootstrap",
	"runonce":                                      "runOnce",
	"runtime-request-timeout":                      "runtimeRequestTimeout",
	"seccomp-default":                              "seccompDefault",
	"serialize-image-pulls":                        "serializeImagePulls",
	"streaming-connection-idle-timeout":            "streamingConnectionIdleTimeout",
	"sync-frequency":                               "syncFrequency",
	"system-cgroups":                               "systemCgroups",
	"system-reserved":                              "systemReserved",
	"system-reserved-cgroup":                       "systemReservedCgroup",
	"tls-cert-file":                                "tlsCertFile",
	"tls-cipher-suites":                            "tlsCipherSuites",
	"tls-min-version":                              "tlsMinVersion",
	"tls-private-key-file":                         "tlsPrivateKeyFile",
	"topology-manager-policy":                      "topologyManagerPolicy",
	"topology-manager-policy-options":              "topologyManagerPolicyOptions",
	"topology-manager-scope":                       "topologyManagerScope",
	"v":                                            "logging.verbosity",
	"volume-plugin-dir":                            "volumePluginDir",
	"volume-stats-agg-period":                      "volumeStatsAggPeriod",
}

// otherFlags are the rest of kubelet's flags on Linux and Windows, by their type.
var otherFlags = map[*schema.Type][]string{
	schema.For[bool](): {
		"enable-load-reader", "exit-on-lock-contention", "experimental-allocatable-ignore-eviction",
		"log-cadvisor-usage", "log-json-split-stream", "log-text-split-stream", "storage-driver-secure",
		"windows-service",
	},
	schema.For[int32](): {
		"application-metrics-count-limit", "maximum-dead-containers", "maximum-dead-containers-per-container",
	},
	{Kind: schema.Duration}: {
		"global-housekeeping-interval", "housekeeping-interval", "log-flush-frequency",
		"minimum-container-ttl-duration", "storage-driver-buffer-duration",
	},
	schema.For[string](): {
		"boot-id-file", "bootstrap-kubeconfig", "cert-dir", "cloud-provider", "config", "config-dir",
		"container-hints", "containerd", "containerd-namespace", "event-storage-age-limit",
		"event-storage-event-limit", "experimental-mounter-path", "hostname-override",
		"image-credential-provider-bin-dir", "image-credential-provider-config", "kubeconfig", "lock-file",
		"log-json-info-buffer-size", "log-text-info-buffer-size", "machine-id-file", "manifest-url-header",
		"node-ip", labelsFlag, taintsFlag, "reserved-memory", "root-dir", "runtime-cgroups",
		"storage-driver-db", "storage-driver-host", "storage-driver-password", "storage-driver-table",
		"storage-driver-user", "vmodule", "windows-priorityclass",
	},
}

// removedFlags are those that old guides still show, by the first version without them.
var removedFlags = map[Minor][]string{
	15: {"allow-privileged"},
	24: {
		"cni-bin-dir", "cni-cache-dir", "cni-conf-dir", "docker-endpoint", "dynamic-config-dir",
		"image-pull-progress-deadline", "network-plugin", "network-plugin-mtu", "non-masquerade-cidr",
	},
	26: {"alsologtostderr", "log-dir", "log-file", "log-file-max-size", "logtostderr", "stderrthreshold"},
	27: {"container-runtime", "master-service-namespace"},
	31: {"iptables-drop-bit", "iptables-masquerade-bit", "keep-terminated-pod-volumes"},
	34: {"cloud-config", "register-schedulable"},
	35: {"pod-infra-container-image"},
}

var removedSwitches = []string{"allow-privileged", "alsologtostderr", "keep-terminated-pod-volumes", "logtostderr", "register-schedulable"}

const (
	labelsFlag = "node-labels"
	taintsFlag = "register-with-taints"

	// The tables hold every flag of these versions.
	oldestListed, newestListed Minor = 24, 35
	// Without a version, a flag removed before this one is taken to be gone.
	oldestAssumed Minor = 28
	// inTreeAWSRemoved is the first version without --cloud-provider=aws.
	inTreeAWSRemoved Minor = 27
)

// flagSpec describes one flag.
type flagSpec struct {
	name string
	typ  *schema.Type
	// field is the dotted path of the config field that the flag sets, if any.
	field     string
	removedIn Minor
}

var flagsByName, flagsByField = indexFlags()

func indexFlags() (byName, byField map[string]*flagSpec) {
	byName, byField = map[string]*flagSpec{}, map[string]*flagSpec{}
	for name, field := range configFlags {
		byName[name] = &flagSpec{name: name, typ: Schema.At(field), field: field}
		byField[field] = byName[name]
	}
	for typ, names := range otherFlags {
		for _, name := range names {
			byName[name] = &flagSpec{name: name, typ: typ}
		}
	}
	for version, names := range removedFlags {
		for _, name := range names {
			byName[name] = &flagSpec{name: name, typ: schema.For[string](), removedIn: version}
			if slices.Contains(removedSwitches, name) {
				byName[name].typ = schema.For[bool]()
			}
		}
	}
	return byName, byField
}

// refusesEmpty reports whether "" is a bad value. In the config file it means
// unset, but a flag's gets no default.
func (s *flagSpec) refusesEmpty() bool {
	return s.typ.Kind == schema.String && fieldRules[s.field] != nil && s.field != "reservedSystemCPUs"
}

// pairSeparator stands between a key and its value in a map flag.
func (s *flagSpec) pairSeparator() string {
	if s.field == "evictionHard" || s.field == "evictionSoft" {
		return "<"
	}
	return "="
}
