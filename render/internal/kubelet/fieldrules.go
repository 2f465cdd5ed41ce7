package kubelet

import (
	"math"
	"slices"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// fieldRules judge fields one at a time. Kubelet takes 0 and "" for unset in
// most fields, so those pass unless the field can tell them apart.
var fieldRules = map[string]rule{
	"address":                     optional(ipAddress),
	"allowedUnsafeSysctls":        each(namespacedSysctl),
	"healthzBindAddress":          optional(ipAddress),
	"memoryThrottlingFactor":      fraction,
	"runOnce":                     never,
	"cgroupDriver":                oneOf("cgroupfs", "systemd"),
	"clusterDNS":                  each(ipAddress),
	"containerLogMaxFiles":        between(2, math.MaxInt32),
	"containerLogMaxSize":         optional(quantity),
	"containerLogMaxWorkers":      between(1, math.MaxInt32),
	"containerLogMonitorInterval": atLeast(3 * time.Second),
	"cpuManagerPolicy":            oneOf("none", "static"),
	"enforceNodeAllocatable": each(oneOf("pods", "none", "system-reserved", "kube-reserved",
		"system-reserved-compressible", "kube-reserved-compressible")),
	"eventBurst":                      notNegative,
	"eventRecordQPS":                  notNegative,
	"hairpinMode":                     oneOf("promiscuous-bridge", "hairpin-veth", "none"),
	"healthzPort":                     between(0, math.MaxUint16),
	"imageGCHighThresholdPercent":     between(0, 100),
	"imageGCLowThresholdPercent":      between(0, 100),
	"imageMaximumGCAge":               atLeast(0),
	"imageMinimumGCAge":               atLeast(0),
	"kubeAPIBurst":                    notNegative,
	"kubeAPIQPS":                      notNegative,
	"maxOpenFiles":                    between(0, math.MaxInt64),
	"maxParallelImagePulls":           between(1, math.MaxInt32),
	"maxPods":                         notNegative,
	"memoryManagerPolicy":             oneOf("None", "Static"),
	"nodeLeaseDurationSeconds":        notNegative,
	"nodeStatusMaxImages":             between(-1, math.MaxInt32),
	"oomScoreAdj":                     between(-1000, 1000),
	"podsPerCore":                     notNegative,
	"port":                            between(0, math.MaxUint16),
	"readOnlyPort":                    between(0, math.MaxUint16),
	"registryBurst":                   notNegative,
	"registryPullQPS":                 notNegative,
	"reservedSystemCPUs":              cpuSet,
	"shutdownGracePeriod":             zeroOrASecond,
	"shutdownGracePeriodCriticalPods": zeroOrASecond,
	"tlsCipherSuites":                 each(cipherSuite),
	"tlsMinVersion":                   oneOf("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"),
	"topologyManagerPolicy":           oneOf("none", "best-effort", "restricted", "single-numa-node"),
	"topologyManagerScope":            oneOf("container", "pod"),
}

// entryRule judges the entries of a map field.
type entryRule struct {
	// keys are the only ones allowed.
	keys  []string
	value rule
}

var (
	signals = []string{
		"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
		"containerfs.available", "containerfs.inodesFree", "pid.available", "allocatableMemory.available",
	}
	resources = []string{"cpu", "memory", "ephemeral-storage", "pid"}

	entryRules = map[string]entryRule{
		"evictionHard":            {signals, threshold},
		"evictionSoft":            {signals, threshold},
		"evictionSoftGracePeriod": {signals, atLeast(0)},
		"evictionMinimumReclaim":  {signals, reclaim},
		"kubeReserved":            {resources, quantity},
		"systemReserved":          {resources, quantity},
	}
)

// nestedRules judge single fields below the top level.
var nestedRules = map[string]struct {
	field string
	rule  rule
}{
	"authorization":  {"mode", oneOf("AlwaysAllow", "Webhook")},
	"logging":        {"format", oneOf("text", "json")},
	"userNamespaces": {"idsPerPod", wholeIDRanges},
	"memorySwap":     {"swapBehavior", oneOf("NoSwap", "LimitedSwap")},
}

// fieldsSince gives the first version of each field added after 1.26. An older
// kubelet ignores the field without a word.
var fieldsSince = map[string]Minor{
	"containerRuntimeEndpoint": 27, "enableSystemLogQuery": 27, "imageServiceEndpoint": 27, "maxParallelImagePulls": 27,
	"imageMaximumGCAge":      29,
	"containerLogMaxWorkers": 30, "containerLogMonitorInterval": 30, "podLogsDir": 30,
	"failCgroupV1":     31,
	"crashLoopBackOff": 32, "singleProcessOOMKill": 32,
	"imagePullCredentialsVerificationPolicy": 33, "mergeDefaultEvictionSettings": 33,
	"preloadedImagesVerificationAllowlist": 33, "userNamespaces": 33,
	"memoryReservationPolicy": 36, "tlsCurvePreferences": 36,
	"defaultPodSysctls": 37,
}

// checkField applies the rules of one top-level field.
func (s *Settings) checkField(field string, value any) {
	if rule := fieldRules[field]; rule != nil {
		s.enforce(rule, value, field)
	} else if rule, ok := entryRules[field]; ok {
		entries, _ := value.(tree.Map)
		for key, entry := range entries {
			if !slices.Contains(rule.keys, key) {
				s.report.Errorf(s.At(field, key), node.CodeInvalid, "kubelet refuses %q here; use %s", key, report.OneOf(rule.keys...))
			}
			s.enforce(rule.value, entry, field, key)
		}
	} else if nested, ok := nestedRules[field]; ok {
		s.enforce(nested.rule, tree.Get(s.Effective, field, nested.field), field, nested.field)
	}
	if since := fieldsSince[field]; s.platform.Version.Below(since) && !s.setByFlag(field) {
		s.report.Errorf(s.At(field), node.CodeVersion,
			"kubelet has this field from 1.%d on; remove it, or raise kubernetesVersion", int(since))
	}
}

func (s *Settings) setByFlag(field string) bool {
	spec := flagsByField[field]
	return spec != nil && s.HasFlag(spec.name)
}

func (s *Settings) enforce(check rule, value any, path ...string) {
	if value == nil {
		return
	}
	if fault := check(value); fault != "" {
		s.report.Errorf(s.At(slices.Clone(path)...), node.CodeInvalid, "%s", fault)
	}
}
