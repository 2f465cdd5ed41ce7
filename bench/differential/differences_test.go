package differential

import (
	"maps"
	"slices"
	"strings"
)

// difference is a deliberate one that generated options run into. It excuses
// nothing: it turns Karpenter's settings into exactly those that ours must be.
type difference struct {
	name     string
	families []string
	apply    func(o *optionSet, s settings)
}

var differences = []difference{
	{"derived-dns", []string{eks, bottlerocket, windows}, func(o *optionSet, s settings) {
		if o.ClusterCIDR != "" && s[dnsPath] == "" {
			s.setDNS(tenthAddress(o.ClusterCIDR))
		}
	}},
	{"service-range", []string{eks, windows}, func(o *optionSet, s settings) {
		switch {
		case o.family == windows && o.ClusterCIDR != "":
			s["cluster/cidr"] = o.ClusterCIDR
		case strings.Contains(o.ClusterCIDR, ":"):
			s["cluster/cidr"], s["cluster/ipFamily"] = o.ClusterCIDR, "ipv6"
		}
	}},
	{"every-dns-address", []string{eks, bottlerocket}, func(o *optionSet, s settings) {
		if addresses := o.KubeletConfig.ClusterDNS; len(addresses) > 1 {
			s.setDNS(addresses...)
		}
	}},
	{"bootstrap-last", []string{eks}, func(_ *optionSet, s settings) {
		custom := slices.DeleteFunc(s.scripts(), func(script string) bool { return script == bootstrapStep })
		for i, script := range append(custom, bootstrapStep) {
			s[scriptPath(i)] = script
		}
	}},
	{"united-taints", []string{nodeadm, bottlerocket}, func(o *optionSet, s settings) {
		if len(o.customTaints) == 0 {
			return
		}
		for _, taint := range slices.Concat(o.customTaints, o.Taints) {
			s[taintPath(taint.Key, string(taint.Effect))] = taint.Value
		}
	}},
	{"united-maps", []string{bottlerocket}, func(o *optionSet, s settings) {
		for path, value := range o.customMapEntries {
			if s[path] == "" {
				s[path] = value
			}
		}
	}},
	{"request-beats-flags", []string{nodeadm}, func(o *optionSet, s settings) {
		if o.customMaxPodsFlag && o.KubeletConfig.MaxPods != nil {
			s.merge("kubelet/maxPods", *o.KubeletConfig.MaxPods)
		}
	}},
	{"kept-settings", []string{bottlerocket}, func(o *optionSet, s settings) {
		maps.Copy(s, o.customNewerKeys)
	}},
}

// expected returns what we must give for Karpenter's settings, and the names of
// the differences that changed them.
func expected(o *optionSet, theirs settings) (want settings, applied []string) {
	want = maps.Clone(theirs)
	for _, d := range differences {
		if before := maps.Clone(want); slices.Contains(d.families, o.family) {
			if d.apply(o, want); !maps.Equal(before, want) {
				applied = append(applied, d.name)
			}
		}
	}
	return want, applied
}
