package clients

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/render/node"
)

// faults collects what is wrong with a clients file.
type faults struct {
	path  string
	lines document.Lines
	found []error
}

func newFaults(path string, data []byte) *faults {
	return &faults{path: path, lines: document.LinesOf(data)}
}

func (f *faults) err() error { return errors.Join(f.found...) }

func (f *faults) add(field, message string) {
	f.found = append(f.found, fmt.Errorf("%s: %s: line %d: %s", f.path, field, f.lines.Find(field), message))
}

// unknownField splits a path into the client, if any, and a plausible field name.
var unknownField = regexp.MustCompile(`^(clients\[\d+\]\.)?([A-Za-z_-]{1,16}$)?`)

// addDecoding adds the decoder's findings, which have their positions already.
func (f *faults) addDecoding(findings []node.Finding) {
	for _, finding := range findings {
		// A slip such as {token:abc} makes the token part of a field's name.
		if finding.Code == node.CodeUnknownField {
			finding.Field = strings.TrimSuffix(unknownField.FindString(finding.Field), ".")
		}
		f.found = append(f.found, fmt.Errorf("%s: %s", f.path, finding))
	}
}
