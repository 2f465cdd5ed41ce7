// Package family is what the families share: the table of options, the checks
// of the cluster's fields, and the reading of custom data.
package family

import (
	"maps"
	"slices"

	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family renders userdata for one kind of node image.
type Family struct {
	Name        string
	Aliases     []string
	ContentType string
	// Supports holds the options that take effect. Any other is refused.
	Supports Supports
	// Instead tells users what to do about an option that is refused.
	Instead map[Option]report.Known
	// Ignores makes an option outside Supports a warning instead of an error.
	Ignores bool

	// Traps are looked for in users' scripts that run before bootstrap.
	Traps []Trap

	// Render gets options without labels and taints. It may return nil once the
	// job has failed. The draft is shared, and must not hold on to the job.
	Render func(*Job) *Draft
	// Placeholder returns custom data that shows the text and does nothing else.
	Placeholder func(text string) string
	// Compress returns smaller userdata with the same effect. It is nil if the
	// node can read none.
	Compress func(job *Job, userdata []byte) []byte
	// Point returns userdata that makes the node fetch the rest from a URL. It
	// is nil if the node can't.
	Point func(job *Job, url string) []byte
}

// Option is the name of a request field whose support differs by family.
type Option string

// Supports maps options to what a family does with them.
type Supports map[Option]Support

// Support describes an option that takes effect.
type Support struct {
	// Values, unless empty, are the only ones accepted.
	Values []string
	Note   string
}

// The options.
const (
	ClusterName         Option = "clusterName"
	ClusterEndpoint     Option = "clusterEndpoint"
	CABundle            Option = "caBundle"
	ClusterCIDR         Option = "clusterCIDR"
	KubernetesVersion   Option = "kubernetesVersion"
	Labels              Option = "labels"
	Taints              Option = "taints"
	ContainerRuntime    Option = "containerRuntime"
	KubeletConfig       Option = "kubeletConfig"
	KubeletFlags        Option = "kubeletFlags"
	PodDensity          Option = "awsENILimitedPodDensity"
	InstanceStorePolicy Option = "instanceStorePolicy"
	BootstrapToken      Option = "bootstrapToken"
	CustomUserData      Option = "customUserData"
	Proxy               Option = "proxy"
	TrustedCAs          Option = "trustedCAs"
	Registries          Option = "registries"
	Files               Option = "files"
	FetchOnNode         Option = "files[].content.secretRef.fetchOn"
	PreBootstrap        Option = "preBootstrap"
	PostBootstrap       Option = "postBootstrap"
)

// OptionUse tells whether a request uses an option.
type OptionUse struct {
	Option Option
	// used returns "" for an unused option. For one with a fixed set of values,
	// it returns the value.
	used func(*node.Options) string
}

// Options lists every option, in the order of the manual.
var Options = []OptionUse{
	{ClusterName, func(o *node.Options) string { return o.ClusterName }},
	{ClusterEndpoint, func(o *node.Options) string { return o.ClusterEndpoint }},
	{CABundle, func(o *node.Options) string { return when(!o.CABundle.IsZero()) }},
	{ClusterCIDR, func(o *node.Options) string { return o.ClusterCIDR }},
	{KubernetesVersion, func(o *node.Options) string { return o.KubernetesVersion }},
	{Labels, func(o *node.Options) string { return when(len(o.Labels) > 0) }},
	{Taints, func(o *node.Options) string { return when(len(o.Taints) > 0) }},
	{ContainerRuntime, func(o *node.Options) string { return string(o.ContainerRuntime) }},
	{KubeletConfig, func(o *node.Options) string { return when(len(o.KubeletConfig) > 0) }},
	{KubeletFlags, func(o *node.Options) string { return when(len(o.KubeletFlags) > 0) }},
	{PodDensity, func(o *node.Options) string { return when(o.AWSENILimitedPodDensity != nil) }},
	{InstanceStorePolicy, func(o *node.Options) string { return string(o.InstanceStorePolicy) }},
	{BootstrapToken, func(o *node.Options) string { return when(!o.BootstrapToken.IsZero()) }},
	{CustomUserData, func(o *node.Options) string { return when(!o.CustomUserData.IsZero()) }},
	{Proxy, func(o *node.Options) string {
		return when(o.Proxy.HTTPProxy != "" || o.Proxy.HTTPSProxy != "" || len(o.Proxy.NoProxy) > 0)
	}},
	{TrustedCAs, func(o *node.Options) string { return when(len(o.TrustedCAs) > 0) }},
	{Registries, func(o *node.Options) string { return when(len(o.Registries) > 0) }},
	{Files, func(o *node.Options) string { return when(len(o.Files) > 0) }},
	{FetchOnNode, func(*node.Options) string { return "" }}, // checked for each file
	{PreBootstrap, func(o *node.Options) string { return when(len(o.PreBootstrap) > 0) }},
	{PostBootstrap, func(o *node.Options) string { return when(len(o.PostBootstrap) > 0) }},
}

func when(used bool) string {
	if used {
		return "used"
	}
	return ""
}

// Joining returns the options that every family which joins a cluster has,
// with more added or described.
func Joining(more Supports) Supports {
	supports := Supports{
		ClusterName: {}, ClusterEndpoint: {}, CABundle: {}, ClusterCIDR: {}, KubernetesVersion: {},
		Labels: {}, Taints: {}, KubeletConfig: {}, PodDensity: {}, CustomUserData: {},
		ContainerRuntime: Only(node.Containerd), Proxy: {}, TrustedCAs: {}, Registries: {},
	}
	maps.Copy(supports, more)
	return supports
}

// Only supports an option with these values.
func Only[T ~string](values ...T) Support {
	var support Support
	for _, value := range values {
		support.Values = append(support.Values, string(value))
	}
	return support
}

// checkSupport enforces the family's table.
func (j *Job) checkSupport() {
	for _, use := range Options {
		if value := use.used(j.Options); value != "" {
			j.CheckSupport(use.Option, value, report.Field(string(use.Option)))
		}
	}
}

// CheckSupport reports an option, or a value of it, that the family lacks.
func (j *Job) CheckSupport(option Option, value string, at report.Place) {
	support, supported := j.Family.Supports[option]
	switch {
	case !supported && j.Family.Ignores:
		j.Warnf(at, node.CodeIgnored, "the %s family can't apply this option; remove it", j.Family.Name)
	case !supported:
		instead := j.Family.Instead[option]
		if instead == "" {
			instead = "remove it"
		}
		j.Errorf(at, node.CodeUnsupported, "the %s family doesn't support this option; %s", j.Family.Name, instead)
	case len(support.Values) > 0 && !slices.Contains(support.Values, value):
		j.Errorf(at, node.CodeUnsupported, "the %s family doesn't support %q; use %s", j.Family.Name, value, report.OneOf(support.Values...))
	}
}

// Uses reports whether the request uses the option.
func (j *Job) Uses(option Option) bool {
	return slices.ContainsFunc(Options, func(use OptionUse) bool { return use.Option == option && use.used(j.Options) != "" })
}
