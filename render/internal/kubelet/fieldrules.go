package kubelet

import (
	"crypto/tls"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/internal/tree"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/schema"
	"github.com/userdataserver/userdata-server/render/node"
)

// A rule returns what is wrong with a value of the right type, or "". Its words
// never include the value, which may come from a secret.
type rule func(value any) report.Known

// fieldRules judge fields one at a time. Kubelet takes 0 and "" for unset in
// most fields, so those pass unless the field can tell them apart.
var fieldRules = map[string]rule{
	"address":                     ipAddress,
	"cgroupDriver":                oneOf("cgroupfs", "systemd"),
	"clusterDNS":                  each(ipAddress),
	"containerLogMaxFiles":        between(2, math.MaxInt32),
	"containerLogMaxSize":         quantity,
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
	"authorization": {"mode", oneOf("AlwaysAllow", "Webhook")},
	"logging":       {"format", oneOf("text", "json")},
	"memorySwap":    {"swapBehavior", oneOf("NoSwap", "LimitedSwap")},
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
		s.report.Errorf(s.At(slices.Clone(path)...), node.CodeInvalid, "kubelet refuses this: it %s", fault)
	}
}

var notNegative = between(0, math.MaxInt32)

func between(low, high int64) rule {
	fault := report.Known("must be at least " + strconv.FormatInt(low, 10))
	if high < math.MaxInt32 {
		fault += report.Known(" and at most " + strconv.FormatInt(high, 10))
	}
	return func(value any) report.Known {
		if number, _ := value.(int64); number < low || number > high {
			return fault
		}
		return ""
	}
}

// textRule makes a rule from a test of a string.
func textRule(fault report.Known, valid func(text string) bool) rule {
	return func(value any) report.Known {
		if text, _ := value.(string); !valid(text) {
			return fault
		}
		return ""
	}
}

func oneOf(choices ...string) rule {
	return textRule("must be "+report.OneOf(choices...), func(text string) bool {
		return text == "" || slices.Contains(choices, text)
	})
}

func each(check rule) rule {
	return func(value any) report.Known {
		items, _ := value.([]any)
		for _, item := range items {
			if fault := check(item); fault != "" {
				return "has an item that " + fault
			}
		}
		return ""
	}
}

func atLeast(least time.Duration) rule {
	return textRule(report.Known("must be a duration with a unit, of at least "+least.String()), func(text string) bool {
		duration, err := time.ParseDuration(text)
		return err == nil && duration >= least
	})
}

var (
	zeroOrASecond = textRule("must be 0s, or at least 1s", func(text string) bool {
		duration, _ := time.ParseDuration(text)
		return duration == 0 || duration >= time.Second
	})
	ipAddress = textRule("must be an IP address", func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && address.Zone() == ""
	})
	quantity = textRule(`must be a quantity that is not negative, such as "100m" or "1Gi"`, func(text string) bool {
		return sign(text) >= 0
	})
	threshold = textRule(`must be a percentage up to 100%, or a quantity above zero such as "100Mi"`, func(text string) bool {
		if percent, isPercent := percentage(text); isPercent {
			return 0 <= percent && percent <= 100
		}
		return sign(text) > 0
	})
	reclaim = textRule(`must be a percentage above zero, or a quantity such as "100Mi"`, func(text string) bool {
		if percent, isPercent := percentage(text); isPercent {
			return percent > 0
		}
		return sign(text) >= 0
	})
	cpuSet      = textRule(`must be a list of CPUs, such as "0-1,4"`, regexp.MustCompile(`^(\d+(-\d+)?(,\d+(-\d+)?)*)?$`).MatchString)
	cipherSuite = textRule("must be a cipher suite's name in Go, such as TLS_AES_128_GCM_SHA256", func(text string) bool {
		return slices.ContainsFunc(append(tls.CipherSuites(), tls.InsecureCipherSuites()...), func(suite *tls.CipherSuite) bool {
			return suite.Name == text || strings.HasSuffix(text, "POLY1305") && suite.Name == text+"_SHA256"
		})
	})
)

// sign returns a quantity's sign, and -1 for text that is no quantity.
func sign(text string) int {
	if amount, ok := schema.ParseQuantity(text); ok {
		return amount.Sign()
	}
	return -1
}

// percentage returns NaN, which fails every comparison, for a malformed one.
func percentage(text string) (percent float64, isPercent bool) {
	number, isPercent := strings.CutSuffix(text, "%")
	if !isPercent {
		return 0, false
	}
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return math.NaN(), true
	}
	return percent, true
}
