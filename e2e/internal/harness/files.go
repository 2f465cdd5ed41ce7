package harness

import (
	"os"
	"path/filepath"
	"testing"
)

// TempFile writes a file that lasts as long as the test, and returns its path.
// It isn't visible in a Root.
func TempFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// memoryDir is t.TempDir on the sandbox's tmpfs.
func memoryDir(t testing.TB) string {
	t.Helper()
	requireSandbox(t)
	dir, err := os.MkdirTemp("/run", "")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
