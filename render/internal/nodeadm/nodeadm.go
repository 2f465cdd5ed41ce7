// Package nodeadm renders userdata for Amazon Linux 2023: MIME multipart with a NodeConfig.
package nodeadm

import (
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family is the nodeadm family.
type Family struct{ family.Gzip }

var description = &family.Description{
	Name:        "nodeadm",
	Aliases:     []string{"al2023"},
	ContentType: cloudinit.ContentType,
	Launchers: map[node.Launcher]*family.Table{node.Self: {
		Options: family.Joining(family.Options{
			"clusterCIDR":         {Note: "required"},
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

// Image says what nodeadm sets for kubelet.
func (Family) Image(_ *report.Report, m *model.Machine) *kubelet.Platform {
	platform := &kubelet.Platform{Version: m.Version, Defaults: defaults, FlagBytes: quote.SystemdWord, Adjust: clearReservedCgroups}
	if m.Version.Below(gracefulShutdown) {
		platform.Defaults = olderDefaults
	}
	return platform
}

// clearReservedCgroups blanks nodeadm's where kubelet would refuse them beside reserved CPUs.
func clearReservedCgroups(settings *kubelet.Settings) {
	if tree.As[string](settings.Effective, "reservedSystemCPUs") != "" {
		settings.Default("kubeReservedCgroup", "", "kubeletConfig.reservedSystemCPUs")
		settings.Default("systemReservedCgroup", "", "kubeletConfig.reservedSystemCPUs")
	}
}

// plan is every part but our NodeConfig, and that one's spec.instance.
type plan struct {
	parts    []cloudinit.Part
	instance tree.Map
}

// Plan writes the set-up, the custom data and the steps around the join.
func (Family) Plan(r *report.Report, m *model.Machine) family.Plan {
	var parts []cloudinit.Part
	var configs []*nodeConfig
	for _, custom := range model.CustomOf[*customData](m) {
		parts, configs = append(parts, custom.parts...), append(configs, custom.configs...)
	}
	checkCluster(r, m, configs)
	setup, lastScript := planSetup(r, m)
	return &plan{setup.Parts(r, parts, lastScript), instanceSpec(r, m, configs)}
}

func (p *plan) Write(_ *report.Report, n *model.Node) family.Draft {
	// Ours is last, because nodeadm lets the last NodeConfig win.
	ours := cloudinit.NewPart(cloudinit.TypeNodeConfig, writeNodeConfig(n.Kubelet, n.Cluster, p.instance)+family.RegistrationGap)
	return cloudinit.Draft(p.parts, ours, flagsWriter(n.Kubelet))
}

// flagsWriter adds spec.kubelet.flags, which sorts last, to the end of the NodeConfig.
func flagsWriter(settings *kubelet.Settings) family.Register {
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

func checkCluster(r *report.Report, m *model.Machine, configs []*nodeConfig) {
	if m.Options.ClusterCIDR == "" && !slices.ContainsFunc(configs, func(c *nodeConfig) bool { return c.CIDR.Value != "" }) {
		r.Errorf(report.Field("clusterCIDR"), node.CodeRequired,
			"nodeadm needs the cluster's service range, such as 10.100.0.0/16, even when clusterDNS is set")
	}
	hasID := slices.ContainsFunc(configs, func(c *nodeConfig) bool { return tree.As[string](c.spec, "cluster", "id") != "" })
	for _, config := range slices.Backward(configs) {
		if outpost, given := tree.Get(config.spec, "cluster", "enableOutpost").(bool); given {
			if outpost && !hasID {
				r.Errorf(config.at.Child("cluster.enableOutpost"), node.CodeRequired, "nodeadm needs spec.cluster.id on an Outpost; add it")
			}
			return
		}
	}
}

// instanceSpec returns spec.instance, and warns of what it replaces in custom data.
func instanceSpec(r *report.Report, m *model.Machine, configs []*nodeConfig) tree.Map {
	instance := tree.Map{}
	if policy := string(m.Options.InstanceStorePolicy); policy != "" {
		instance["localStorage"] = tree.Map{"strategy": policy}
		for _, config := range configs {
			model.Prefer(r, "instanceStorePolicy", policy, config.setting("instance", "localStorage", "strategy"))
		}
	}
	if m.Host.Proxy == nil {
		return instance
	}
	// nodeadm calls EC2 before cloud-init runs, and only this reaches that call.
	environment := tree.Map{}
	for _, v := range m.Host.Proxy.Variables() {
		environment[v.Name] = v.Value
	}
	instance["environment"] = tree.Map{"default": environment}
	for _, config := range configs {
		for service, variables := range tree.As[tree.Map](config.spec, "instance", "environment") {
			named, _ := variables.(tree.Map)
			for name, value := range named {
				if ours := environment[strings.ToUpper(name)]; ours != nil && ours != value {
					r.Overrides(report.Field("proxy"), config.at.Child("instance.environment").Key(service).Key(name))
				}
			}
		}
	}
	return instance
}

func writeNodeConfig(settings *kubelet.Settings, cluster model.Cluster, instance tree.Map) string {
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
