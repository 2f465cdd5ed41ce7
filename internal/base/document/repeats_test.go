package document

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/userdataserver/userdata-server/render/node"
)

func TestOnlyTheFieldsThatChangedAreReadAgain(t *testing.T) {
	var options [2]node.Options
	h := newHistory[node.Options]()
	for i := range options {
		request := fmt.Sprintf(`{"kubeletConfig": {"maxPods": %d}, "kubeletFlags": ["--v=2"]}`, i)
		if !h.read([]byte(request), &options[i]) || fmt.Sprint(options[i].KubeletConfig["maxPods"]) != fmt.Sprint(i) {
			t.Fatalf("got %v", options[i].KubeletConfig)
		}
	}
	if &options[0].KubeletFlags[0] != &options[1].KubeletFlags[0] {
		t.Error("the flags were read again")
	}
}

// Whatever was read before, a request gives the options and the findings that it gives alone.
func FuzzReader(f *testing.F) {
	for _, seed := range [][2]string{
		{asJSON, asYAML}, {asJSON, `{"clusterName": "demo"}`}, {asJSON, `{"clusterName": "demo", "clusterName": "demo"}`},
		{`{"clusterName": 1}`, `{"clusterName": 12}`}, {`{"labels": {"a": null}}`, `{"labels": {"a": null}}`},
		{"{\"labels\": {\n}}", "{\"labels\": {\n}, \"x\": 1}"}, {`{"labels": {"a": "b"}}`, `{"clusterLabels": {"a": "b"}, "labels": null}`},
		{`{"taints": ["a"]}`, `{"taints": ["a"]]}`}, {`{"taints": []}`, `{"taints": [], "clusterName": "` + "\xff" + `"}`},
	} {
		f.Add([]byte(seed[0]), []byte(seed[1]))
	}
	f.Fuzz(func(t *testing.T, earlier, later []byte) {
		var reader Reader[node.Options]
		for _, data := range [][]byte{earlier, later, later, earlier} {
			var want, got node.Options
			wantFindings, gotFindings := fmt.Sprint(Read(data, &want)), fmt.Sprint(reader.Read(data, &got))
			if gotFindings != wantFindings || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, want %v\n%s", gotFindings, wantFindings, cmp.Diff(want, got))
			}
		}
	})
}
