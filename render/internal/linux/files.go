package linux

import (
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// CheckFiles reports the user's files that can't be written on this distribution,
// or that wouldn't last. generated are all of our own.
func (d *Distribution) CheckFiles(r *report.Report, _, given []host.File) {
	for _, file := range given {
		at := file.At.Child("path")
		if d.IsReadOnly(file.Path) {
			r.Errorf(at, node.CodeUnsupported, "the path is read-only on %s, and Ignition would stop the boot; use /etc, /opt or /var", d.Name)
		}
		if remedy := d.Rewritten[file.Path]; remedy != "" {
			r.Errorf(at, node.CodeConflict, "the bootstrap of %s writes this file anew, so yours would be lost; use %s", d.Name, remedy)
		}
	}
}

// IsReadOnly reports whether no file can be written at a path.
func (d *Distribution) IsReadOnly(path string) bool {
	return isInAny(path, d.ReadOnly) && !isInAny(path, d.Writable)
}

func isInAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder+"/") })
}
