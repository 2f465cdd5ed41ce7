package consumers_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// object is a JSON object.
type object = map[string]any

// request is the body of a request.
type request object

func parseYAML(t *testing.T, text string) object {
	t.Helper()
	parsed := object{}
	expect.NoError(t, yaml.UnmarshalStrict([]byte(text), &parsed))
	return parsed
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	expect.NoError(t, err)
	return string(encoded)
}

func readRepoFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(harness.RepoPath(path))
	expect.NoError(t, err)
	return string(content)
}

func load(t *testing.T, path string) request {
	t.Helper()
	return parseYAML(t, readRepoFile(t, path))
}

// minimal holds only the cluster's name, endpoint, CA and service range.
func minimal(t *testing.T) request {
	t.Helper()
	return load(t, "examples/profiles/demo.yaml")["options"].(object)
}

// with returns a copy in which the given top-level fields are replaced.
func (r request) with(fields object) request {
	changed := maps.Clone(r)
	maps.Copy(changed, fields)
	return changed
}

func (r request) text(field string) string {
	text, _ := r[field].(string)
	return text
}

func (r request) tryRender(t *testing.T, family string, flags ...string) harness.Result {
	t.Helper()
	args := []string{harness.Binary(t), "render", family, "--max-size=0"}
	return harness.Exec(t, harness.Command{Args: append(args, flags...), Stdin: toJSON(t, r)})
}

func (r request) render(t *testing.T, family string, flags ...string) []byte {
	t.Helper()
	return []byte(r.tryRender(t, family, flags...).Must(t))
}

// kubeletSettings is what a request asks of kubelet.
type kubeletSettings struct {
	Labels        map[string]string
	Taints        []taint
	KubeletConfig object
	KubeletFlags  []string
}

func (r request) kubeletSettings(t *testing.T) kubeletSettings {
	t.Helper()
	var settings kubeletSettings
	expect.NoError(t, json.Unmarshal([]byte(toJSON(t, r)), &settings))
	return settings
}

// taint is a taint in the spelling of kubelet's flag.
type taint string

// UnmarshalJSON reads either spelling.
func (t *taint) UnmarshalJSON(data []byte) error {
	var fields harness.Taint
	if json.Unmarshal(data, &fields) != nil {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = spellTaint(fields)
	return nil
}

func spellTaint(t harness.Taint) taint {
	return taint(strings.TrimSuffix(t.Key+"="+t.Value, "=") + ":" + t.Effect)
}

// commandLine spells the labels, taints and flags as a person would for kubelet.
func (s kubeletSettings) commandLine() []string {
	var flags, labels, taints []string
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		labels = append(labels, key+"="+s.Labels[key])
	}
	if len(labels) > 0 {
		flags = append(flags, "--node-labels="+strings.Join(labels, ","))
	}
	for _, taint := range s.Taints {
		taints = append(taints, string(taint))
	}
	if len(taints) > 0 {
		flags = append(flags, "--register-with-taints="+strings.Join(taints, ","))
	}
	return append(flags, s.KubeletFlags...)
}
