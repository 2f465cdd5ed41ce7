package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAFolderIsRenderedWholeOrNotAtAll(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	files := map[string]string{
		"a.yaml": "family: custom\ncustomUserData: one\nlabels: {a: b}", "b.JSON": `{"family": "custom", "customUserData": "two"}`, "README.md": "no request",
	}
	expect := func(wantCode int, wantStderr ...string) {
		t.Helper()
		stdout, stderr, code := run(t, "", "render", "-f", mount(t, t.TempDir(), files), "--out", out)
		for _, want := range wantStderr {
			if code != wantCode || stdout != "" || !strings.Contains(stderr, want) {
				t.Errorf("exit %d, want %d and %q:\n%s", code, wantCode, want, stderr)
			}
		}
		written := map[string]string{}
		entries, _ := os.ReadDir(out)
		for _, entry := range entries {
			content, _ := os.ReadFile(filepath.Join(out, entry.Name()))
			written[entry.Name()] = string(content)
		}
		if diff := cmp.Diff(map[string]string{"a.userdata": "one", "b.userdata": "two"}, written); diff != "" {
			t.Error(diff)
		}
	}
	expect(0, "a.yaml: labels: ")
	files["a.yaml"], files["b.yml"], files["c.yaml"], files["d.yaml"] = "family: custom\ncustomUserData: new", files["b.JSON"], "family: eks", "["
	expect(1, "b.yml: another request", "c.yaml: caBundle: ", "d.yaml: line 1")
}

func TestAnOutputNeverOverwritesItsRequest(t *testing.T) {
	dir := mount(t, t.TempDir(), map[string]string{"a.json": `{"customUserData": "a"}`})
	if _, stderr, code := run(t, "", "render", "custom", "-f", dir, "--out", dir, "--format", "json"); code != 1 || !strings.Contains(stderr, "overwrite") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}
