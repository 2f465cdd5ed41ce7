// Package profiles loads named sets of options, and selects those that a request gets.
package profiles

import (
	"slices"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// Profile is one file's options. It never changes.
type Profile struct {
	Name string
	// Layer is the options as the renderer takes them.
	Layer   *render.Profile
	options node.Options
	// selector is nil for a profile that applies only by name.
	selector *selector
}

// Set is the profiles of one directory. A nil Set has none.
type Set struct {
	byName map[string]*Profile
	// selecting are those with a selector, by name.
	selecting []*Profile
	warnings  []string
}

func (s *Set) add(profile *Profile) {
	s.byName[profile.Name] = profile
	if profile.selector != nil {
		s.selecting = append(s.selecting, profile)
	}
}

// Names returns the profiles' names, sorted.
func (s *Set) Names() []string { return tree.SortedKeys(s.byName) }

// Warnings returns a line for each likely mistake in the directory.
func (s *Set) Warnings() []string { return s.warnings }

// Len returns the number of profiles.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return len(s.byName)
}

// Has reports whether there is a profile of this name.
func (s *Set) Has(name string) bool { return s != nil && s.byName[name] != nil }

// Select returns a request's profiles in the order in which they apply: those
// that select it, by name, then those that it names. Each applies once, at its
// last position. Unknown names are skipped.
func (s *Set) Select(family string, request *node.Options) []*Profile {
	if s == nil {
		return nil
	}
	var named []*Profile
	for _, name := range request.Profiles {
		if profile := s.byName[name]; profile != nil {
			named = append(slices.DeleteFunc(named, func(p *Profile) bool { return p == profile }), profile)
		}
	}
	if len(s.selecting) == 0 {
		return named
	}
	seen := subjectOf(family, request, named)
	var selected []*Profile
	for _, profile := range s.selecting {
		if profile.selector.matches(&seen) && !slices.Contains(named, profile) {
			selected = append(selected, profile)
		}
	}
	return append(selected, named...)
}
