package kubelet

import (
	"maps"
	"strconv"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/suggest"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/schema"
	"github.com/userdataserver/userdata-server/render/node"
)

// flag is one flag as kubelet will parse it.
type flag struct {
	name, value string
	hasValue    bool
	at          report.Place
	// spec is nil for a flag that we don't know.
	spec *flagSpec
	// sets is what the flag does to the config, if anything.
	sets tree.Map
}

func (f flag) String() string {
	if !f.hasValue {
		return "--" + f.name
	}
	return "--" + f.name + "=" + f.value
}

// maxFlags is several times the number of flags that kubelet has.
const maxFlags = 500

// AddFlags checks flags that reach kubelet as they were typed, and adds them to the layer.
func (l *Layer) AddFlags(r *report.Report, version Minor, items []string, at report.Place) {
	l.addFlags(r, &Platform{Version: version}, items, at)
}

func (l *Layer) addFlags(r *report.Report, p *Platform, items []string, at report.Place) {
	for _, f := range splitFlags(r, items, at) {
		if !checkFlagName(r, p.Version, f) {
			continue
		}
		switch {
		case f.name == labelsFlag:
			l.addLabelsFlag(r, f)
		case f.name == taintsFlag:
			l.addTaintsFlag(r, f)
		case p.FlagBytes != nil && !p.FlagBytes.Covers(f.String()):
			refuseFlagBytes(r, f.at)
		default:
			f.sets = parseFlagValue(r, f)
			l.flags = append(l.flags, f)
		}
	}
}

func refuseFlagBytes(r *report.Report, at report.Place) {
	r.Errorf(at, node.CodeInvalid,
		"has a character that can't reach kubelet intact in a flag on this family; remove spaces, quotes, shell punctuation and non-ASCII text")
}

// splitFlags reads "--a=1", "--a 1", "--a=1 --b=2", and a flag and its value as two items.
func splitFlags(r *report.Report, items []string, at report.Place) []flag {
	var flags []flag
	for i, item := range items {
		itemAt := at.Index(i)
		for _, word := range splitWords(item) {
			last := len(flags) - 1
			f, isFlag := parseFlag(word)
			switch {
			case len(flags) == maxFlags:
				r.Errorf(itemAt, node.CodeTooLarge, "over %d flags; remove some", maxFlags)
				return nil
			case last >= 0 && flags[last].takes(word):
				flags[last].value, flags[last].hasValue = word, true
			case isFlag:
				f.at = itemAt
				flags = append(flags, f)
			default:
				r.Errorf(itemAt, node.CodeInvalid, "%q is not a flag; write --name=value, with no spaces in the value", word)
			}
		}
	}
	return flags
}

// takes reports whether word is the value of a flag that was written without '='.
func (f flag) takes(word string) bool {
	isSwitch := f.spec != nil && f.spec.typ.Kind == schema.Bool
	return !f.hasValue && !isSwitch && !strings.HasPrefix(word, "--")
}

// splitWords splits at white space. Quotes around a whole value are dropped, as
// systemd drops them; any other quote stays, to be refused.
func splitWords(item string) []string {
	words := strings.Fields(item)
	for i, word := range words {
		open := strings.IndexAny(word, `"'`)
		if open >= 0 && (open == 0 || word[open-1] == '=') && open < len(word)-1 && word[len(word)-1] == word[open] {
			words[i] = word[:open] + word[open+1:len(word)-1]
		}
	}
	return words
}

// checkFlagName reports a flag that the node's kubelet lacks, which is fatal to it.
func checkFlagName(r *report.Report, version Minor, f flag) (usable bool) {
	switch {
	case f.spec == nil && (version.Below(oldestListed) || version > newestListed):
		r.Warnf(f.at, node.CodeUnknownField, "unknown flag --%s; kubelet won't start unless this version has it", f.name)
	case f.spec == nil:
		r.Errorf(f.at, node.CodeUnknownField, "kubelet has no flag --%s and would refuse to start%s",
			f.name, suggest.Hint(f.name, maps.Keys(flagsByName)))
		return false
	case f.spec.typ.Kind != schema.Bool && (!f.hasValue || f.value == "" && f.spec.refusesEmpty()):
		r.Errorf(f.at, node.CodeRequired, "--%s needs a value", f.name)
		return false
	case f.spec.removedIn != 0:
		checkRemoved(r, version, f.spec.removedIn, f.at, "--"+f.name)
	case f.name == "cloud-provider" && f.value != "" && f.value != "external":
		checkRemoved(r, version, inTreeAWSRemoved, f.at, f.String())
	}
	return true
}

func checkRemoved(r *report.Report, version, removedIn Minor, at report.Place, flag string) {
	const message = "kubelet 1.%d and later refuse to start with %s; remove it, or set an older kubernetesVersion"
	switch {
	case version.Below(removedIn):
	case version == 0 && removedIn > oldestAssumed:
		r.Warnf(at, node.CodeVersion, message, int(removedIn), flag)
	default:
		r.Errorf(at, node.CodeVersion, message, int(removedIn), flag)
	}
}

func (l *Layer) addLabelsFlag(r *report.Report, f flag) {
	for _, pair := range splitList(f.value) {
		key, value, _ := strings.Cut(pair, "=")
		l.AddLabel(r, key, value, f.at)
	}
}

func (l *Layer) addTaintsFlag(r *report.Report, f flag) {
	seen := map[node.Taint]bool{}
	for _, text := range splitList(f.value) {
		taint := node.ParseTaint(text)
		// The request's flag is written anew, but kubelet parses one from custom data.
		if seen[taint] && !f.at.InRequest() {
			r.Errorf(f.at, node.CodeDuplicate, "kubelet refuses a flag that has taint %q twice; keep one", text)
		}
		seen[taint] = true
		l.AddTaint(r, taint, f.at)
	}
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == ',' })
}

// parseFlagValue checks the value's type, and returns the config that the flag stands for.
func parseFlagValue(r *report.Report, f flag) tree.Map {
	if f.spec == nil {
		return nil
	}
	var value any = f.value
	switch f.spec.typ.Kind {
	case schema.Bool:
		if !f.hasValue {
			value = true
		} else if !isFlagBool(f.value) {
			r.Errorf(f.at, node.CodeWrongType, "--%s must be true or false", f.name)
		}
	case schema.List:
		value = tree.List(splitList(f.value))
	case schema.Map:
		entries := tree.Map{}
		for _, pair := range splitList(f.value) {
			key, entry, ok := strings.Cut(pair, f.spec.pairSeparator())
			if !ok {
				r.Errorf(f.at, node.CodeInvalid, "%q must be NAME%sVALUE", pair, report.Known(f.spec.pairSeparator()))
				continue
			}
			entries[key] = entry
		}
		value = entries
	default:
	}
	value = schema.Checker{Report: r, Coerce: true}.Check(value, f.spec.typ, f.at)
	if value == nil || f.spec.field == "" {
		return nil
	}
	return tree.Nest(f.spec.field, value)
}

func isFlagBool(text string) bool {
	_, err := strconv.ParseBool(text)
	return err == nil
}
