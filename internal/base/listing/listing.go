// Package listing keeps the errors or warnings of one request, and cuts a long list short.
package listing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/node"
)

// Max is how many errors are listed, and how many warnings of each code.
// Warnings are counted by code so that a flood of one kind can't hide another.
const Max = 200

// Findings keeps those of each code that sort first, so that the same request gives
// the same answer whatever order its maps were walked in. The zero value is empty.
type Findings struct {
	kept  []node.Finding
	count int
	// pruned is how many were left when some were last dropped.
	pruned int
}

// Add records findings.
func (l *Findings) Add(more ...node.Finding) { l.Join(Findings{kept: more, count: len(more)}) }

// Join copies another list's findings.
func (l *Findings) Join(other Findings) {
	l.kept = append(l.kept, other.kept...)
	l.count += other.count
	if len(l.kept) > 2*max(Max, l.pruned) {
		// One more than is listed shows that the list is cut.
		l.kept, _ = firstOfEachCode(l.sorted(), Max+1)
		l.pruned = len(l.kept)
	}
}

// Count returns how many findings were added, repeats and dropped ones included.
func (l *Findings) Count() int { return l.count }

// Kept returns how many findings are held in memory.
func (l *Findings) Kept() int { return len(l.kept) }

// AsErrors returns the first findings, sorted.
func (l *Findings) AsErrors() []node.Finding {
	sorted := l.sorted()
	return sorted[:min(len(sorted), Max)]
}

// AsWarnings returns the first findings of each code, sorted, and then one for each code
// that has more. That one has no field, so only an allowance of the whole code covers it.
func (l *Findings) AsWarnings() []node.Finding {
	sorted := l.sorted()
	if len(sorted) <= Max {
		return sorted
	}
	listed, cut := firstOfEachCode(sorted, Max)
	for _, code := range cut {
		listed = append(listed, node.Finding{Code: code, Message: fmt.Sprintf(
			"only the first %d warnings with the code %s are listed; fix those to see the rest, or add the code alone to allowWarnings", Max, code)})
	}
	return listed
}

func (l *Findings) sorted() []node.Finding {
	sorted := slices.Clone(l.kept)
	slices.SortFunc(sorted, func(a, b node.Finding) int {
		return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.Message, b.Message), cmp.Compare(a.Code, b.Code))
	})
	return slices.Compact(sorted)
}

// firstOfEachCode returns up to limit findings of each code, and the codes that had more.
func firstOfEachCode(all []node.Finding, limit int) (first []node.Finding, cut []node.Code) {
	counts := map[node.Code]int{}
	for _, finding := range all {
		counts[finding.Code]++
		switch count := counts[finding.Code]; {
		case count <= limit:
			first = append(first, finding)
		case count == limit+1:
			cut = append(cut, finding.Code)
		}
	}
	return first, cut
}
