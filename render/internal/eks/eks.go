// Package eks renders userdata for Amazon Linux 2: MIME multipart whose last
// script calls /etc/eks/bootstrap.sh.
package eks

import (
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/linux"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/tmpl"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family is the eks family.
type Family struct {
	family.Gzip
	cloudinit.Include
}

var description = &family.Description{
	Name:        "eks",
	Aliases:     []string{"al2"},
	ContentType: cloudinit.ContentType,
	Launchers: map[node.Launcher]*family.Table{node.Self: {
		Options: family.Joining(family.Options{
			"containerRuntime":    family.Only(node.Containerd, node.Dockerd),
			"instanceStorePolicy": family.Only(node.RAID0, node.RAID10, node.Mount),
			"kubeletFlags":        {}, "files": {}, family.FetchFiles: {}, "preBootstrap": {}, "postBootstrap": {},
		}),
		Remedies: map[string]report.Known{"bootstrapToken": "its nodes join with their IAM role, so remove it"},
	}},
	Traps:       dialect.Traps,
	Placeholder: cloudinit.Placeholder,
}

// Describe says what the family takes.
func (Family) Describe() *family.Description { return description }

const (
	// dockerRemoved is the first version whose image has only containerd.
	dockerRemoved kubelet.Minor = 24
	lastImage     kubelet.Minor = 32
)

var distribution = func() *linux.Distribution {
	d := linux.AmazonLinux("Amazon Linux 2")
	d.Rewritten = map[string]report.Known{
		"/etc/containerd/config.toml":         "the path /etc/eks/containerd/containerd-config.toml",
		"/etc/kubernetes/pki/ca.crt":          "caBundle",
		"/etc/systemd/system/kubelet.service": "a drop-in in kubelet.service.d",
	}
	return d
}()

// joinScript is what templates/eks/bootstrap.sh.tmpl is filled from.
type joinScript struct {
	*cloudinit.Setup
	// Join is the commands that configure kubelet and call bootstrap.sh.
	Join string
}

var (
	scriptTemplate = tmpl.New[joinScript]("eks/bootstrap.sh.tmpl", cloudinit.Helpers)
	patchTemplate  = tmpl.New[string]("eks/patch-config.sh.tmpl")
)

// plan is the document's parts. The join script is kept apart, as it has a gap.
type plan struct {
	parts []cloudinit.Part
	join  cloudinit.Part
}

// Plan writes the set-up, the custom data and the steps around the join.
func (Family) Plan(r *report.Report, m *model.Machine) family.Plan {
	checkRuntime(r, m)
	setup := cloudinit.NewSetup(r, m, distribution)
	parts := setup.Parts(r, cloudinit.CustomParts(m), scriptTemplate.Fill(joinScript{setup, family.KubeletGap}))
	return &plan{parts[:len(parts)-1], parts[len(parts)-1]}
}

func (p *plan) Write(r *report.Report, n *model.Node) family.Draft {
	commands := "/etc/eks/bootstrap.sh " + arguments(n) + family.RegistrationGap
	if patch := configPatch(r, n.Kubelet); patch != "" {
		commands = patchTemplate.Fill(patch) + commands
	}
	join := p.join
	join.Body = family.FillKubelet(join.Body, commands)
	otherFlags := quote.SystemdPercent(n.Kubelet.OtherFlags())
	return cloudinit.Draft(p.parts, join, func(out []byte, registration kubelet.Registration) []byte {
		if flags := registration.CommandLine(otherFlags); flags != "" {
			return appendOption(out, "--kubelet-extra-args", flags)
		}
		return out
	})
}

func checkRuntime(r *report.Report, m *model.Machine) {
	if m.Version > lastImage {
		r.Warnf(report.Field("kubernetesVersion"), node.CodeVersion,
			"AWS has no Amazon Linux 2 image after 1.%d; unless yours has its own bootstrap.sh, use the nodeadm family", int(lastImage))
	}
	if m.Options.ContainerRuntime != node.Dockerd {
		return
	}
	at := report.Field("containerRuntime")
	const message = "bootstrap.sh refuses dockerd from Kubernetes 1.24 on; use containerd, or set an older kubernetesVersion"
	if m.Version == 0 {
		r.Warnf(at, node.CodeVersion, message)
	} else if m.Version >= dockerRemoved {
		r.Errorf(at, node.CodeVersion, message)
	}
	for _, registry := range m.Host.Registries {
		if len(registry.Mirrors) > 0 {
			r.Errorf(registry.At.Child("mirrors"), node.CodeUnsupported, "the eks family sets mirrors only for containerd; use that runtime")
		}
	}
}

// arguments returns those of bootstrap.sh, an option a line. It takes the first
// word that it doesn't know for the cluster's name, so that goes first.
func arguments(n *model.Node) string {
	cluster := n.Cluster
	args := append(make([]byte, 0, len(cluster.CA.Base64)+512), quote.Shell(cluster.Name)...)
	option := func(name, value string) { args = appendOption(args, name, value) }
	option("--apiserver-endpoint", cluster.Endpoint)
	option("--b64-cluster-ca", cluster.CA.Base64)
	if n.IPv6 {
		option("--ip-family", "ipv6")
		if cluster.CIDR.IsValid() {
			option("--service-ipv6-cidr", cluster.CIDR.String())
		}
	}
	// The IPv4 range serves only to derive this, and its option is in few images.
	if dns := n.Kubelet.DNS(); len(dns) > 0 {
		option("--dns-cluster-ip", dns[0])
	}
	if n.Kubelet.Effective["maxPods"] != nil {
		option("--use-max-pods", "false")
	}
	if runtime := n.Options.ContainerRuntime; runtime != "" && n.Version < dockerRemoved {
		option("--container-runtime", string(runtime))
	}
	if policy := n.Options.InstanceStorePolicy; policy != "" {
		option("--local-disks", strings.ToLower(string(policy)))
	}
	return string(args)
}

func appendOption(out []byte, name, value string) []byte {
	return quote.AppendShell(append(append(append(out, " \\\n  "...), name...), ' '), value)
}
