// Package windows renders one PowerShell block that calls Start-EKSBootstrap.ps1.
package windows

import (
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/tmpl"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family is the windows family.
type Family struct{}

var description = &family.Description{
	Name:        "windows",
	Aliases:     []string{"windows2019", "windows2022", "windows2025"},
	ContentType: "text/plain; charset=utf-8",
	OS:          host.Windows,
	Launchers: map[node.Launcher]*family.Table{node.Self: {
		Options: family.Joining(family.Options{
			"clusterCIDR":   {Note: "IPv4"},
			"kubeletConfig": {Note: "fields that have a flag"},
			"kubeletFlags":  {}, "files": {}, family.FetchFiles: {}, "preBootstrap": {}, "postBootstrap": {},
		}),
		Remedies: map[string]report.Known{"bootstrapToken": "its nodes join with their IAM role, so remove it"},
	}},
	Traps:       traps,
	Placeholder: func(text string) string { return "# " + text + "\n" },
}

// Describe says what the family takes.
func (Family) Describe() *family.Description { return description }

// flagBytes leaves out PowerShell's and cmd's punctuation. The bootstrap script
// is not published, so nothing says that it treats the flags as text.
var flagBytes = quote.PrintableExcept(" '\"`$;&|(){}^>")

// containerdDefault is the first version whose image runs containerd unasked.
const containerdDefault kubelet.Minor = 24

// block is what templates/windows/userdata.ps1.tmpl is filled from.
type block struct {
	// Setup is nil when there is nothing to set up.
	Setup *setup
	// Custom is quoted already.
	Custom []string
	// Arguments marks the place of the bootstrap script's arguments.
	Arguments string
	Pre, Post []host.Step
	// Outside holds the tags that go after the block.
	Outside string
}

var blockTemplate = tmpl.New[*block]("windows/userdata.ps1.tmpl", "windows/setup.ps1.tmpl")

// Image says how kubelet gets its settings on Windows.
func (Family) Image(_ *report.Report, m *model.Machine) *kubelet.Platform {
	return &kubelet.Platform{Version: m.Version, FlagBytes: flagBytes, RefuseUnknown: true}
}

// plan is the whole block, with a gap for the bootstrap script's arguments.
type plan string

// Plan writes the set-up, the custom data and the steps around the join.
func (Family) Plan(r *report.Report, m *model.Machine) family.Plan {
	customs := model.CustomOf[*customData](m)
	b := &block{Arguments: family.KubeletGap, Setup: planSetup(r, m.Host), Pre: m.Host.Pre, Post: m.Host.Post, Outside: outsideTags(r, customs)}
	for _, custom := range customs {
		b.Custom = append(b.Custom, custom.scripts...)
	}
	return plan(blockTemplate.Fill(b))
}

func (p plan) Write(r *report.Report, n *model.Node) family.Draft {
	checkNetwork(r, n)
	n.Kubelet.MoveToFlags(func(field string) bool { return field != "clusterDNS" }, func(path []string) {
		if kubelet.Knows(strings.Join(path, ".")) { // an unknown one has been reported
			r.Errorf(n.Kubelet.At(path...), node.CodeUnsupported, "the windows family passes kubelet settings as flags, and this field has none; remove it")
		}
	})
	if tree.As[bool](n.Kubelet.Effective, "cgroupsPerQOS") || len(tree.Strings(n.Kubelet.Effective["enforceNodeAllocatable"])) > 0 {
		r.Warnf(report.Field("kubeletConfig"), node.CodeIgnored, "Windows has no cgroups, so kubelet ignores cgroupsPerQOS and enforceNodeAllocatable; remove them")
	}
	otherFlags := n.Kubelet.OtherFlags()
	return family.NewDraft(family.FillKubelet(string(p), arguments(n)+family.RegistrationGap), func(out []byte, registration kubelet.Registration) []byte {
		if flags := registration.CommandLine(otherFlags); flags != "" {
			return appendParameter(out, "-KubeletExtraArgs", flags)
		}
		return out
	})
}

func checkNetwork(r *report.Report, n *model.Node) {
	const message = "the windows family doesn't support IPv6; use an IPv4 cluster"
	switch dns := n.Kubelet.DNS(); {
	case n.Cluster.CIDR.Addr().Is6():
		r.Errorf(report.Field("clusterCIDR"), node.CodeUnsupported, message)
	case len(dns) > 0 && strings.Contains(dns[0], ":"):
		r.Errorf(n.Kubelet.At("clusterDNS"), node.CodeUnsupported, message)
	case len(dns) > 1:
		r.Warnf(n.Kubelet.At("clusterDNS"), node.CodeIgnored, "the windows family takes one DNS address, and uses the first; remove the others")
	}
}

func arguments(n *model.Node) string {
	const usualSize = 512
	cluster := n.Cluster
	args := make([]byte, 0, len(cluster.CA.Base64)+usualSize)
	parameter := func(name, value string) { args = appendParameter(args, name, value) }
	parameter("-EKSClusterName", cluster.Name)
	parameter("-APIServerEndpoint", cluster.Endpoint)
	parameter("-Base64ClusterCA", cluster.CA.Base64)
	if cluster.CIDR.IsValid() {
		parameter("-ServiceCIDR", cluster.CIDR.String())
	}
	if dns := n.Kubelet.DNS(); len(dns) > 0 {
		parameter("-DNSClusterIP", dns[0])
	}
	if n.Options.ContainerRuntime == node.Containerd && n.Version.Below(containerdDefault) {
		parameter("-ContainerRuntime", string(node.Containerd))
	}
	return string(args)
}

func appendParameter(out []byte, name, value string) []byte {
	return quote.AppendPowerShell(append(append(append(out, ' '), name...), ' '), value)
}
