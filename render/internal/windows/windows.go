// Package windows renders one PowerShell block that calls Start-EKSBootstrap.ps1.
package windows

import (
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family is the windows family.
var Family = &family.Family{
	Name:        "windows",
	Aliases:     []string{"windows2019", "windows2022", "windows2025"},
	ContentType: "text/plain; charset=utf-8",
	Supports: family.Joining(family.Supports{
		family.ClusterCIDR:   {Note: "IPv4"},
		family.KubeletConfig: {Note: "fields that have a flag"},
		family.KubeletFlags:  {}, family.Files: {}, family.FetchOnNode: {},
		family.PreBootstrap: {}, family.PostBootstrap: {},
	}),
	Instead:     map[family.Option]report.Known{family.BootstrapToken: "its nodes join with their IAM role, so remove it"},
	Traps:       traps,
	Render:      render,
	Placeholder: func(text string) string { return "# " + text + "\n" },
}

// flagBytes leaves out PowerShell's and cmd's punctuation. The bootstrap script
// is not published, so nothing says that it treats the flags as text.
var flagBytes = quote.PrintableExcept(" '\"`$;&|(){}^>")

// containerdDefault is the first version whose image runs containerd unasked.
const containerdDefault kubelet.Minor = 24

// script is what templates/windows/userdata.ps1.tmpl is filled from.
type script struct {
	// Setup is nil when there is nothing to set up.
	Setup *setup
	// Custom is quoted already.
	Custom []string
	// Arguments marks the place of the bootstrap script's arguments.
	Arguments string
	Pre, Post []string
	// Outside holds the tags that go after the block.
	Outside string
}

var scriptTemplate = family.NewTemplate[*script]("windows/userdata.ps1.tmpl", "windows/setup.ps1.tmpl")

func render(job *family.Job) *family.Draft {
	customs := family.ParseCustom(job, parseCustom)
	job.Resolve(&kubelet.Platform{Version: job.Version, FlagBytes: flagBytes, RefuseUnknown: true}, nil)
	job.Kubelet.Check()
	checkNetwork(job)
	job.Kubelet.MoveToFlags(func(field string) bool { return field != "clusterDNS" }, func(path []string) {
		if kubelet.Knows(strings.Join(path, ".")) { // an unknown one has been reported
			job.Errorf(job.Kubelet.At(path...), node.CodeUnsupported, "the windows family passes kubelet settings as flags, and this field has none; remove it")
		}
	})
	if tree.As[bool](job.Kubelet.Effective, "cgroupsPerQOS") || len(tree.Strings(job.Kubelet.Effective["enforceNodeAllocatable"])) > 0 {
		job.Warnf(report.Field("kubeletConfig"), node.CodeIgnored, "Windows has no cgroups, so kubelet ignores cgroupsPerQOS and enforceNodeAllocatable; remove them")
	}
	h := host.Check(job, host.Windows)
	s := &script{Arguments: family.Gap, Setup: planSetup(job, h), Pre: h.Pre, Post: h.Post, Outside: outsideTags(job, customs)}
	if job.Failed() {
		return nil
	}
	for _, custom := range customs {
		s.Custom = append(s.Custom, custom.scripts...)
	}
	before, after, _ := strings.Cut(scriptTemplate.Fill(s), family.Gap)
	const usualArguments = 512
	head := append(make([]byte, 0, len(before)+len(job.Cluster.CA.Base64)+usualArguments), before...)
	otherFlags := job.Kubelet.OtherFlags()
	return &family.Draft{Head: appendArguments(head, job), Tail: []byte(after), Fill: func(out []byte, registration kubelet.Registration) []byte {
		if flags := registration.CommandLine(otherFlags); flags != "" {
			return appendParameter(out, "-KubeletExtraArgs", flags)
		}
		return out
	}}
}

func checkNetwork(job *family.Job) {
	cluster := job.Cluster
	const message = "the windows family doesn't support IPv6; use an IPv4 cluster"
	switch dns := job.Kubelet.DNS(); {
	case cluster.IPv6 && cluster.CIDR.IsValid():
		job.Errorf(report.Field("clusterCIDR"), node.CodeUnsupported, message)
	case len(dns) > 0 && strings.Contains(dns[0], ":"):
		job.Errorf(job.Kubelet.At("clusterDNS"), node.CodeUnsupported, message)
	case len(dns) > 1:
		job.Warnf(job.Kubelet.At("clusterDNS"), node.CodeIgnored, "the windows family takes one DNS address, and uses the first; remove the others")
	}
}

func appendArguments(args []byte, job *family.Job) []byte {
	cluster := job.Cluster
	parameter := func(name, value string) { args = appendParameter(args, name, value) }
	parameter("-EKSClusterName", cluster.Name)
	parameter("-APIServerEndpoint", cluster.Endpoint)
	parameter("-Base64ClusterCA", cluster.CA.Base64)
	if cluster.CIDR.IsValid() {
		parameter("-ServiceCIDR", cluster.CIDR.String())
	}
	if dns := job.Kubelet.DNS(); len(dns) > 0 {
		parameter("-DNSClusterIP", dns[0])
	}
	if job.Options.ContainerRuntime == node.Containerd && job.Version.Below(containerdDefault) {
		parameter("-ContainerRuntime", string(node.Containerd))
	}
	return args
}

func appendParameter(out []byte, name, value string) []byte {
	return quote.AppendPowerShell(append(append(append(out, ' '), name...), ' '), value)
}
