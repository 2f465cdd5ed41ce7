package hostsetup

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

func TestMain(m *testing.M) { harness.Main(m) }

// object is a request, or a part of one.
type object map[string]any

// with returns a copy that has the fields of more too, merging nested objects.
func (o object) with(more object) object {
	merged := object{}
	maps.Copy(merged, o)
	for name, value := range more {
		if nested, isObject := value.(object); isObject {
			earlier, _ := merged[name].(object)
			value = earlier.with(nested)
		}
		merged[name] = value
	}
	return merged
}

// render returns the userdata for a cluster and the given options. A profile
// may add YAML that JSON can't spell.
func render(t *testing.T, family string, options object, profile string) []byte {
	t.Helper()
	request := object{
		"clusterName":     "test",
		"clusterEndpoint": "https://127.0.0.1:1",
		"caBundle":        string(testpki.NewCA(t).CertPEM),
		"clusterCIDR":     harness.ServiceCIDR,
	}.with(options)
	args := []string{harness.Binary(t), "render", family}
	if profile != "" {
		dir := t.TempDir()
		expect.NoError(t, os.WriteFile(dir+"/extra.yaml", []byte(profile), 0o600))
		args, request["profiles"] = append(args, "--profiles", dir), []string{"extra"}
	}
	return []byte(harness.Exec(t, harness.Command{Args: args, Stdin: toJSON(t, request)}).Must(t))
}

func toJSON(t *testing.T, o object) string {
	t.Helper()
	body, err := json.Marshal(o)
	expect.NoError(t, err)
	return string(body)
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func steps(root *harness.Root, names ...string) []string { return root.Steps(names...) }
