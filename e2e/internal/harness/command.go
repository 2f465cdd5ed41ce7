package harness

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

const commandTimeout = 5 * time.Minute

// Command is a program to run.
type Command struct {
	Args  []string // the program, then its arguments
	Env   []string // NAME=value, on top of the sandbox's environment
	Stdin string
}

// Result is how a program ended.
type Result struct {
	ExitCode       int
	Stdout, Stderr string
}

// OK reports whether the program exited with status 0.
func (r Result) OK() bool { return r.ExitCode == 0 }

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\nstdout: %s\nstderr: %s", r.ExitCode, r.Stdout, r.Stderr)
}

// Must fails the test unless the program succeeded, and returns its output.
func (r Result) Must(t testing.TB) string {
	t.Helper()
	if !r.OK() {
		t.Fatal(r)
	}
	return r.Stdout
}

// Exec runs a program to its end on the real file system. Anything that
// changes the system belongs in a Root.
func Exec(t testing.TB, command Command) Result {
	t.Helper()
	return run(t, launchOnHost, command)
}

// A launcher starts a command, on the host or in a Root.
type launcher func(command Command, stdout, stderr io.Writer) (*exec.Cmd, error)

func launchOnHost(command Command, stdout, stderr io.Writer) (*exec.Cmd, error) {
	cmd := exec.Command(command.Args[0], command.Args[1:]...)
	command.configure(cmd, os.Environ(), stdout, stderr)
	return cmd, cmd.Start()
}

func (c Command) configure(cmd *exec.Cmd, baseEnv []string, stdout, stderr io.Writer) {
	cmd.Env = slices.Concat(baseEnv, c.Env)
	cmd.Stdin = strings.NewReader(c.Stdin)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	// A child left in the background would hold the output open for ever.
	cmd.WaitDelay = 2 * time.Second
}

// cannotStart is the exit code of a program that is missing or can't be
// executed. For a generated script that is an outcome like any other.
const cannotStart = 127

func run(t testing.TB, launch launcher, command Command) Result {
	t.Helper()
	requireSandbox(t)
	var stdout, stderr bytes.Buffer
	cmd, err := launch(command, &stdout, &stderr)
	if err != nil {
		return Result{ExitCode: cannotStart, Stderr: err.Error()}
	}
	watchdog := time.AfterFunc(commandTimeout, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait() // The exit code says it all.
	result := Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	if !watchdog.Stop() {
		t.Fatalf("%q still ran after %v: %v", command.Args, commandTimeout, result)
	}
	return result
}
