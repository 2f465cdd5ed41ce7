package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// hostEmptyDirs start out empty in a Root, so that tests don't depend on what this
// machine keeps there.
var hostEmptyDirs = []string{
	"/dev", "/etc/systemd/system", "/home", "/opt", "/root", "/run", "/tmp", "/usr/local", "/var/lib", "/var/log",
}

// privateSysctls are the machine-wide settings that kubelet insists on. It
// reads them from private files, and so sees no need to change them.
var privateSysctls = map[string]string{
	"kernel/keys/root_maxbytes": "25000000",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
}

// machineCapabilities reach past every namespace, so no program in a Root has them.
var machineCapabilities = []uintptr{
	unix.CAP_MKNOD, unix.CAP_SYS_BOOT, unix.CAP_SYS_MODULE, unix.CAP_SYS_RAWIO, unix.CAP_SYS_TIME,
}

// enterNamespaces moves the calling thread into new namespaces. Killing the
// returned process kills every program that the thread starts afterwards.
func enterNamespaces(hostname string) (*exec.Cmd, error) {
	if err := unix.Unshare(unix.CLONE_FS | unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC); err != nil {
		return nil, fmt.Errorf("creating namespaces: %w", err)
	}
	if err := errors.Join(makeMountsPrivate(), unix.Sethostname([]byte(hostname))); err != nil {
		return nil, err
	}
	unix.Umask(0o022)

	// With SIGCHLD ignored, the kernel reaps the orphans that it inherits.
	first := exec.Command("env", "--ignore-signal=CHLD", "sleep", "infinity")
	first.Dir = "/"
	var pidfd int
	first.SysProcAttr = &unix.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, PidFD: &pidfd}
	if err := first.Start(); err != nil {
		return nil, err
	}
	return first, errors.Join(unix.Setns(pidfd, unix.CLONE_NEWPID), unix.Close(pidfd))
}

// enterThrowawayRoot makes an overlay the calling thread's root, and drops the
// real one from its mount namespace.
func enterThrowawayRoot(base string, emptyDirs []string, scratch, tools string) error {
	root, err := mountOverlay(base, scratch)
	if err != nil {
		return err
	}
	for _, dir := range emptyDirs {
		if err := mountTmpfs(root + dir); err != nil {
			return err
		}
	}
	err = errors.Join(
		os.Chmod(root+"/tmp", 0o777|os.ModeSticky),
		os.MkdirAll(root+tools, 0o755),
		bindReadOnly(tools, root+tools),
		addHarmlessDevices(root+"/dev"),
		mountKernelReadOnly(root, scratch),
	)
	if err != nil {
		return err
	}
	for _, capability := range machineCapabilities {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
			return fmt.Errorf("dropping capability %d: %w", capability, err)
		}
	}
	if err := unix.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}

// mountOverlay mounts a copy of base whose changes stay in memory.
func mountOverlay(base, scratch string) (root string, err error) {
	if err := mountTmpfs(scratch); err != nil {
		return "", err
	}
	// Relative paths keep a test's name, which is in scratch, out of the options.
	if err := unix.Chdir(scratch); err != nil {
		return "", err
	}
	for _, dir := range []string{"root", "upper", "work"} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return "", err
		}
	}
	root = filepath.Join(scratch, "root")
	return root, mount("overlay", root, "overlay", 0, "lowerdir="+base+",upperdir=upper,workdir=work")
}

// addHarmlessDevices leaves out the disks, which userdata may try to format. Each
// is a node of its own, as systemd changes the owner and mode of the console.
func addHarmlessDevices(dev string) error {
	errs := []error{os.Mkdir(dev+"/shm", 0o777)}
	const memoryDevices, null = 1, 3
	for name, minor := range map[string]uint32{
		"null": null, "console": null, "kmsg": null, "zero": 5, "full": 7, "random": 8, "urandom": 9,
	} {
		path := filepath.Join(dev, name)
		errs = append(errs, unix.Mknod(path, unix.S_IFCHR, int(unix.Mkdev(memoryDevices, minor))), os.Chmod(path, 0o666))
	}
	for name, target := range map[string]string{
		"fd":     "/proc/self/fd",
		"stdin":  "fd/0",
		"stdout": "fd/1",
		"stderr": "fd/2",
	} {
		errs = append(errs, os.Symlink(target, filepath.Join(dev, name)))
	}
	return errors.Join(errs...)
}

// mountKernelReadOnly provides /proc and /sys, but no way to change a sysctl
// or a cgroup through them.
func mountKernelReadOnly(root, scratch string) error {
	// /proc shows the pid namespace of whoever mounts it, and only the thread's
	// children are in the new one.
	if out, err := exec.Command("mount", "-t", "proc", "proc", root+"/proc").CombinedOutput(); err != nil {
		return fmt.Errorf("mounting /proc: %w: %s", err, out)
	}
	errs := []error{bindReadOnly("/sys", root+"/sys")}
	for _, name := range []string{"bus", "fs", "irq", "sys", "sysrq-trigger"} {
		path := filepath.Join(root, "proc", name)
		if err := bindReadOnly(path, path); !errors.Is(err, os.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	for name, value := range privateSysctls {
		private := filepath.Join(scratch, filepath.Base(name))
		errs = append(errs,
			os.WriteFile(private, []byte(value+"\n"), 0o644),
			bind(private, filepath.Join(root, "proc/sys", name)))
	}
	return errors.Join(errs...)
}
