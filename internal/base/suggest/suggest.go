// Package suggest finds the known name that a misspelt one was meant to be.
package suggest

import (
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the work done for a name that can't be a typo of ours.
const longestName = 64

// Nearest returns the known name closest to name, and whether it is close
// enough to be a likely typo.
func Nearest(name string, known iter.Seq[string]) (nearest string, likely bool) {
	name = strings.ToLower(name[:min(len(name), longestName)])
	best := -1
	for candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		// "endpoint" means clusterEndpoint, though many edits lie between them.
		if len(name) >= 4 && strings.Contains(lower, name) {
			distance = min(distance, 2)
		}
		if best < 0 || distance < best || distance == best && candidate < nearest {
			nearest, best = candidate, distance
		}
	}
	return nearest, best >= 0 && best <= max(2, len(name)/4)
}

// Hint returns "; did you mean X?" when a known name is a likely typo of name.
func Hint(name string, known iter.Seq[string]) string {
	if nearest, likely := Nearest(name, known); likely {
		return "; did you mean " + nearest + "?"
	}
	return ""
}
