package differential

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	v1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
)

// TestComparisonCanFail plays a renderer that loses or changes one option, for
// each option in turn. A reader that is blind to an option fails here.
func TestComparisonCanFail(t *testing.T) {
	faults := map[string]func(*options){
		"ClusterName":         func(o *options) { o.ClusterName += "x" },
		"ClusterEndpoint":     func(o *options) { o.ClusterEndpoint += "/x" },
		"CABundle":            func(o *options) { o.CABundle = generate(eks, -1).CABundle },
		"ClusterCIDR":         func(o *options) { o.ClusterCIDR = strings.Replace(o.ClusterCIDR, "10.", "172.", 1) },
		"Labels":              func(o *options) { o.Labels = nil },
		"Taints":              func(o *options) { o.Taints = o.Taints[:len(o.Taints)/2] },
		"InstanceStorePolicy": func(o *options) { o.InstanceStorePolicy = nil },
		"CustomUserData":      func(o *options) { o.CustomUserData = strings.Replace(o.CustomUserData, "echo ", "echo x", 1) },
	}
	for field := range reflect.TypeFor[v1.KubeletConfiguration]().Fields() {
		faults[field.Name] = func(o *options) { reflect.ValueOf(&o.KubeletConfig).Elem().FieldByIndex(field.Index).SetZero() }
	}
	// A soft threshold without its grace period is refused, which would show nothing of the comparison.
	faults["EvictionSoftGracePeriod"] = func(o *options) {
		for signal, period := range o.KubeletConfig.EvictionSoftGracePeriod {
			period.Duration *= 2
			o.KubeletConfig.EvictionSoftGracePeriod[signal] = period
		}
	}
	notGenerated := []string{bottlerocket + "PodsPerCore", windows + "InstanceStorePolicy"}

	for _, family := range families {
		for name, fault := range faults {
			if !slices.Contains(notGenerated, family+name) && !isCaught(t, family, fault) {
				t.Errorf("%s: a fault in %s goes unnoticed", family, name)
			}
		}
	}
}

func isCaught(t *testing.T, family string, fault func(*options)) bool {
	t.Helper()
	for index := range 200 {
		o, faulty := generate(family, index), generate(family, index)
		fault(&faulty.options)
		theirs, theirErr := outcome(t, renderTheirs, family, &o.options)
		ours, ourErr := outcome(t, renderOurs, family, &faulty.options)
		if theirErr != nil || ourErr != nil {
			continue
		}
		if want, _ := expected(o, theirs); len(diff(want, ours)) == 0 {
			continue
		}
		// It counts only if the same set passes without the fault.
		if _, err := compare(t, o); err == nil {
			return true
		}
	}
	return false
}
