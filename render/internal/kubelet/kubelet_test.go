package kubelet

import (
	"encoding/json"
	stdflag "flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/kubelet/config/v1beta1"
	"pgregory.net/rapid"

	"github.com/userdataserver/userdata-server/render/internal/schema"
)

func TestMain(m *testing.M) {
	_ = stdflag.Set("rapid.seed", "1")
	_ = stdflag.Set("rapid.checks", "5000")
	os.Exit(m.Run())
}

var update = stdflag.Bool("update", false, "rewrite schema.json")

func TestGoldenSchema(t *testing.T) {
	want := schema.For[v1beta1.KubeletConfiguration]()
	if *update {
		encoded, _ := json.MarshalIndent(want, "", " ")
		if err := os.WriteFile("schema.json", append(encoded, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, Schema, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("run make golden:\n%s", diff)
	}
}

func agreesWithKubernetes(t interface{ Fatalf(string, ...any) }, text string) {
	if got, want := isQualifiedName(text), len(content.IsLabelKey(text)) == 0; got != want {
		t.Fatalf("as a key, %q: got %t", text, got)
	}
	if got, want := isValue(text), len(content.IsLabelValue(text)) == 0; got != want {
		t.Fatalf("as a value, %q: got %t", text, got)
	}
}

func TestLabelChecksEqualKubernetes(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "a", "Z", "0", "-", "_", ".", "/", " ", "é", "\n", strings.Repeat("x", 62), strings.Repeat("y", 252)})
	rapid.Check(t, func(t *rapid.T) {
		agreesWithKubernetes(t, strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), ""))
	})
}

func FuzzLabelChecks(f *testing.F) {
	f.Add("a-b.example/C_d")
	f.Fuzz(func(t *testing.T, text string) { agreesWithKubernetes(t, text) })
}

func TestTablesNameRealFields(t *testing.T) {
	fields := slices.Concat(slices.Collect(maps.Values(configFlags)), slices.Collect(maps.Keys(fieldRules)),
		slices.Collect(maps.Keys(entryRules)), slices.Collect(maps.Keys(fieldsSince)))
	for field, nested := range nestedRules {
		fields = append(fields, field+"."+nested.field)
	}
	for _, field := range fields {
		if !Knows(field) {
			t.Errorf("KubeletConfiguration has no %s", field)
		}
	}
	if !slices.IsSorted(knownGates) {
		t.Error("gates.txt must be sorted")
	}
}

func TestParseFlags(t *testing.T) {
	got := ParseFlags([]string{"--max_pods", "9", "--fail-swap-on", "word", "-v=x", "--node-ip=::"})
	want := []ParsedFlag{
		{Name: "max-pods", Value: "9", HasValue: true, Field: "maxPods", FieldValue: int64(9)},
		{Name: "fail-swap-on", Field: "failSwapOn", FieldValue: true},
		{Value: "word"},
		{Name: "v", Value: "x", HasValue: true, Field: "logging.verbosity"},
		{Name: "node-ip", Value: "::", HasValue: true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
