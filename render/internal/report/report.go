// Package report collects the findings of one request, each at its place.
package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/node"
)

const (
	// maxFindings bounds the errors, and the warnings, of one request.
	maxFindings = 200
	// maxQuoted bounds each piece of the user's text in a finding.
	maxQuoted = 400
)

// Report holds findings. The zero value is ready to use.
type Report struct {
	Errors, Warnings []node.Finding
}

// Known marks an argument as our own words. Every other argument is left out of
// a finding about a secret, so a format must be a constant.
type Known string

// Errorf records a fault that keeps the request from being rendered.
func (r *Report) Errorf(at Place, code node.Code, format string, args ...any) {
	r.Errors = add(r.Errors, at, code, format, args)
}

// Warnf records something that the caller should know about the output.
func (r *Report) Warnf(at Place, code node.Code, format string, args ...any) {
	r.Warnings = add(r.Warnings, at, code, format, args)
}

// Overrides warns that the request's value at winner replaces the one at loser.
func (r *Report) Overrides(winner, loser Place) {
	r.Warnf(winner, node.CodeOverridden, "replaces a different value in %s; remove one of the two", Known(loser.String()))
}

// Add copies the findings of another report.
func (r *Report) Add(other *Report) {
	r.Errors = append(r.Errors, other.Errors...)
	r.Warnings = append(r.Warnings, other.Warnings...)
}

// Size estimates the memory that the findings hold.
func (r *Report) Size() int {
	const perFinding = 1024
	return perFinding * (len(r.Errors) + len(r.Warnings))
}

// Failed reports whether the request will be refused. That includes one with too
// many warnings to list, since a warning may be all that tells of a dropped setting.
func (r *Report) Failed() bool { return len(r.Errors) > 0 || len(r.Warnings) > maxFindings }

// Full reports whether the request has failed with so many findings that a costly
// search for more can stop.
func (r *Report) Full() bool { return max(len(r.Errors), len(r.Warnings)) > maxFindings }

// Faults returns why a failed request is refused.
func (r *Report) Faults() []node.Finding {
	if len(r.Errors) > 0 {
		return Sorted(r.Errors)
	}
	first := Sorted(r.Warnings)[0]
	return []node.Finding{{Code: node.CodeTooLarge, Field: first.Field, Message: fmt.Sprintf(
		"there are over %d warnings; fix them (strict=true lists them), such as this: %s", maxFindings, first.Message)}}
}

// Sorted orders findings and drops repeats, so that the same request gives the
// same answer whatever order its maps were walked in.
func Sorted(findings []node.Finding) []node.Finding {
	slices.SortFunc(findings, func(a, b node.Finding) int {
		return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(findings)
}

func add(findings []node.Finding, at Place, code node.Code, format string, args []any) []node.Finding {
	if len(findings) > maxFindings { // one more is kept, to tell that there are too many
		return findings
	}
	secret := at.doc != nil && at.doc.Secret
	shown := make([]any, len(args))
	for i, arg := range args {
		shown[i] = show(arg, secret)
	}
	finding := node.Finding{Code: code, Field: clip(at.path), Message: fmt.Sprintf(format, shown...)}
	if at.doc != nil {
		if at.path != "" && !secret {
			finding.Message = finding.Field + ": " + finding.Message
		}
		if position := at.position(); position != "" {
			finding.Message = position + ": " + finding.Message
		}
		finding.Field = at.doc.Field
	}
	return append(findings, finding)
}

func show(arg any, secret bool) any {
	if _, ours := arg.(Known); ours {
		return arg
	}
	if secret {
		return redacted{}
	}
	if text, ok := arg.(string); ok {
		return clip(text)
	}
	return arg
}

type redacted struct{}

func (redacted) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[secret]") }

func clip(text string) string {
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}

// OneOf spells a choice: "a, b or c".
func OneOf[T ~string](choices ...T) Known {
	var text strings.Builder
	for i, choice := range choices {
		switch {
		case i == 0:
		case i == len(choices)-1:
			text.WriteString(" or ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(string(choice))
	}
	return Known(text.String())
}
