package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/bottlerocket"
	"github.com/userdataserver/userdata-server/render/internal/custom"
	"github.com/userdataserver/userdata-server/render/internal/eks"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/ignition"
	"github.com/userdataserver/userdata-server/render/internal/nodeadm"
	"github.com/userdataserver/userdata-server/render/internal/windows"
)

// families is the one table that a new family is added to.
var families = []*family.Family{
	eks.Family,
	nodeadm.Family,
	bottlerocket.Family,
	windows.Family,
	ignition.Family,
	custom.Family,
}

// Family describes one kind of node image.
type Family struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases"`
	// Options lists those that take effect. The renderer enforces this list.
	Options []Option `json:"options"`
	// Compress and Pointer say whether Params can ask for them.
	Compress bool `json:"compress"`
	Pointer  bool `json:"pointer"`
}

// Option is a request field that a family supports.
type Option struct {
	Name string `json:"name"`
	// Values, unless empty, are the only ones accepted.
	Values []string `json:"values,omitempty"`
	Note   string   `json:"note,omitempty"`
}

// Families describes every family.
func Families() []Family {
	described := make([]Family, len(families))
	for i, f := range families {
		described[i] = Family{Name: f.Name, Aliases: append([]string{}, f.Aliases...), Compress: f.Compress != nil, Pointer: f.Point != nil}
		for _, use := range family.Options {
			if support, ok := f.Supports[use.Option]; ok {
				described[i].Options = append(described[i].Options, Option{string(use.Option), slices.Clone(support.Values), support.Note})
			}
		}
	}
	return described
}

// UnknownFamilyError is returned for a name that is no family or alias.
type UnknownFamilyError struct{ Name string }

func (e *UnknownFamilyError) Error() string {
	known := make([]string, len(families))
	for i, f := range families {
		if known[i] = f.Name; len(f.Aliases) > 0 {
			known[i] += " (" + strings.Join(f.Aliases, ", ") + ")"
		}
	}
	return fmt.Sprintf("unknown family %.50q; use one of %s", e.Name, strings.Join(known, ", "))
}

// FamilyName returns the family that a name or alias, in any letter case, stands
// for. The error is an *UnknownFamilyError.
func FamilyName(name string) (string, error) {
	f, err := findFamily(name)
	if err != nil {
		return "", err
	}
	return f.Name, nil
}

func findFamily(name string) (*family.Family, error) {
	lower := strings.ToLower(name)
	for _, f := range families {
		if f.Name == lower || slices.Contains(f.Aliases, lower) {
			return f, nil
		}
	}
	return nil, &UnknownFamilyError{name}
}
