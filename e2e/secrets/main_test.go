package secrets

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

func TestMain(m *testing.M) { harness.Main(m) }

// object is a request, or a part of one.
type object map[string]any

func secretRef(fields object) object { return object{"secretRef": fields} }

// request returns a body for a cluster and the given options.
func request(t *testing.T, options object) string {
	t.Helper()
	fields := object{
		"clusterName":     "test",
		"clusterEndpoint": "https://127.0.0.1:1",
		"caBundle":        string(testpki.NewCA(t).CertPEM),
		"clusterCIDR":     harness.ServiceCIDR,
	}
	maps.Copy(fields, options)
	body, err := json.Marshal(fields)
	expect.NoError(t, err)
	return string(body)
}

// echoRequest makes the custom family answer with a secret's bytes and nothing else.
func echoRequest(t *testing.T, ref object) string {
	t.Helper()
	body, err := json.Marshal(object{"customUserData": secretRef(ref)})
	expect.NoError(t, err)
	return string(body)
}

func renderCommand(t *testing.T, family, body string, from settings) harness.Command {
	t.Helper()
	return harness.Command{Args: append([]string{harness.Binary(t), "render", family}, from.args...), Env: from.env, Stdin: body}
}

func runRender(t *testing.T, family, body string, from settings) harness.Result {
	t.Helper()
	return harness.Exec(t, renderCommand(t, family, body, from))
}

// wantNoSecret looks for the canary, also in base64 at each of its three offsets.
func wantNoSecret(t *testing.T, what, text string) {
	t.Helper()
	spellings := []string{canary}
	for offset := range 3 {
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(canary[offset:offset+9])))
	}
	for _, spelling := range spellings {
		if strings.Contains(text, spelling) {
			t.Errorf("%s holds a secret, as %s:\n%s", what, spelling, text)
		}
	}
}
