package harness

import (
	"regexp"
	"strings"
)

// An EnvironmentFile value is any quoted pieces, which may span lines, and
// then the rest of the line, in which quotes are ordinary characters.
const quotedPiece = `'[^']*'|"(?:[^"\\]|\\.)*"`

var (
	envFileLine     = regexp.MustCompile(`(?ms)^[ \t]*([A-Za-z_]\w*)[ \t]*=[ \t]*((?:(?:` + quotedPiece + `)[ \t]*)*)((?:[^\\\r\n]|\\.)*)`)
	envFileQuoted   = regexp.MustCompile(`(?s)` + quotedPiece)
	escapeInQuotes  = regexp.MustCompile("\\\\(?:\n|([\"\\\\`$]))")
	escapeElsewhere = regexp.MustCompile(`\\(?:\n|(.))`)
)

// parseEnvironmentFile follows systemd, which expands nothing and skips a line
// that isn't an assignment, such as one that starts with "export".
func parseEnvironmentFile(text string) map[string]string {
	env := map[string]string{}
	for _, match := range envFileLine.FindAllStringSubmatch(text, -1) {
		name, quoted, bare := match[1], match[2], match[3]
		var value strings.Builder
		for _, piece := range envFileQuoted.FindAllString(quoted, -1) {
			inner := piece[1 : len(piece)-1]
			if piece[0] == '"' {
				inner = escapeInQuotes.ReplaceAllString(inner, "$1")
			}
			value.WriteString(inner)
		}
		value.WriteString(escapeElsewhere.ReplaceAllString(strings.TrimRight(bare, " \t"), "$1"))
		env[name] = value.String()
	}
	return env
}
