package profiles

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/node"
)

// Apply returns the request laid over the profiles. Neither is changed, and
// resolving the result's references changes neither.
func Apply(profiles []*Profile, request *node.Options) *node.Options {
	merged := &node.Options{CustomUserData: request.CustomUserData}
	for _, profile := range profiles {
		layOver(merged, &profile.options)
		if data := profile.options.CustomUserData; !data.IsZero() {
			merged.ProfileUserData = append(merged.ProfileUserData, node.ProfileUserData{Profile: profile.Name, Data: data})
		}
	}
	layOver(merged, request)
	return merged
}

func layOver(base, over *node.Options) {
	replace(&base.ClusterName, over.ClusterName)
	replace(&base.ClusterEndpoint, over.ClusterEndpoint)
	replace(&base.CABundle, over.CABundle)
	replace(&base.ClusterCIDR, over.ClusterCIDR)
	replace(&base.KubernetesVersion, over.KubernetesVersion)
	replace(&base.ContainerRuntime, over.ContainerRuntime)
	replace(&base.AWSENILimitedPodDensity, over.AWSENILimitedPodDensity)
	replace(&base.InstanceStorePolicy, over.InstanceStorePolicy)
	replace(&base.BootstrapToken, over.BootstrapToken)
	replace(&base.Proxy.HTTPProxy, over.Proxy.HTTPProxy)
	replace(&base.Proxy.HTTPSProxy, over.Proxy.HTTPSProxy)
	replace(&base.Bottlerocket.Version, over.Bottlerocket.Version)

	base.Labels = byKey(base.Labels, over.Labels)
	base.KubeletConfig = tree.Merge(base.KubeletConfig, over.KubeletConfig, nil)
	base.KubeletFlags = mergeFlags(base.KubeletFlags, over.KubeletFlags)
	base.Taints = byID(base.Taints, over.Taints, func(t node.Taint) node.Taint { return node.Taint{Key: t.Key, Effect: t.Effect} })
	base.Files = byID(base.Files, over.Files, func(f node.File) string { return f.Path })
	base.Registries = byID(base.Registries, over.Registries, func(r node.Registry) string { return r.Name })

	base.TrustedCAs = slices.Concat(over.TrustedCAs, base.TrustedCAs)
	base.Proxy.NoProxy = slices.Concat(base.Proxy.NoProxy, over.Proxy.NoProxy)
	base.PreBootstrap = slices.Concat(base.PreBootstrap, over.PreBootstrap)
	base.PostBootstrap = slices.Concat(base.PostBootstrap, over.PostBootstrap)

	layIgnitionOver(&base.Ignition, &over.Ignition)
}

func layIgnitionOver(base, over *node.Ignition) {
	replace(&base.Variant, over.Variant)
	replace(&base.SpecVersion, over.SpecVersion)
	replace(&base.Kubelet, over.Kubelet) // whole: one's URL and checksum don't suit another's version
	replace(&base.ReportProgress, over.ReportProgress)
	replace(&base.Manifests.Kubeconfig, over.Manifests.Kubeconfig)
	base.Units = byID(base.Units, over.Units, func(u node.Unit) string { return u.Name })
	base.StaticPods = byKey(base.StaticPods, over.StaticPods)
	base.Manifests.Items = byKey(base.Manifests.Items, over.Manifests.Items)
}

func replace[T comparable](base *T, over T) { *base = cmp.Or(over, *base) }

func byKey[V any](base, over map[string]V) map[string]V {
	switch {
	case len(over) == 0:
		return base
	case len(base) == 0:
		return over
	}
	merged := make(map[string]V, len(base)+len(over))
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

// byID returns a new list in which over's items replace base's of the same id.
// They come first, so that a finding's index is the index in the request.
func byID[T any, ID comparable](base, over []T, id func(T) ID) []T {
	merged := slices.Clone(over)
	if len(base) == 0 {
		return merged
	}
	replaced := make(map[ID]bool, len(over))
	for _, item := range over {
		replaced[id(item)] = true
	}
	for _, item := range base {
		if !replaced[id(item)] {
			merged = append(merged, item)
		}
	}
	return merged
}

// mergeFlags drops an earlier flag with one plain value when a later one has
// its name. Flags that hold pairs, such as --node-labels, add up.
func mergeFlags(base, over []string) []string {
	if len(base) == 0 {
		return over
	}
	named := map[string]bool{}
	for _, flag := range over {
		name, _, _ := strings.Cut(flag, "=")
		named[name] = true
	}
	kept := slices.DeleteFunc(slices.Clone(base), func(flag string) bool {
		name, value, hasValue := strings.Cut(flag, "=")
		return hasValue && named[name] && name != "--register-with-taints" && !strings.ContainsAny(value, "=< ")
	})
	return append(kept, over...)
}
