// Package bottlerocket renders Bottlerocket's TOML settings.
package bottlerocket

import (
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/tomldoc"
	"github.com/userdataserver/userdata-server/render/node"
)

const noShell = "Bottlerocket has no shell, so use settings.bootstrap-containers in customUserData"

// Family is the bottlerocket family.
var Family = &family.Family{
	Name:        "bottlerocket",
	ContentType: "application/toml",
	Supports: family.Joining(family.Supports{
		family.KubeletConfig:       {Note: "fields that have a setting"},
		family.InstanceStorePolicy: family.Only(node.RAID0),
		family.BootstrapToken:      {},
		family.Proxy:               {Note: "no httpProxy"},
	}),
	Instead: map[family.Option]report.Known{
		family.KubeletFlags: "use kubeletConfig, or settings.kubernetes in customUserData",
		family.Files:        noShell, family.PreBootstrap: noShell, family.PostBootstrap: noShell,
	},
	Render:      render,
	Placeholder: func(text string) string { return `settings.motd = "` + text + `"` },
	Compress:    family.Gzip,
}

// release is N in Bottlerocket's version 1.N. It is 0 when not given.
type release int

// lacks reports whether the release is known to be older than since.
func (r release) lacks(since release) bool { return r != 0 && r < since }

var (
	osDefaults = tree.Map{"kubeReserved": tree.Map{"cpu": "60m"}}
	anyFlag    = quote.PrintableExcept("") // the table of options refuses them all
)

func render(job *family.Job) *family.Draft {
	os := parseRelease(job)
	customs := family.ParseCustom(job, parseCustom)
	contributions := make([]*family.Contribution, len(customs))
	var settings tree.Map
	for i, custom := range customs {
		contributions[i], settings = &custom.Contribution, unite(settings, custom.settings, nil)
		custom.checkRelease(job, os)
	}
	job.Resolve(&kubelet.Platform{Version: job.Version, Defaults: osDefaults, FlagBytes: anyFlag, RefuseUnknown: true}, contributions)
	job.Kubelet.Check()

	// Resolve has reported the clashes in these.
	settings = tree.Merge(settings, tree.Map{"kubernetes": kubernetesSettings(job, os)}, nil)
	for _, option := range hostSettings(job, host.Check(job, host.Linux), os) {
		settings = unite(settings, option.settings, func(path []string) {
			job.Overrides(report.Field(string(option.name)), placeOf(customs, path))
		})
	}
	checkAuthentication(job, settings, customs)
	if job.Failed() {
		return nil
	}
	userdata, err := tomldoc.Marshal(tree.Map{"settings": settings})
	if err != nil {
		job.Errorf(report.Field("customUserData"), node.CodeInvalid, "holds a value that TOML can't; remove it")
	}
	return &family.Draft{Head: userdata, Fill: appendRegistration}
}

func parseRelease(job *family.Job) release {
	version := job.Options.Bottlerocket.Version
	if version == "" {
		return 0
	}
	minor, ok := family.ParseMinor(version)
	if !ok {
		job.Errorf(report.Field("bottlerocket.version"), node.CodeInvalid, "%q must be a release such as 1.46.0", version)
	}
	return release(minor)
}

func refuseRelease(r *report.Report, at report.Place, since release) {
	r.Errorf(at, node.CodeVersion,
		"Bottlerocket has this from 1.%d on, and an older release rejects all the userdata; remove it, or raise bottlerocket.version", int(since))
}

func kubernetesSettings(job *family.Job, os release) tree.Map {
	cluster := job.Cluster
	settings := make(tree.Map, 16)
	settings["cluster-name"] = cluster.Name
	settings["api-server"] = cluster.Endpoint
	settings["cluster-certificate"] = cluster.CA.Base64
	addKubeletSettings(job, settings, os)
	return settings
}

// appendRegistration adds the tables of labels and taints to the end of the document.
func appendRegistration(out []byte, registration kubelet.Registration) []byte {
	if len(registration.Labels) > 0 {
		out = append(out, "\n[settings.kubernetes.node-labels]\n"...)
	}
	for _, label := range registration.Labels {
		out = append(quote.AppendTOMLLabel(out, label.Key, true), " = "...)
		out = append(quote.AppendTOMLLabel(out, label.Value, false), '\n')
	}
	taints := registration.Taints
	if len(taints) > 0 {
		out = append(out, "\n[settings.kubernetes.node-taints]\n"...)
	}
	// The taints of one key are side by side, and share a list.
	for i, taint := range taints {
		if i == 0 || taints[i-1].Key != taint.Key {
			out = append(quote.AppendTOMLLabel(out, taint.Key, true), " = ["...)
		}
		out = quote.AppendTOMLLabel(out, taint.Value+":"+string(taint.Effect), false) // the colon stays when the value is empty
		if i+1 < len(taints) && taints[i+1].Key == taint.Key {
			out = append(out, ", "...)
		} else {
			out = append(out, "]\n"...)
		}
	}
	return out
}

func checkAuthentication(job *family.Job, settings tree.Map, customs []*customData) {
	usesTLS := tree.Get(settings, "kubernetes", "authentication-mode") == "tls"
	if usesTLS && tree.Get(settings, "kubernetes", "bootstrap-token") == nil && tree.Get(settings, "kubernetes", "standalone-mode") != true {
		job.Errorf(placeOf(customs, []string{"kubernetes", "authentication-mode"}), node.CodeRequired, "tls needs a token; set bootstrapToken")
	}
}
