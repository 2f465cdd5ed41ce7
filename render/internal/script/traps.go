package script

import (
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Trap is text in a user's script that won't do what they expect on a family.
type Trap struct {
	Text string
	// With, unless empty, must hold one more text that the same line has.
	With    []string
	Code    node.Code
	Message report.Known
}

// Check warns of each trap once, at its first line outside a comment, and
// checks the labels that the script gives kubelet.
func Check(r *report.Report, script string, at func(line int) report.Place, traps []Trap) {
	for _, trap := range traps {
		for number, line := range linesWith(script, trap.Text) {
			if len(trap.With) == 0 || containsAny(line, trap.With) {
				r.Warnf(at(number), trap.Code, "%s", trap.Message)
				break
			}
		}
	}
	for number, line := range linesWith(script, "--node-labels") {
		if len(traps) > 0 {
			CheckLabels(r, line, at(number))
		}
	}
}

// linesWith yields the number and text of each line that has want and is not a comment.
func linesWith(script, want string) func(yield func(int, string) bool) {
	return func(yield func(int, string) bool) {
		if !strings.Contains(script, want) {
			return
		}
		number := 0
		for line := range strings.Lines(script) {
			number++
			if strings.Contains(line, want) && !strings.HasPrefix(strings.TrimSpace(line), "#") && !yield(number, line) {
				return
			}
		}
	}
}

func containsAny(text string, wanted []string) bool {
	for _, want := range wanted {
		if strings.Contains(text, want) {
			return true
		}
	}
	return false
}
