package jsonenc

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/userdataserver/userdata-server/render/node"
)

// Pointers hold these bytes, so a difference would replace nodes.
func TestCompactEqualsTheStandardLibrary(t *testing.T) {
	const text = "<a> & \u2028 \b ü"
	options := &node.Options{
		ClusterName: text, CABundle: node.Text(text), BootstrapToken: node.Secret(text), Labels: map[string]string{"b": text, "a": ""},
		Taints: []node.Taint{}, KubeletConfig: node.KubeletConfig{
			"z": json.Number("12345678901234567890.10"), "a": []any{json.Number("1"), 1e21, nil, []string(nil)},
			"raw": json.RawMessage(`{"a": 1}`), "duration": time.Second,
		},
	}
	want, wantErr := json.Marshal(options)
	if got, err := Compact(options); err != nil || wantErr != nil || string(got) != string(want) {
		t.Errorf("got %s, %v\nwant %s, %v", got, err, want, wantErr)
	}
}

func TestIndentedWritesNumbersAsNumbers(t *testing.T) {
	const want = "{\n  \"a\": 1.50,\n  \"b\": []\n}\n"
	if got := Indented(map[string]any{"a": json.Number("1.50"), "b": []string(nil)}); string(got) != want {
		t.Errorf("got %s", got)
	}
}
