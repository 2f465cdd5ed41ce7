package profiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// File is the format of a profile.
type File struct {
	// Version is that of the format. It is 1 when left out.
	Version string `json:"version"`
	// Selector makes the profile apply to every request that it matches.
	Selector *Selector `json:"selector"`
	// Options are any of a request's fields but profiles.
	Options node.Options `json:"options"`
}

var (
	extensions  = []string{".yaml", ".yml", ".json", ""}
	profileName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
)

// Load reads every profile in a directory. Its error has a line for each mistake,
// with the file's name and line.
func Load(dir string) (*Set, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("profiles: %w", err)
	}
	set := &Set{byName: map[string]*Profile{}}
	renderer := render.New()
	var errs []error
	for _, entry := range entries {
		path, extension := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
		// A mounted ConfigMap keeps its versions in hidden entries, and links to them.
		if strings.HasPrefix(entry.Name(), ".") || !slices.Contains(extensions, strings.ToLower(extension)) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			continue
		}
		name := strings.TrimSuffix(entry.Name(), extension)
		profile, err := loadFile(renderer, path, name)
		switch {
		case err != nil:
			errs = append(errs, err)
		case set.Has(name):
			errs = append(errs, fmt.Errorf("%s: another file is also the profile %s; rename one", path, name))
		default:
			if set.byName[name] = profile; profile.selector != nil {
				set.selecting = append(set.selecting, profile)
			}
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	slices.SortFunc(set.selecting, func(a, b *Profile) int { return strings.Compare(a.Name, b.Name) })
	return set, nil
}

func loadFile(renderer *render.Renderer, path, name string) (*Profile, error) {
	if !profileName.MatchString(name) {
		return nil, fmt.Errorf("%s: a profile's name has only letters, digits and - _ .; rename the file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var content File
	var errs []error
	if err := document.Decode(data, &content); err != nil {
		invalid, ok := errors.AsType[*node.InvalidError](err)
		if !ok {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, finding := range invalid.Findings {
			errs = append(errs, fmt.Errorf("%s: %s", path, finding))
		}
		return nil, errors.Join(errs...)
	}
	profile, findings := content.profile(name)
	if len(findings) == 0 {
		findings = profile.check(renderer)
	}
	if len(findings) == 0 {
		return profile, nil
	}
	lines := document.LinesOf(data)
	for _, finding := range findings {
		errs = append(errs, fmt.Errorf("%s: line %d: %s", path, lines.Find(finding.Field), finding))
	}
	return nil, errors.Join(errs...)
}

func (f *File) profile(name string) (*Profile, []node.Finding) {
	var findings []node.Finding
	invalid := func(field, message string) {
		findings = append(findings, node.Finding{Code: node.CodeInvalid, Field: field, Message: message})
	}
	if f.Version != "" && f.Version != "1" {
		invalid("version", "this release reads only version 1")
	}
	if len(f.Options.Profiles) > 0 {
		invalid("options.profiles", "a profile can't name others; name them all in the request")
	}
	profile := &Profile{Name: name, options: f.Options}
	if f.Selector == nil {
		return profile, findings
	}
	profile.selector = f.Selector.compile(invalid)
	return profile, findings
}
