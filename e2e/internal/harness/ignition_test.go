package harness

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func ignition(fields string) []byte {
	return []byte(`{"ignition": {"version": "3.4.0"}, ` + fields + `}`)
}

func TestApplyIgnition(t *testing.T) {
	t.Parallel()
	child := ignition(fmt.Sprintf(`"storage": {
		"files": [
			{"path": "/etc/note", "mode": 384, "append": [{"source": "data:,%%20there"}],
			 "contents": {"compression": "gzip", "source": "data:;base64,H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA=="}},
			{"path": "/opt/bin/tool", "mode": 493,
			 "contents": {"source": "https://files.test/tool", "verification": {"hash": "sha256-%x"}}}],
		"links": [{"path": "/etc/tool", "target": "/opt/bin/tool"}]},
		"systemd": {"units": [{"name": "tool.service", "contents": "[Service]\nExecStart=/opt/bin/tool",
			"dropins": [{"name": "a.conf", "contents": "[Unit]\nAfter=network.target"}]}]}`, sha256.Sum256([]byte("tool"))))
	root := NewRoot(t)
	root.ApplyIgnition(
		[]byte(`{"ignition": {"version": "3.4.0", "config": {"merge": [{"source": "https://files.test/child"}]}}}`),
		Remote{"https://files.test/child": string(child), "https://files.test/tool": "tool"})

	expect.Equal(t, "content", root.ReadFile("/etc/note"), "hello there")
	expect.Equal(t, "mode", root.Mode("/etc/note"), 0o600)
	expect.Equal(t, "link", root.Readlink("/etc/tool"), "/opt/bin/tool")
	expect.Equal(t, "After", root.Unit("tool.service").Words("Unit.After"), []string{"network.target"})
	root.VerifyUnits("tool.service")
}

func TestApplyIgnitionFails(t *testing.T) {
	t.Parallel()
	for message, file := range map[string]string{
		"nused key typo":      `"path": "/a", "typo": 1`,
		"overwrite isn't set": `"path": "/etc/hosts", "contents": {"source": "data:,a"}`,
		"doesn't provide":     `"path": "/a", "contents": {"source": "https://files.test/a"}`,
		"the config expects":  fmt.Sprintf(`"path": "/a", "contents": {"source": "data:,a", "verification": {"hash": "sha256-%064d"}}`, 0),
	} {
		wantFailure(t, message, func(t testing.TB) {
			NewRoot(t).ApplyIgnition(ignition(`"storage": {"files": [{`+file+`}]}`), nil)
		})
	}
}
