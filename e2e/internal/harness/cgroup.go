package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sandboxCgroup returns the directory, below this process's own cgroup, that
// holds the cgroups of a sandbox's Machines.
func sandboxCgroup(scratch string) (string, error) {
	memberships, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	_, own, _ := strings.Cut("\n"+string(memberships), "\n0::")
	for _, mountPoint := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		if _, err := os.Stat(filepath.Join(mountPoint, "cgroup.controllers")); err == nil {
			return filepath.Join(mountPoint, strings.TrimSpace(own), filepath.Base(scratch)), nil
		}
	}
	return "", errors.New("booting systemd needs a cgroup2 mount")
}

// newCgroup makes an empty cgroup, which lasts as long as the sandbox.
func newCgroup() (*os.File, error) {
	parent, err := sandboxCgroup(os.Getenv(scratchVar))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "boot-")
	if err != nil {
		return nil, err
	}
	// Services that drop their privileges read their own cgroup.
	if err := os.Chmod(dir, 0o755); err != nil {
		return nil, err
	}
	return os.Open(dir)
}

// removeCgroups removes what the Machines of an ended sandbox left, if anything.
func removeCgroups(scratch string) {
	parent, err := sandboxCgroup(scratch)
	if err != nil {
		return
	}
	var dirs []string
	_ = filepath.WalkDir(parent, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return err
	})
	for _, dir := range slices.Backward(dirs) {
		_ = os.Remove(dir)
	}
}
