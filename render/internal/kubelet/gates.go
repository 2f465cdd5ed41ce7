package kubelet

import (
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/suggest"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// gates.txt lists, in order, the feature gates of one version: those in
// `kubelet --help` and in kube-apiserver's kubernetes_feature_enabled metric.
var (
	//go:embed gates.txt
	gateList   string
	knownGates = strings.Fields(gateList)
)

const gatesVersion Minor = 34

// gatedFields are settings that kubelet refuses while a gate is off.
var gatedFields = []struct {
	field, gate string
	// onByDefault is as of gatesVersion.
	onByDefault bool
	needsGate   func(value any) bool
}{
	{"cpuCFSQuotaPeriod", "CustomCPUCFSQuotaPeriod", false, func(value any) bool {
		text, _ := value.(string)
		period, _ := time.ParseDuration(text)
		return period != 100*time.Millisecond
	}},
	{"crashLoopBackOff", "KubeletCrashLoopBackOffMax", false, func(value any) bool {
		fields, _ := value.(tree.Map)
		return len(fields) > 0
	}},
	{"enableSystemLogQuery", "NodeLogQuery", false, func(value any) bool { return value == true }},
	{"serverTLSBootstrap", "RotateKubeletServerCertificate", true, func(value any) bool { return value == true }},
}

// checkGatedFields warns where a later or unknown version may have the gate on.
func (s *Settings) checkGatedFields() {
	for _, gated := range gatedFields {
		value := s.Effective[gated.field]
		if value == nil || !gated.needsGate(value) {
			continue
		}
		on, given := tree.Get(s.Effective, "featureGates", gated.gate).(bool)
		if on || !given && gated.onByDefault {
			continue
		}
		record := s.report.Warnf
		if given || s.platform.Version.Below(gatesVersion+1) {
			record = s.report.Errorf
		}
		record(s.At(gated.field), node.CodeConflict,
			"kubelet refuses this while the feature gate %s is off; turn it on in featureGates, unless your version has it on", report.Known(gated.gate))
	}
}

// checkGates reports unknown gates, which are fatal to kubelet. Gates come and
// go with every version, so it is an error only for the version that we list.
func (s *Settings) checkGates() {
	for gate := range tree.As[tree.Map](s.Effective, "featureGates") {
		if _, known := slices.BinarySearch(knownGates, gate); known {
			continue
		}
		if s.report.Full() {
			return
		}
		record := s.report.Warnf
		if s.platform.Version == gatesVersion {
			record = s.report.Errorf
		}
		record(s.At("featureGates", gate), node.CodeUnknownField,
			"kubelet refuses to start with a feature gate that its version lacks, and 1.%d has no %s%s",
			int(gatesVersion), gate, suggest.Hint(gate, slices.Values(knownGates)))
	}
}
