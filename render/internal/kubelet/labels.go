package kubelet

import (
	"strings"

	kubeletapis "k8s.io/kubelet/pkg/apis"

	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Label is a node label and where it was given.
type Label struct {
	Key, Value string
	At         report.Place
}

const nameRule = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"

// AddLabel checks a label and adds it to the layer.
func (l *Layer) AddLabel(r *report.Report, label Label) {
	CheckLabel(r, label)
	l.labels = append(l.labels, label)
}

// CheckLabel reports a label that would keep kubelet from starting.
func CheckLabel(r *report.Report, label Label) {
	checkKeyAndValue(r, label.Key, label.Value, func(string) report.Place { return label.At })
	if isRestricted(label.Key) {
		r.Errorf(label.At, node.CodeRestrictedLabel,
			"kubelet refuses to start with label %q: under kubernetes.io and k8s.io it sets only a few; use node.kubernetes.io/ or a prefix of your own",
			label.Key)
	}
}

func checkKeyAndValue(r *report.Report, key, value string, at func(part string) report.Place) {
	if !isQualifiedName(key) {
		r.Errorf(at("key"), node.CodeInvalid,
			"key %q must be an optional lower-case DNS name and '/', then "+nameRule, key)
	}
	if value != "" && !isName(value) {
		r.Errorf(at("value"), node.CodeInvalid, "value %q must be empty, or "+nameRule, value)
	}
}

func isRestricted(key string) bool {
	prefix, _, hasPrefix := strings.Cut(key, "/")
	under := func(domain string) bool {
		rest, ok := strings.CutSuffix(prefix, domain)
		return ok && (rest == "" || strings.HasSuffix(rest, "."))
	}
	return hasPrefix && (under("kubernetes.io") || under("k8s.io")) && !kubeletapis.IsKubeletLabel(key)
}

// The checks below replace apimachinery's regular expressions, which would take
// a fifth of a request's time. A property test holds the two equal.

var (
	nameBytes = quote.AlphanumericAnd("-_.")
	nameEnds  = quote.AlphanumericAnd("")
)

func isName(name string) bool {
	return name != "" && len(name) <= 63 && nameEnds[name[0]] && nameEnds[name[len(name)-1]] && nameBytes.Covers(name)
}

func isQualifiedName(key string) bool {
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		return isName(key)
	}
	return IsDNSName(prefix) && isName(name)
}

// IsDNSName reports whether name is a lower-case RFC 1123 subdomain.
func IsDNSName(name string) bool {
	if len(name) > 253 {
		return false
	}
	previous := byte('.')
	for i := range len(name) {
		c := name[i]
		switch {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
		case c == '-' && previous != '.', c == '.' && previous != '.' && previous != '-':
		default:
			return false
		}
		previous = c
	}
	return previous != '.' && previous != '-'
}
