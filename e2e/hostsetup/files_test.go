package hostsetup

import (
	"fmt"
	"io/fs"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// file is one item of files. A mode of 0 is left to the default.
type file struct {
	path, content string
	mode          fs.FileMode
}

// contents are what quoting, MIME and EC2Launch tend to break.
var contents = map[string]string{
	"text":       "two\nlines\n",
	"no-newline": "x",
	"empty":      "",
	"blank-ends": "\n\n  padded \t\n\n",
	"quotes":     `it's "$(mark injected)" ` + "`mark injected` $HOME %s %40 \\n \\\nEOF\n'@\n",
	"crlf":       "a\r\nb\r\n",
	"non-ascii":  "é 日本語 ‘curly’ 🙂\n",
	"markup":     "MIME-Version: 1.0\n--//\n</powershell><persist>true</persist>\n",
	"binary":     everyByte(),
}

func everyByte() string {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return string(all)
}

// filesProfile spells the files in YAML, which unlike JSON can hold any bytes.
func filesProfile(files []file) string {
	profile := "options:\n  files:\n"
	for _, f := range files {
		mode := ""
		if f.mode != 0 {
			mode = fmt.Sprintf(`, mode: "%04o"`, f.mode)
		}
		profile += fmt.Sprintf("    - {path: %q, content: !!binary %q%s}\n", f.path, encode(f.content), mode)
	}
	return profile
}

func TestFilesLand(t *testing.T) {
	files := []file{
		{"/etc/replaced", "new", 0o640},
		{"/opt/new/deep/tool", "#!/bin/sh\n", 0o755},
		{"/etc/private", "a", 0o600},
		{"/etc/read-only", "a", 0o400},
		{`/opt/a b/it's "$HOME" $(mark injected) 100%s \n;&*[a]`, "a", 0},
		{"/opt/-rf/--help", "a", 0},
		{"/opt/é/日本語", "a", 0},
	}
	for name, content := range contents {
		files = append(files, file{"/etc/test/" + name, content, 0})
	}
	onEach(t, linuxImages, func(t *testing.T, node *linuxNode) {
		node.WriteFile("/etc/replaced", "the image's longer content", 0o666)
		node.boot(nil, filesProfile(files))

		for _, f := range files {
			wantFile(t, node.Root, f)
		}
		expect.Equal(t, "mode of a new directory", node.Mode("/opt/new/deep"), fs.ModeDir|0o755)
		expect.Equal(t, "steps", node.Steps(node.bootstrap), []string{node.bootstrap})
	})
}

func wantFile(t *testing.T, root *harness.Root, want file) {
	t.Helper()
	if want.mode == 0 {
		want.mode = 0o644
	}
	expect.Equal(t, want.path, root.ReadFile(want.path), want.content)
	expect.Equal(t, "mode of "+want.path, root.Mode(want.path), want.mode)
}
