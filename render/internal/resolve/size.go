package resolve

import (
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/sizing"
)

// deriveSize sets the defaults that follow from the options about pod density.
// computesMaxPods says that the custom data has its own rule for maxPods.
func deriveSize(r *report.Report, n *model.Node, computesMaxPods bool) {
	sizing.Apply(r, n.Kubelet, sizing.Node{Options: n.KubeletOptions, IPv6: n.Cluster.CIDR.Addr().Is6(), ComputesMaxPods: computesMaxPods})
}
