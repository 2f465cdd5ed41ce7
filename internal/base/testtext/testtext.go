// Package testtext makes long inputs for tests.
package testtext

import (
	"fmt"
	"strings"
)

// Numbered repeats a format, with each index in turn.
func Numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}
