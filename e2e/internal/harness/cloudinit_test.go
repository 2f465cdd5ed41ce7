package harness

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func multipart(parts ...string) []byte {
	return []byte("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\n" +
		strings.Join(parts, "\n--B\n") + "\n--B--\n")
}

func TestParseCloudInit(t *testing.T) {
	t.Parallel()
	script := "#!/bin/sh\r\n# " + awkward
	parsed := ParseCloudInit(t, multipart(
		"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\n"+base64.StdEncoding.EncodeToString([]byte(script)),
		"Content-Type: text/x-include-url\n\n#include\nhttp://127.0.0.1:1/more",
	))

	expect.Equal(t, "parsed", parsed, CloudInit{
		Includes: []string{"http://127.0.0.1:1/more"},
		Parts: []Part{{
			Type:          "text/x-shellscript",
			Filename:      "part-001",
			CleanFilename: "part-001",
			Headers: map[string]string{
				"Content-Type":              "text/x-shellscript",
				"Content-Transfer-Encoding": "base64",
				"Content-Disposition":       `attachment; filename="part-001"`,
			},
			Body:   []byte(script),
			Script: []byte("#!/bin/sh\n# " + awkward),
		}},
	})
}
