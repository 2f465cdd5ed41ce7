package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/node"
)

// MaxListed is how many errors are listed for a request, and how many warnings of each
// code. Warnings are counted by code so that a flood of one kind can't hide another.
const MaxListed = 200

// findings keeps those of each code that sort first, so that the same request gives
// the same answer whatever order its maps were walked in.
type findings struct {
	kept []node.Finding
	// count includes those that were dropped.
	count int
	// pruned is how many were left when some were last dropped.
	pruned int
}

func (f *findings) add(more ...node.Finding) { f.join(findings{kept: more, count: len(more)}) }

func (f *findings) join(other findings) {
	f.kept = append(f.kept, other.kept...)
	f.count += other.count
	if len(f.kept) > 2*max(MaxListed, f.pruned) {
		// One more than is listed shows that the list is cut.
		f.kept, _ = firstOfEachCode(f.sorted(), MaxListed+1)
		f.pruned = len(f.kept)
	}
}

func (f *findings) sorted() []node.Finding {
	sorted := slices.Clone(f.kept)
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
