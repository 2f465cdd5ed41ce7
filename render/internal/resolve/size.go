package resolve

import (
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/report"
)

// deriveSize sets the defaults that follow from the options about pod density.
// computesMaxPods says that the custom data has its own rule for maxPods.
func deriveSize(_ *report.Report, n *model.Node, computesMaxPods bool) {
	const kubeletsMaxPods = int64(110)
	if limited := n.KubeletOptions.AWSENILimitedPodDensity; limited != nil && !*limited && !computesMaxPods {
		n.Kubelet.Default("maxPods", kubeletsMaxPods, "awsENILimitedPodDensity")
	}
}
