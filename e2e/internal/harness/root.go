package harness

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	// harnessDir holds the harness's own files inside a Root.
	harnessDir = "/var/lib/harness"
)

var rootsCreated atomic.Int32

// Root stands in for a node: a writable copy of this machine's file system
// that is thrown away when the test ends, with its own processes and host
// name. It shares the sandbox's loopback network.
//
// Namespaces belong to threads, so one thread lives in the Root and does all
// its file access and process starts. No path, link or ".." can lead it out.
type Root struct {
	// Hostname is unique among the Roots, and so is the default Node name.
	Hostname string

	t            testing.TB
	tasks        chan func()
	firstProcess *exec.Cmd
}

// NewRoot makes a Root. It takes milliseconds, so each subtest can have one.
func NewRoot(t testing.TB) *Root {
	t.Helper()
	return newRoot(t, "/", hostEmptyDirs)
}

// newRoot makes a Root from the files below base.
func newRoot(t testing.TB, base string, emptyDirs []string) *Root {
	t.Helper()
	tools, scratch := ToolsPath(t, "."), t.TempDir()
	r := &Root{Hostname: fmt.Sprintf("node-%d", rootsCreated.Add(1)), t: t, tasks: make(chan func())}
	go func() {
		// The thread is never unlocked, so it ends with this goroutine.
		runtime.LockOSThread()
		for task := range r.tasks {
			task()
		}
	}()

	t.Cleanup(func() {
		if r.firstProcess != nil {
			r.killAll()
			_ = r.firstProcess.Wait()
		}
		close(r.tasks)
	})
	check(t, r.do(func() (err error) {
		if r.firstProcess, err = enterNamespaces(r.Hostname); err != nil {
			return err
		}
		return enterThrowawayRoot(base, emptyDirs, scratch, tools)
	}))

	r.WriteFile("/etc/hostname", r.Hostname+"\n", 0o644)
	r.WriteFile("/etc/hosts", "127.0.0.1 localhost "+r.Hostname+"\n", 0o644)
	r.WriteFile(callLog, "", 0o666)
	r.Mkdir("/usr/local/bin", "/usr/local/share/ca-certificates")
	return r
}

// killAll ends every program in the Root, and lets no other start.
func (r *Root) killAll() { _ = r.firstProcess.Process.Kill() }

// do runs task on the Root's thread. The task must not fail the test itself.
func (r *Root) do(task func() error) error {
	result := make(chan error)
	r.tasks <- func() { result <- task() }
	return <-result
}

// Run runs a program in the Root.
func (r *Root) Run(args ...string) Result {
	r.t.Helper()
	return r.Exec(Command{Args: args})
}

// Bash runs shell commands in the Root.
func (r *Root) Bash(commands string) Result {
	r.t.Helper()
	return r.Run("/bin/bash", "-c", commands)
}

// Exec is Run with an environment and input.
func (r *Root) Exec(command Command) Result {
	r.t.Helper()
	return run(r.t, r.launch, command)
}

// Background starts a program in the Root.
func (r *Root) Background(command Command) *Process {
	r.t.Helper()
	return startProcess(r.t, r.launch, command)
}

func (r *Root) launch(command Command, stdout, stderr io.Writer) (*exec.Cmd, error) {
	cmd := r.command(command, stdout, stderr)
	return cmd, r.start(cmd)
}

func (r *Root) command(command Command, stdout, stderr io.Writer) *exec.Cmd {
	cmd := &exec.Cmd{Args: command.Args, Dir: "/"}
	// Like cloud-init and system services, programs get neither HOME nor USER.
	env := slices.Concat(offlineEnv, []string{"PATH=" + systemPath, "LANG=C.UTF-8"})
	command.configure(cmd, env, stdout, stderr)
	return cmd
}

func (r *Root) start(cmd *exec.Cmd) error {
	return r.do(func() (err error) {
		if cmd.Path, err = findProgram(cmd.Args[0]); err != nil {
			return err
		}
		return cmd.Start()
	})
}

// findProgram is exec.LookPath for the Root's PATH instead of the test's.
func findProgram(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(systemPath) {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", errors.New(name + ": command not found")
}
