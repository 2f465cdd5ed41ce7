package harness

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func mount(source, target, fsType string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, fsType, flags, options); err != nil {
		return fmt.Errorf("mounting %s on %s: %w", source, target, err)
	}
	return nil
}

// makeMountsPrivate keeps later mounts from spreading to the parent namespace.
func makeMountsPrivate() error {
	return mount("none", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
}

func mountTmpfs(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return mount("tmpfs", dir, "tmpfs", 0, "mode=755")
}

func bind(source, target string) error {
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

// bindReadOnly covers the mounts below source too.
func bindReadOnly(source, target string) error {
	if err := bind(source, target); err != nil {
		return err
	}
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	if err := unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, readOnly); err != nil {
		return fmt.Errorf("making %s read-only: %w", target, err)
	}
	return nil
}
