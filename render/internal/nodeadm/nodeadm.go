// Package nodeadm renders userdata for Amazon Linux 2023: MIME multipart with a NodeConfig.
package nodeadm

import (
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family is the nodeadm family.
var Family = &family.Family{
	Name:        "nodeadm",
	Aliases:     []string{"al2023"},
	ContentType: cloudinit.ContentType,
	Supports: family.Joining(family.Supports{
		family.ClusterCIDR:         {Note: "required"},
		family.InstanceStorePolicy: family.Only(node.RAID0, node.RAID10, node.Mount),
		family.KubeletFlags:        {}, family.Files: {}, family.FetchOnNode: {},
		family.PreBootstrap: {}, family.PostBootstrap: {},
	}),
	Instead:     map[family.Option]report.Known{family.BootstrapToken: "its nodes join with their IAM role, so remove it"},
	Traps:       dialect.Traps,
	Render:      render,
	Placeholder: cloudinit.Placeholder,
	Compress:    family.Gzip,
}

// What nodeadm sets, as far as the checks depend on it. It sets the shutdown
// periods from gracefulShutdown on.
var (
	olderDefaults = tree.Map{
		"cgroupRoot":           "/",
		"kubeReserved":         tree.Map{"cpu": "60m"},
		"kubeReservedCgroup":   "/runtime",
		"systemReservedCgroup": "/system",
	}
	defaults = tree.Merge(olderDefaults, tree.Map{"shutdownGracePeriod": "150s", "shutdownGracePeriodCriticalPods": "30s"}, nil)
)

const gracefulShutdown kubelet.Minor = 34

func render(job *family.Job) *family.Draft {
	var parts []cloudinit.Part
	var configs []*nodeConfig
	var contributions []*family.Contribution
	for _, custom := range family.ParseCustom(job, parseCustom) {
		parts, configs = append(parts, custom.parts...), append(configs, custom.configs...)
	}
	for _, config := range configs {
		contributions = append(contributions, &config.Contribution)
	}
	platform := &kubelet.Platform{Version: job.Version, Defaults: defaults, FlagBytes: quote.SystemdWord}
	if job.Version.Below(gracefulShutdown) {
		platform.Defaults = olderDefaults
	}
	job.Resolve(platform, contributions)
	if tree.As[string](job.Kubelet.Effective, "reservedSystemCPUs") != "" {
		// Kubelet refuses reserved CPUs beside nodeadm's reserved cgroups.
		job.Kubelet.Default("kubeReservedCgroup", "")
		job.Kubelet.Default("systemReservedCgroup", "")
	}
	job.Kubelet.Check()
	checkCluster(job, configs)
	h := host.Check(job, host.Linux)
	instance := instanceSpec(job, h, configs)
	setup, lastScript := planSetup(job, h)
	if job.Failed() {
		return nil
	}
	// Ours is last, because nodeadm lets the last NodeConfig win.
	ours := cloudinit.NewPart(cloudinit.TypeNodeConfig, writeNodeConfig(job.Kubelet, job.Cluster, instance)+family.Gap)
	head, tail := cloudinit.WriteAround(append(setup.Parts(job, parts, lastScript), ours))
	return &family.Draft{Head: head, Tail: tail, Fill: flagsWriter(job.Kubelet)}
}

// flagsWriter adds spec.kubelet.flags, which sorts last, to the end of the NodeConfig.
func flagsWriter(settings *kubelet.Settings) func([]byte, kubelet.Registration) []byte {
	otherFlags, keys := settings.OtherFlags(), "    flags:\n"
	if len(settings.Config) == 0 {
		keys = "  kubelet:\n" + keys
	}
	return func(out []byte, registration kubelet.Registration) []byte {
		flags := registration.CommandLine(otherFlags)
		if flags == "" {
			return out
		}
		out = append(out, keys...)
		for flag := range strings.SplitSeq(flags, " ") {
			out = append(append(append(out, "      - "...), quote.YAML(flag)...), '\n')
		}
		return out
	}
}

func checkCluster(job *family.Job, configs []*nodeConfig) {
	if job.Options.ClusterCIDR == "" && !slices.ContainsFunc(configs, func(c *nodeConfig) bool { return c.CIDR.Value != "" }) {
		job.Errorf(report.Field("clusterCIDR"), node.CodeRequired,
			"nodeadm needs the cluster's service range, such as 10.100.0.0/16, even when clusterDNS is set")
	}
	hasID := slices.ContainsFunc(configs, func(c *nodeConfig) bool { return tree.As[string](c.spec, "cluster", "id") != "" })
	for _, config := range slices.Backward(configs) {
		if outpost, given := tree.Get(config.spec, "cluster", "enableOutpost").(bool); given {
			if outpost && !hasID {
				job.Errorf(config.at.Child("cluster.enableOutpost"), node.CodeRequired, "nodeadm needs spec.cluster.id on an Outpost; add it")
			}
			return
		}
	}
}

// instanceSpec returns spec.instance, and warns of what it replaces in custom data.
func instanceSpec(job *family.Job, h *host.Host, configs []*nodeConfig) tree.Map {
	instance := tree.Map{}
	if policy := string(job.Options.InstanceStorePolicy); policy != "" {
		instance["localStorage"] = tree.Map{"strategy": policy}
		for _, config := range configs {
			job.Prefer("instanceStorePolicy", policy, config.setting("instance", "localStorage", "strategy"))
		}
	}
	if h.Proxy == nil {
		return instance
	}
	// nodeadm calls EC2 before cloud-init runs, and only this reaches that call.
	environment := tree.Map{}
	for _, v := range h.Proxy.Variables() {
		environment[v.Name] = v.Value
	}
	instance["environment"] = tree.Map{"default": environment}
	for _, config := range configs {
		for service, variables := range tree.As[tree.Map](config.spec, "instance", "environment") {
			named, _ := variables.(tree.Map)
			for name, value := range named {
				if ours := environment[strings.ToUpper(name)]; ours != nil && ours != value {
					job.Overrides(report.Field("proxy"), config.at.Child("instance.environment").Key(service).Key(name))
				}
			}
		}
	}
	return instance
}

func writeNodeConfig(settings *kubelet.Settings, cluster family.Cluster, instance tree.Map) string {
	spec := tree.Map{"cluster": tree.Map{
		"name":                 cluster.Name,
		"apiServerEndpoint":    cluster.Endpoint,
		"certificateAuthority": cluster.CA.Base64,
		"cidr":                 cluster.CIDR.String(),
	}}
	if len(settings.Config) > 0 {
		spec["kubelet"] = tree.Map{"config": settings.Config}
	}
	if len(instance) > 0 {
		spec["instance"] = instance
	}
	out := make([]byte, 0, len(cluster.CA.Base64)+1536)
	return string(quote.AppendYAML(out, tree.Map{"apiVersion": apiVersion, "kind": kind, "spec": spec}))
}
