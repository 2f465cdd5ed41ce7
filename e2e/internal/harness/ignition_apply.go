package harness

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/coreos/ignition/v2/config/v3_7_experimental/types"
	"golang.org/x/sys/unix"
)

// ApplyIgnition parses a config, and lays its directories, files, links, units
// and drop-ins into the Root. It leaves out disks, users and owners, and it
// enables no unit: read those from the config that it returns.
func (r *Root) ApplyIgnition(userdata []byte, remote Remote) IgnitionConfig {
	r.t.Helper()
	config := ParseIgnition(r.t, userdata, remote)
	for _, dir := range config.Storage.Directories {
		r.prepareNode(dir.Node)
		r.Mkdir(dir.Path)
		r.applyMode(dir.Path, dir.Mode)
	}
	for _, file := range config.Storage.Files {
		r.applyFile(file, remote)
	}
	for _, link := range config.Storage.Links {
		r.applyLink(link)
	}
	for _, unit := range config.Systemd.Units {
		r.applyUnit(unit)
	}
	return config
}

func (r *Root) prepareNode(node types.Node) {
	r.t.Helper()
	r.Mkdir(filepath.Dir(node.Path))
	if valueOr(node.Overwrite, false) {
		r.Remove(node.Path)
	}
}

func (r *Root) applyMode(path string, mode *int) {
	r.t.Helper()
	if mode != nil {
		check(r.t, r.do(func() error { return unix.Chmod(path, uint32(*mode)) }))
	}
}

func (r *Root) applyFile(file types.File, remote Remote) {
	r.t.Helper()
	r.prepareNode(file.Node)
	content, mode := string(remote.Fetch(r.t, file.Contents)), fs.FileMode(0o644)
	if r.Exists(file.Path) {
		if file.Contents.Source != nil || !r.Mode(file.Path).IsRegular() {
			r.t.Fatalf("Ignition would stop the boot: %s exists, and overwrite isn't set", file.Path)
		}
		content, mode = r.ReadFile(file.Path), r.Mode(file.Path)
	}
	for _, addition := range file.Append {
		content += string(remote.Fetch(r.t, addition))
	}
	r.WriteFile(file.Path, content, mode)
	r.applyMode(file.Path, file.Mode)
}

func (r *Root) applyLink(link types.Link) {
	r.t.Helper()
	r.prepareNode(link.Node)
	create := os.Symlink
	if valueOr(link.Hard, false) {
		create = os.Link
	}
	check(r.t, r.do(func() error { return create(valueOr(link.Target, ""), link.Path) }))
}

func (r *Root) applyUnit(unit types.Unit) {
	r.t.Helper()
	path := filepath.Join(adminUnitDir, unit.Name)
	if contents := valueOr(unit.Contents, ""); contents != "" {
		r.WriteFile(path, contents, 0o644)
	}
	for _, dropin := range unit.Dropins {
		if dropin.Contents != nil {
			r.WriteFile(filepath.Join(path+".d", dropin.Name), *dropin.Contents, 0o644)
		}
	}
	if valueOr(unit.Mask, false) {
		r.Remove(path)
		check(r.t, r.do(func() error { return os.Symlink(os.DevNull, path) }))
	}
}
