// Package eks renders userdata for Amazon Linux 2: MIME multipart whose last
// script calls /etc/eks/bootstrap.sh.
package eks

import (
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family is the eks family.
var Family = &family.Family{
	Name:        "eks",
	Aliases:     []string{"al2"},
	ContentType: cloudinit.ContentType,
	Supports: family.Joining(family.Supports{
		family.ContainerRuntime:    family.Only(node.Containerd, node.Dockerd),
		family.InstanceStorePolicy: family.Only(node.RAID0, node.RAID10, node.Mount),
		family.KubeletFlags:        {}, family.Files: {}, family.FetchOnNode: {},
		family.PreBootstrap: {}, family.PostBootstrap: {},
	}),
	Instead:     map[family.Option]report.Known{family.BootstrapToken: "its nodes join with their IAM role, so remove it"},
	Traps:       dialect.Traps,
	Render:      render,
	Placeholder: cloudinit.Placeholder,
	Compress:    family.Gzip,
	Point:       point,
}

const (
	// dockerRemoved is the first version whose image has only containerd.
	dockerRemoved kubelet.Minor = 24
	lastImage     kubelet.Minor = 32
)

// script is what templates/eks/bootstrap.sh.tmpl is filled from.
type script struct {
	*cloudinit.Setup
	// ConfigPatch is JSON to merge into kubelet's config file.
	ConfigPatch string
	// Arguments are quoted already.
	Arguments string
}

var scriptTemplate = family.NewTemplate[*script]("eks/bootstrap.sh.tmpl", cloudinit.Helpers)

var rewrittenFiles = map[string]string{
	"/etc/containerd/config.toml":         "the path /etc/eks/containerd/containerd-config.toml",
	"/etc/kubernetes/pki/ca.crt":          "caBundle",
	"/etc/systemd/system/kubelet.service": "a drop-in in kubelet.service.d",
}

func render(job *family.Job) *family.Draft {
	var custom []cloudinit.Part
	for _, parts := range family.ParseCustom(job, parseCustom) {
		custom = append(custom, *parts...)
	}
	job.Resolve(&kubelet.Platform{Version: job.Version, Defaults: imageDefaults, FlagBytes: quote.SystemdWord}, nil)
	patch := splitConfig(job)
	job.Kubelet.Check()
	h := host.Check(job, host.Linux)
	checkRuntime(job, h)
	setup := cloudinit.NewSetup(job, h, rewrittenFiles)
	if job.Failed() {
		return nil
	}
	last := scriptTemplate.Fill(&script{setup, patch, arguments(job) + family.Gap})
	head, tail := cloudinit.WriteAround(setup.Parts(job, custom, last))
	otherFlags := quote.SystemdPercent(job.Kubelet.OtherFlags())
	return &family.Draft{Head: head, Tail: tail, Fill: func(out []byte, registration kubelet.Registration) []byte {
		if flags := registration.CommandLine(otherFlags); flags != "" {
			return appendOption(out, "--kubelet-extra-args", flags)
		}
		return out
	}}
}

func checkRuntime(job *family.Job, h *host.Host) {
	if job.Version > lastImage {
		job.Warnf(report.Field("kubernetesVersion"), node.CodeVersion,
			"AWS has no Amazon Linux 2 image after 1.%d; unless yours has its own bootstrap.sh, use the nodeadm family", int(lastImage))
	}
	if job.Options.ContainerRuntime != node.Dockerd {
		return
	}
	at := report.Field("containerRuntime")
	const message = "bootstrap.sh refuses dockerd from Kubernetes 1.24 on; use containerd, or set an older kubernetesVersion"
	if job.Version == 0 {
		job.Warnf(at, node.CodeVersion, message)
	} else if job.Version >= dockerRemoved {
		job.Errorf(at, node.CodeVersion, message)
	}
	for _, registry := range h.Registries {
		if len(registry.Mirrors) > 0 {
			job.Errorf(registry.At.Child("mirrors"), node.CodeUnsupported, "the eks family sets mirrors only for containerd; use that runtime")
		}
	}
}

// arguments returns those of bootstrap.sh, an option a line. It takes the first
// word that it doesn't know for the cluster's name, so that goes first.
func arguments(job *family.Job) string {
	cluster := job.Cluster
	args := append(make([]byte, 0, len(cluster.CA.Base64)+512), quote.Shell(cluster.Name)...)
	option := func(name, value string) { args = appendOption(args, name, value) }
	option("--apiserver-endpoint", cluster.Endpoint)
	option("--b64-cluster-ca", cluster.CA.Base64)
	if cluster.IPv6 {
		option("--ip-family", "ipv6")
		if cluster.CIDR.IsValid() {
			option("--service-ipv6-cidr", cluster.CIDR.String())
		}
	}
	// The IPv4 range serves only to derive this, and its option is in few images.
	if dns := job.Kubelet.DNS(); len(dns) > 0 {
		option("--dns-cluster-ip", dns[0])
	}
	if job.Kubelet.Effective["maxPods"] != nil {
		option("--use-max-pods", "false")
	}
	if runtime := job.Options.ContainerRuntime; runtime != "" && job.Version < dockerRemoved {
		option("--container-runtime", string(runtime))
	}
	if policy := job.Options.InstanceStorePolicy; policy != "" {
		option("--local-disks", strings.ToLower(string(policy)))
	}
	return string(args)
}

func appendOption(out []byte, name, value string) []byte {
	return quote.AppendShell(append(append(append(out, " \\\n  "...), name...), ' '), value)
}

func point(job *family.Job, url string) []byte {
	for _, option := range []family.Option{family.Proxy, family.TrustedCAs} {
		if job.Uses(option) {
			job.Warnf(report.Field(string(option)), node.CodeLimitation,
				"cloud-init fetches the pointer before any script runs, so this can't help that fetch; the image itself must reach and trust the server")
		}
	}
	// Fetched once and kept: a plain include would fail at a reboot after it expires.
	return cloudinit.Write([]cloudinit.Part{cloudinit.NewPart("text/x-include-once-url", "#include-once\n"+url+"\n")})
}
