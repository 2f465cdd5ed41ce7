package kubelet

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/suggest"
	"github.com/userdataserver/userdata-server/internal/tree"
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

// checkGates reports unknown gates, which are fatal to kubelet. Gates come and
// go with every version, so it is an error only for the version that we list.
func (s *Settings) checkGates() {
	for gate := range tree.As[tree.Map](s.Effective, "featureGates") {
		if _, known := slices.BinarySearch(knownGates, gate); known {
			continue
		}
		if max(len(s.report.Errors), len(s.report.Warnings)) >= report.MaxFindings {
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
