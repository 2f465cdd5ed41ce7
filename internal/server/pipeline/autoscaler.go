package pipeline

import (
	"fmt"

	"github.com/userdataserver/userdata-server/render/node"
)

const (
	labelTagPrefix = "k8s.io/cluster-autoscaler/node-template/label/"
	taintTagPrefix = "k8s.io/cluster-autoscaler/node-template/taint/"

	// AWS's limits on the tags of an Auto Scaling group. No label or taint is too long for a tag's value.
	maxTags   = 50
	maxTagKey = 128
)

func (o *Output) autoscalerTags() map[string]string {
	tags := make(map[string]string, len(o.Labels)+len(o.Taints))
	for _, label := range o.Labels {
		tags[labelTagPrefix+label.Key] = label.Value
	}
	for i, taint := range o.Taints {
		if !o.repeatsTaintKey(i) {
			tags[taintTagPrefix+taint.Key] = taint.Value + ":" + string(taint.Effect)
		}
	}
	return tags
}

// repeatsTaintKey is false for each key's first taint, which has its strictest effect.
func (o *Output) repeatsTaintKey(i int) bool { return i > 0 && o.Taints[i-1].Key == o.Taints[i].Key }

// checkAutoscalerTags warns of what the tags can't say, and of tags that AWS would refuse.
func (o *Output) checkAutoscalerTags() (warnings []node.Finding) {
	warn := func(field, format string, args ...any) {
		warnings = append(warnings, node.Finding{Code: node.CodeLimitation, Field: field, Message: fmt.Sprintf(format, args...)})
	}
	tags, tooLong := 0, 0
	count := func(prefix, key string) {
		tags++
		if len(prefix)+len(key) > maxTagKey {
			tooLong++
		}
	}
	for _, label := range o.Labels {
		count(labelTagPrefix, label.Key)
	}
	for i, taint := range o.Taints {
		if o.repeatsTaintKey(i) {
			warn("taints", "a tag holds one effect for a key, so autoscalerTags leaves out a taint's %s; the node gets both", taint.Effect)
		} else {
			count(taintTagPrefix, taint.Key)
		}
	}
	const ifUnused = "or, if you don't use the tags, add limitation:autoscalerTags to allowWarnings"
	if tooLong > 0 {
		warn("autoscalerTags", "AWS refuses a tag whose key is over %d characters, and %d here are; keep the keys of labels and taints within %d, %s",
			maxTagKey, tooLong, maxTagKey-len(labelTagPrefix), ifUnused)
	}
	if tags > maxTags {
		warn("autoscalerTags", "there are %d, and an Auto Scaling group takes %d tags in all; use only those that pods select by, %s", tags, maxTags, ifUnused)
	}
	return warnings
}
