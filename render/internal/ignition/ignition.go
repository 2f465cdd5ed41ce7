// Package ignition renders a whole Kubernetes worker for Flatcar and Fedora CoreOS.
//
// Butane takes milliseconds, so it translates only the node's layout: which files
// and units there are. That is merged with the custom data and remembered as a
// skeleton, whose slots each request fills with its own files' contents.
package ignition

import (
	"cmp"
	"slices"

	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family is the ignition family.
var Family = &family.Family{
	Name:        "ignition",
	ContentType: "application/vnd.coreos.ignition+json",
	Supports: family.Joining(family.Supports{
		family.ContainerRuntime: family.Only(node.Containerd, node.CRIO),
		family.PodDensity:       {Note: "false"},
		family.KubeletFlags:     {}, family.BootstrapToken: {}, family.Files: {},
		family.PreBootstrap: {}, family.PostBootstrap: {},
	}),
	Instead: map[family.Option]report.Known{
		family.InstanceStorePolicy: "describe the disks under storage in Butane custom data",
		family.FetchOnNode:         "these images have no AWS CLI, so let the server fetch it",
	},
	Render: render,
	Placeholder: func(text string) string {
		return `{"ignition": {"version": "3.3.0"}, "storage": {"files": [{"path": "/etc/motd", "append": [{"source": "data:,` + text + `"}]}]}}`
	},
	Traps:    traps,
	Compress: compress,
	Point:    point,
}

// distribution is what differs between the variants.
type distribution struct {
	// butaneVersion translates to the oldest spec that we write.
	butaneVersion string
	binDir        string
	// anchor is the path of a trusted CA, by its number.
	anchor, updateTrust, caBundle string
}

var distributions = map[node.Variant]*distribution{
	node.Flatcar: {
		butaneVersion: "1.0.0", binDir: "/opt/bin",
		anchor: "/etc/ssl/certs/userdata-%d.pem", updateTrust: "update-ca-certificates", caBundle: "/etc/ssl/certs/ca-certificates.crt",
	},
	node.FedoraCoreOS: {
		butaneVersion: "1.4.0", binDir: "/usr/local/bin",
		anchor: "/etc/pki/ca-trust/source/anchors/userdata-%d.crt", updateTrust: "update-ca-trust", caBundle: "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
	},
}

// builder gathers one node's layout and the contents of its files.
type builder struct {
	*family.Job
	layout
	os *distribution
	// kubectlURL is where kubectl lies beside the installed kubelet, unless the
	// node hasKubectl with it.
	kubectlURL string
	hasKubectl bool
	// generated are our own files.
	generated []host.File
	// contents fill the layout's slots.
	contents []string
	// argumentsSlot is that of the file with the labels and taints, or else noSlot.
	argumentsSlot int
}

func render(job *family.Job) *family.Draft {
	customs := family.ParseCustom(job, parseCustom)
	b := &builder{Job: job, argumentsSlot: noSlot}
	b.Spec = specVersion(job)
	for _, custom := range customs {
		custom.checkSpec(job, b.Spec)
	}
	b.Variant = chooseVariant(job, customs)
	b.os = distributions[b.Variant]

	b.addKubelet()
	h := host.Check(job, host.Linux)
	b.addHost(h, customs)
	b.addBootstrapNode()
	b.addFiles(h)
	if job.Failed() {
		return nil
	}
	skeleton := skeletonFor(job, &b.layout, customs)
	if job.Add(&skeleton.findings); job.Failed() {
		return nil
	}
	head, tail, hasGap := skeleton.fill(b.contents, b.argumentsSlot, job.DryRun)
	if !hasGap { // the user has replaced that file
		return &family.Draft{Head: head}
	}
	return &family.Draft{Head: head, Tail: tail, Fill: b.argumentsWriter()}
}

const defaultSpec = "3.4.0"

func specVersion(job *family.Job) string {
	version := cmp.Or(job.Options.Ignition.SpecVersion, defaultSpec)
	if !slices.Contains(specVersions, version) {
		job.Errorf(report.Field("ignition.specVersion"), node.CodeInvalid, "%q must be %s", version, report.OneOf(specVersions...))
		return defaultSpec
	}
	return version
}

func chooseVariant(job *family.Job, customs []*customData) node.Variant {
	var custom family.Setting
	for _, c := range customs {
		if c.variant.Value != "" {
			custom = c.variant
		}
	}
	chosen := job.Prefer("ignition.variant", string(job.Options.Ignition.Variant), custom)
	variant := cmp.Or(node.Variant(chosen.Value), node.Flatcar)
	if distributions[variant] == nil {
		job.Errorf(chosen.At, node.CodeInvalid, "%q must be flatcar or fcos", chosen.Value)
		return node.Flatcar
	}
	return variant
}

func (b *builder) generate(path string, mode host.Mode, content string) {
	b.generated = append(b.generated, host.File{Path: path, Mode: mode, Content: content})
}

const noSlot = -1

// slot returns the number of a new slot that holds content.
func (b *builder) slot(content string) int {
	b.contents = append(b.contents, content)
	b.Slots++
	return b.Slots - 1
}
