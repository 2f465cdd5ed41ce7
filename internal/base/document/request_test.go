package document

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/userdataserver/userdata-server/internal/base/testfill"
	"github.com/userdataserver/userdata-server/render/node"
)

// untilRemembered is how often a request is read before the cache answers it.
const untilRemembered = 3

func TestRequestsThatDifferInLabelsAreReadOnce(t *testing.T) {
	requests := NewRequests()
	var options [untilRemembered]node.Options
	for i := range options {
		request := fmt.Sprintf(`{"kubeletFlags": ["--v=2"], "labels": {"node": "%d"}, "clusterName": "demo"}`, i)
		if err := requests.Decode([]byte(request), &options[i]); err != nil || options[i].Labels["node"] != fmt.Sprint(i) {
			t.Fatalf("got %v and %v", options[i].Labels, err)
		}
	}
	if &options[1].KubeletFlags[0] != &options[2].KubeletFlags[0] {
		t.Error("the last request was read anew")
	}
}

func TestAResolvedSecretReachesNoOtherRequest(t *testing.T) {
	var all node.Options
	testfill.Fill(&all)
	all.ProfileUserData = nil
	const ref = `{"secretRef": {"id": "a"}}`
	request := []byte(strings.ReplaceAll(`{"labels": {}, "caBundle": REF, "bootstrapToken": REF, "customUserData": REF,
		"trustedCAs": [REF], "registries": [{"password": REF}], "files": [{"content": REF}]}`, "REF", ref))
	requests := NewRequests()
	for range untilRemembered + 1 {
		var options node.Options
		if err := requests.Decode(request, &options); err != nil || len(options.References()) != len(all.References()) {
			t.Fatalf("the request must have a reference in each field that takes one: %v", err)
		}
		for _, reference := range options.References() {
			if reference.Value.Fetched {
				t.Errorf("%s has an earlier request's secret", reference.Field)
			}
			reference.Value.Text, reference.Value.Fetched = "hunter2", true
		}
	}
}

// Whatever was read before, a request gives the options and the faults that it gives alone.
func FuzzRequests(f *testing.F) {
	for _, seed := range []string{
		asJSON, asYAML, `{"labels": {"a": "b"}, "labels": {"c": "d"}}`, `{"labels": null, "labels": {}}`, `{"labels": ["a"]}`,
		`{"clusterName": "\\\"labels\"{", "labels": {"a\\": "}\""}}`, `{"kubeletConfig": {"labels": {"a": "b"}}}`, `{"labels" {}}`,
		`{"labels": {"a": 1}}`, `{"labels": {"a": null}}`, `{"labels": {"a": "b", "a": "c"}}`, "{\"labels\": {\"a\": \"\xff\"}}",
		`{"labels": {"a": "b"]}`, `{"\u006cabels": {"a": "b"}}`, `{"clusterName": "labels" {}}`, `{"labels": {}} x`,
	} {
		f.Add([]byte(asJSON), []byte(seed))
	}
	f.Fuzz(func(t *testing.T, earlier, later []byte) {
		requests := NewRequests()
		for _, data := range [][]byte{earlier, later} {
			var want node.Options
			wantErr := Decode(data, &want)
			for range untilRemembered {
				var got node.Options
				if err := requests.Decode(data, &got); fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
					t.Fatalf("got %v, want %v\n%s", err, wantErr, cmp.Diff(want, got))
				}
			}
		}
	})
}
