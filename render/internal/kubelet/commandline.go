package kubelet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/userdataserver/userdata-server/internal/tree"
)

// CommandLine returns the flags to give kubelet: labels, taints, and the rest.
func (s *Settings) CommandLine() []string {
	args := make([]string, 0, 2+len(s.flags))
	if len(s.Labels) > 0 {
		text := append(make([]byte, 0, 512), "--"+labelsFlag+"="...)
		for _, label := range s.Labels {
			text = append(append(append(append(text, label.Key...), '='), label.Value...), ',')
		}
		args = append(args, string(text[:len(text)-1]))
	}
	if len(s.Taints) > 0 {
		// One flag holds them all: kubelet keeps only the last.
		taints := make([]string, len(s.Taints))
		for i, taint := range s.Taints {
			taints[i] = taint.String()
		}
		args = append(args, "--"+taintsFlag+"="+strings.Join(taints, ","))
	}
	for _, f := range s.flags {
		args = append(args, f.String())
	}
	return args
}

// HasFlag reports whether the command line has the flag, named without dashes.
func (s *Settings) HasFlag(name string) bool {
	return slices.ContainsFunc(s.flags, func(f flag) bool { return f.name == name })
}

// MoveToFlags puts the fields of Config that move picks on the command line. It
// returns the fields that it leaves, and calls noFlag for each picked value
// that kubelet has no flag for.
func (s *Settings) MoveToFlags(move func(field string) bool, noFlag func(path []string)) (left tree.Map) {
	left = tree.Map{}
	for _, field := range tree.SortedKeys(s.Config) {
		if move(field) {
			s.moveToFlag(field, s.Config[field], noFlag)
		} else {
			left[field] = s.Config[field]
		}
	}
	return left
}

func (s *Settings) moveToFlag(dottedPath string, value any, noFlag func(path []string)) {
	spec := flagsByField[dottedPath]
	nested, isNested := value.(tree.Map)
	switch {
	case spec != nil && s.HasFlag(spec.name): // correctFlags has seen to it
	case spec != nil && value == "" && spec.refusesEmpty():
	case spec != nil:
		s.flags = append(s.flags, s.flagFor(spec, value))
	case isNested:
		for _, name := range tree.SortedKeys(nested) {
			s.moveToFlag(dottedPath+"."+name, nested[name], noFlag)
		}
	default:
		noFlag(strings.Split(dottedPath, "."))
	}
}

// flagFor spells a config value as a flag, and reports one that a flag can't hold.
func (s *Settings) flagFor(spec *flagSpec, value any) flag {
	var items []string
	switch value := value.(type) {
	case tree.Map:
		items = tree.SortedKeys(value)
		for i, key := range items {
			items[i] = key + spec.pairSeparator() + scalarText(value[key])
		}
	case []any:
		items = tree.Strings(value)
	default:
		return s.checkedFlag(spec, scalarText(value), true)
	}
	separable := !slices.ContainsFunc(items, func(item string) bool { return strings.Contains(item, ",") })
	return s.checkedFlag(spec, strings.Join(items, ","), separable)
}

func (s *Settings) checkedFlag(spec *flagSpec, value string, separable bool) flag {
	if !separable || !s.platform.FlagBytes.Covers(value) {
		refuseFlagBytes(s.report, s.At(strings.Split(spec.field, ".")...))
	}
	return flag{name: spec.name, value: value, hasValue: true, spec: spec}
}

func scalarText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case int64:
		return strconv.FormatInt(value, 10)
	default:
		return fmt.Sprint(value)
	}
}
