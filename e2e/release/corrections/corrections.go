// Package corrections lists every deliberate difference from the release's answers.
//
// To add one, register it in the file for its subject:
//
//	var _ = register(Correction{
//		Reason:   "A step that reboots ran again at every boot.",
//		Effect:   BytesChange,
//		Families: []string{"ignition"},
//		Covers:   func(r Request) bool { return r.Has("postBootstrap") },
//		Examples: []string{`postBootstrap: [reboot]`},
//	})
//
// Keep Covers narrow: the test no longer guards the requests that it matches.
package corrections

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Effect is how an answer differs from the release's.
type Effect string

// The effects that a correction may have.
const (
	BytesChange Effect = "the bytes change"
	NowRefused  Effect = "it is now refused"
	NowAccepted Effect = "it is now accepted"
)

// Correction is one deliberate difference. The test fails if no request shows it.
type Correction struct {
	// Reason says what was wrong with the release's answer.
	Reason   string
	Effect   Effect
	Families []string
	// Covers picks out the generated requests that may differ. Without it, only Examples may.
	Covers func(Request) bool
	// Examples are requests in YAML, each of which must show the Effect in each of
	// the Families. One that names no cluster is given the four cluster fields.
	Examples []string
}

// All holds the registered corrections.
var All []*Correction

func register(corrections ...Correction) bool { //nolint:unparam // The result lets a declaration call it.
	for i := range corrections {
		All = append(All, &corrections[i])
	}
	return true
}

// Request is what Covers sees of a request.
type Request struct {
	Family string
	Query  url.Values
	// Layers holds the options of the profiles that apply, then the request's own, as decoded JSON.
	Layers []map[string]any
	// Released is the release's uncompressed userdata, or its error.
	Released string
}

// Values returns what each layer has at a dotted path, such as "ignition.kubelet.url".
// A list on the way, or at the end, gives each of its items.
func (r Request) Values(path string) []any {
	var values []any
	for _, layer := range r.Layers {
		values = append(values, layer)
	}
	for key := range strings.SplitSeq(path, ".") {
		var children []any
		for _, value := range values {
			object, _ := value.(map[string]any)
			switch child := object[key].(type) {
			case nil:
			case []any:
				children = append(children, child...)
			default:
				children = append(children, child)
			}
		}
		values = children
	}
	return values
}

// Has reports whether a layer sets any of the paths.
func (r Request) Has(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return len(r.Values(path)) > 0 })
}

// Contains reports whether a value at the path holds the text. Values other than strings are searched as JSON.
func (r Request) Contains(path, text string) bool {
	return slices.ContainsFunc(r.Values(path), func(value any) bool {
		s, ok := value.(string)
		if !ok {
			encoded, _ := json.Marshal(value) // it was decoded from JSON
			s = string(encoded)
		}
		return strings.Contains(s, text)
	})
}
