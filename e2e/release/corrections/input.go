package corrections

import (
	"fmt"
	"strings"
)

var _ = register(Correction{
	Reason:   "Booleans had three sets of spellings. A request's fields now take those of the query and of kubeletConfig too.",
	Effect:   NowAccepted,
	Families: []string{"eks"},
	Examples: []string{`awsENILimitedPodDensity: 0`, `awsENILimitedPodDensity: T`},
}, Correction{
	Reason:   "Over 200 warnings were an error, so any new warning could have refused a request that rendered before.",
	Effect:   NowAccepted,
	Families: []string{"eks", "nodeadm"},
	Examples: []string{"kubeletConfig:\n" + Numbered(201, "  unknown%d: true\n")},
})

// Numbered repeats a format, with each index in turn.
func Numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}
