package harness

import (
	"encoding/base64"
	"fmt"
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

func TestRunCloudInitKeepsItsOrder(t *testing.T) {
	t.Parallel()
	root := NewRoot(t)
	root.StandIn("mark")
	runs := root.RunCloudInit(ParseCloudInit(t, multipart(
		"Content-Type: text/x-shellscript\n\n#!/bin/sh\nmark unnamed",
		"Content-Type: text/x-shellscript\nContent-Disposition: attachment; filename=\"~a b\"\n\n#!/bin/sh\nmark named; exit 4",
		"Content-Type: text/x-shellscript\n\nmark no-shebang",
		"Content-Type: text/cloud-boothook\n\n#cloud-boothook\n#!/bin/sh\nmark boothook",
	)))

	var outcomes []string
	for _, run := range runs {
		outcomes = append(outcomes, fmt.Sprint(run.Filename, " ", run.ExitCode))
	}
	expect.Equal(t, "runs", outcomes, []string{"part-004 0", "ab 4", "part-001 0", "part-003 127"})
	expect.Equal(t, "calls", root.CallLines(), []string{"mark boothook", "mark named", "mark unnamed"})
}
