package bottlerocket

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/schema"
	"github.com/userdataserver/userdata-server/render/node"
)

// addKubeletSettings translates the request's KubeletConfiguration fields.
func addKubeletSettings(r *report.Report, k *kubelet.Settings, settings tree.Map, os release) {
	for field, value := range k.Config {
		addField(r, k, settings, os, field, value)
	}
	for _, field := range [...]string{"evictionHard", "evictionSoft", "evictionSoftGracePeriod"} {
		for signal := range tree.As[tree.Map](k.Effective, field) {
			checkName(r, signal, evictionSignals, func() report.Place { return k.At(field, signal) })
		}
	}
	if tree.Get(k.Config, "kubeReserved", "pid") != nil && os < pidReservedSince {
		record := r.Errorf
		if os == 0 {
			record = r.Warnf
		}
		record(k.At("kubeReserved", "pid"), node.CodeVersion,
			"Bottlerocket before 1.%d drops this; use systemReserved, or set a later bottlerocket.version", int(pidReservedSince))
	}
}

func checkName(r *report.Report, name string, known []string, at func() report.Place) {
	if !slices.Contains(known, name) {
		r.Errorf(at(), node.CodeUnsupported, "the bottlerocket family doesn't support %q here; use %s", name, report.OneOf(known...))
	}
}

func addField(r *report.Report, k *kubelet.Settings, settings tree.Map, os release, field string, value any) {
	at := func() report.Place { return k.At(strings.Split(field, ".")...) }
	s := byField[field]
	switch {
	case s != nil && os.lacks(s.since):
		refuseRelease(r, at(), s.since)
	case s != nil && value == "": // kubelet takes it for unset, and Bottlerocket refuses it
	case s != nil:
		if s.field == "cpuManagerPolicyOptions" { // a list here, which would replace the custom data's
			value = k.Effective[field]
		}
		settings[s.key] = toSetting(r, s, value, at)
	case field == "logging" || field == "userNamespaces":
		nested, _ := value.(tree.Map)
		for name, item := range nested {
			addField(r, k, settings, os, field+"."+name, item)
		}
	case kubelet.Knows(field): // an unknown one has been reported
		r.Errorf(at(), node.CodeUnsupported, "the bottlerocket family has no setting for this field; remove it")
	}
}

// toSetting converts a field's value to the form that Bottlerocket takes.
func toSetting(r *report.Report, s *setting, value any, at func() report.Place) any {
	switch s.field {
	case "clusterDNS":
		if addresses := tree.Strings(value); len(addresses) == 1 {
			return addresses[0]
		}
	case "imageGCHighThresholdPercent", "imageGCLowThresholdPercent":
		percent, _ := value.(int64)
		return strconv.FormatInt(percent, 10) // every release takes text, and only later ones a number
	case "cpuManagerPolicyOptions":
		return enabledOptions(r, value, at)
	case "reservedMemory":
		return memoryByNode(r, value, at)
	case "evictionSoftGracePeriod":
		given, _ := value.(tree.Map)
		periods := tree.Map{}
		for signal, period := range given {
			periods[signal] = spellDuration(r, period, at)
		}
		return periods
	case "evictionMaxPodGracePeriod", "logging.verbosity": // narrower than kubelet's
		return schema.Checker{Report: r}.Check(value, s.typ, at())
	}
	if s.typ.Kind == schema.Duration {
		return spellDuration(r, value, at)
	}
	return value
}

func enabledOptions(r *report.Report, value any, at func() report.Place) []any {
	options, _ := value.(tree.Map)
	enabled := []any{}
	for _, name := range tree.SortedKeys(options) {
		checkName(r, name, cpuPolicyOptions, at)
		text, _ := options[name].(string)
		if on, err := strconv.ParseBool(text); err != nil {
			r.Errorf(at().Key(name), node.CodeInvalid, "must be true or false")
		} else if on {
			enabled = append(enabled, name)
		}
	}
	return enabled
}

func memoryByNode(r *report.Report, value any, at func() report.Place) tree.Map {
	reservations, _ := value.([]any)
	nodes := tree.Map{}
	for _, item := range reservations {
		reservation, _ := item.(tree.Map)
		limits := tree.As[tree.Map](reservation, "limits")
		for kind := range limits {
			checkName(r, kind, memoryKinds, at)
		}
		id := strconv.FormatInt(tree.As[int64](reservation, "numaNode"), 10)
		nodes[id] = tree.Merge(tree.Merge(tree.As[tree.Map](nodes, id), limits, nil), tree.Map{"enabled": true}, nil)
	}
	return nodes
}

var durationForm = regexp.MustCompile(`^(\d+(\.\d+)?h)?(\d+(\.\d+)?m)?(\d+(\.\d+)?s)?(\d+(\.\d+)?ms)?$`)

// spellDuration rewrites a Go duration that is not hours, minutes, seconds and
// milliseconds in that order.
func spellDuration(r *report.Report, value any, at func() report.Place) string {
	text, _ := value.(string)
	if duration, err := time.ParseDuration(text); err == nil && !durationForm.MatchString(text) {
		if text = duration.String(); !durationForm.MatchString(text) {
			r.Errorf(at(), node.CodeInvalid, "Bottlerocket takes no duration that is negative or under 1ms; change it")
		}
	}
	return text
}
