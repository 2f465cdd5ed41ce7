package harness

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	adminUnitDir = "/etc/systemd/system"
	imageUnitDir = "/usr/lib/systemd/system"
)

// unitDirs is in order of precedence.
var unitDirs = []string{adminUnitDir, "/run/systemd/system", imageUnitDir}

// Unit is a systemd unit with its drop-ins. Its keys are like
// "Service.ExecStart", and it holds each assignment since the last empty one.
type Unit map[string][]string

// Last returns the value of a setting that takes only one.
func (u Unit) Last(key string) string {
	if values := u[key]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Words returns the items of a list setting, such as "Unit.After".
func (u Unit) Words(key string) []string {
	return strings.Fields(strings.Join(u[key], " "))
}

// Unit reads a unit and its drop-ins from the Root.
func (r *Root) Unit(name string) Unit {
	r.t.Helper()
	index := slices.IndexFunc(unitDirs, func(dir string) bool { return r.Exists(filepath.Join(dir, name)) })
	if index < 0 {
		r.t.Fatalf("there is no unit %s", name)
	}
	text := r.ReadFile(filepath.Join(unitDirs[index], name))
	if text == "" {
		r.t.Fatalf("%s is masked", name)
	}
	unit := Unit{}
	unit.read(text)
	for _, path := range r.dropIns(name) {
		unit.read(r.ReadFile(path))
	}
	return unit
}

// dropIns returns paths in the order of their file names. Of equal names, the
// unit's own hides the one for all units of its type.
func (r *Root) dropIns(name string) []string {
	r.t.Helper()
	byFileName := map[string]string{}
	for _, owner := range []string{name, strings.TrimPrefix(filepath.Ext(name), ".")} {
		for _, dir := range unitDirs {
			for _, path := range r.Glob(filepath.Join(dir, owner+".d", "*.conf")) {
				if _, hidden := byFileName[filepath.Base(path)]; !hidden {
					byFileName[filepath.Base(path)] = path
				}
			}
		}
	}
	var paths []string
	for _, fileName := range slices.Sorted(maps.Keys(byFileName)) {
		paths = append(paths, byFileName[fileName])
	}
	return paths
}

func (u Unit) read(text string) {
	var section string
	for _, line := range logicalLines(text) {
		if strings.HasPrefix(line, "[") {
			section = strings.Trim(line, "[]")
		} else if name, value, ok := strings.Cut(line, "="); ok {
			key := section + "." + strings.TrimSpace(name)
			if value = strings.TrimSpace(value); value == "" {
				delete(u, key)
			} else {
				u[key] = append(u[key], value)
			}
		}
	}
}

// logicalLines drops comments, and joins lines that end in a backslash.
func logicalLines(text string) []string {
	var lines []string
	var pending string
	for line := range strings.SplitSeq(text+"\n", "\n") {
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, ";") {
			continue
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			pending += line[:len(line)-1] + " "
			continue
		}
		lines = append(lines, strings.TrimSpace(pending+line))
		pending = ""
	}
	return lines
}
