package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Tool returns the path of a program that "make tools" installed. The path
// also works inside a Root.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return ToolsPath(t, filepath.Join("bin", name))
}

// ToolsPath returns the path of any file or directory that "make tools" installed.
func ToolsPath(t testing.TB, name string) string {
	t.Helper()
	requireSandbox(t)
	path := filepath.Join(os.Getenv(toolsVar), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run make tools", err)
	}
	return path
}

// TerraformPluginDir returns the value for "terraform init -plugin-dir", where
// it finds the http provider without a network.
func TerraformPluginDir(t testing.TB) string {
	t.Helper()
	return ToolsPath(t, "conda/plugins")
}

// findTools takes a relative TOOLS_DIR from the top of the checkout, where make runs.
func findTools(repo string) (string, error) {
	dir := cmp.Or(os.Getenv(toolsVar), ".tools")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(repo, dir)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", fmt.Errorf("%w: run make tools", err)
	}
	return dir, nil
}
