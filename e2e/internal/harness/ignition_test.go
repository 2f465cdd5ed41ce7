package harness

import (
	"fmt"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func ignition(fields string) []byte {
	return []byte(`{"ignition": {"version": "3.4.0"}, ` + fields + `}`)
}

func TestParseIgnitionMergesWhatItFetches(t *testing.T) {
	t.Parallel()
	child := ignition(`"storage": {"files": [{"path": "/etc/note",
		"contents": {"compression": "gzip", "source": "data:;base64,H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA=="}}]}`)
	config := ParseIgnition(t,
		[]byte(`{"ignition": {"version": "3.4.0", "config": {"merge": [{"source": "https://files.test/child"}]}}}`),
		Remote{"https://files.test/child": string(child)})

	expect.Equal(t, "content", string(Remote{}.Fetch(t, config.Storage.Files[0].Contents)), "hello")
}

func TestParseIgnitionFails(t *testing.T) {
	t.Parallel()
	for message, file := range map[string]string{
		"nused key typo":     `"path": "/a", "typo": 1`,
		"doesn't provide":    `"path": "/a", "contents": {"source": "https://files.test/a"}`,
		"the config expects": fmt.Sprintf(`"path": "/a", "contents": {"source": "data:,a", "verification": {"hash": "sha256-%064d"}}`, 0),
	} {
		wantFailure(t, message, func(t testing.TB) {
			config := ParseIgnition(t, ignition(`"storage": {"files": [{`+file+`}]}`), nil)
			Remote{}.Fetch(t, config.Storage.Files[0].Contents)
		})
	}
}
