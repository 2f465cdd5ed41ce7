// Package deploy tests the ways to install the server: the chart, the image,
// the release archives and go install.
//
// No test is parallel: pods listen on the chart's fixed ports, and one build
// takes every core.
package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

func TestMain(m *testing.M) {
	// The sandbox has no network, and the Dockerfile and go install want more
	// of the module graph than a build leaves in the cache.
	if out, err := exec.Command("go", "-C", "../..", "mod", "download").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "go mod download: %v\n%s", err, out)
		os.Exit(1)
	}
	harness.Main(m)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	expect.NoError(t, err)
	return string(data)
}

// decode reads JSON or YAML.
func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	expect.NoError(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := yaml.Marshal(value)
	expect.NoError(t, err)
	return string(data)
}

// try runs a quick program.
func try(t *testing.T, args ...string) harness.Result {
	t.Helper()
	return harness.Exec(t, harness.Command{Args: args})
}

// build runs a program that compiles, which with a cold cache can outlast the
// harness's limit on a command.
func build(t *testing.T, dir string, env []string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
}

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(try(t, "go", "env", name).Must(t))
}
