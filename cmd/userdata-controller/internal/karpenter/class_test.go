package karpenter

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func parseClass(t *testing.T, text string) nodeClass {
	t.Helper()
	class := newNodeClass()
	if err := yaml.Unmarshal([]byte(text), &class.Object); err != nil {
		t.Fatal(err)
	}
	return class
}

func TestFamilyComesFromTheClass(t *testing.T) {
	for _, test := range []struct{ spec, request, family, complaint string }{
		{"{amiFamily: Windows2022}", "{}", "windows2022", ""},
		{"{amiSelectorTerms: [{alias: al2023@v20251007}]}", "{}", "al2023", ""},
		{"{amiFamily: Custom, amiSelectorTerms: [{alias: al2@latest}]}", "{family: Kubeadm}", "kubeadm", ""},
		{"{amiFamily: Custom}", "{}", "", "name one of"},
		{"{amiFamily: Custom}", "{family: custom}", "", "name one of"},
		// Additions alone would never join.
		{"{amiFamily: Custom}", "{family: nodeadm}", "", "name one of"},
		{"{amiFamily: AL2}", "{launcher: self}", "", "launcher"},
		{"{amiFamily: AL2}", "{", "", requestAnnotation},
	} {
		class := parseClass(t, "spec: "+test.spec)
		class.SetAnnotations(map[string]string{requestAnnotation: test.request})
		family, _, err := class.request()
		if family != test.family || err != nil && !strings.Contains(err.Error(), test.complaint) {
			t.Errorf("%+v gives %q, %v", test, family, err)
		}
	}
}

func TestWarningsFromReadingTheAnnotationAreKept(t *testing.T) {
	class := parseClass(t, "spec: {amiFamily: AL2023}")
	class.SetAnnotations(map[string]string{requestAnnotation: "kubeletConfig: {containerLogMaxFiles: 010}"})
	if _, request, err := class.request(); err != nil || len(request.Warnings) != 1 {
		t.Errorf("got the warnings %v, and %v", request.Warnings, err)
	}
}

func TestOnlyOwnOrEmptyUserDataMayBeReplaced(t *testing.T) {
	const (
		ours      = `{manager: userdata-controller, fieldsV1: {"f:spec": {"f:userData": {}}}}`
		theirs    = `{manager: argocd, fieldsV1: {"f:spec": {"f:userData": {}}}}`
		unrelated = `{manager: argocd, fieldsV1: {"f:spec": {"f:role": {}}}}`
	)
	for _, test := range []struct {
		userData, managers string
		want               bool
	}{
		{"a", ours + "," + unrelated, true},
		{"", theirs, true},
		{"a", theirs, false},
		{"a", ours + "," + theirs, false},
		{"a", "", false},
	} {
		class := parseClass(t, "{metadata: {managedFields: ["+test.managers+"]}, spec: {userData: '"+test.userData+"'}}")
		if err := class.checkOwnership(); (err == nil) != test.want {
			t.Errorf("%+v gives %v", test, err)
		}
	}
}

func TestChangesAreNamedWithoutValues(t *testing.T) {
	got := compareSettings(map[string]any{"kept": []any{"a"}, "old": 1, "value": "before"}, map[string]any{"kept": []any{"a"}, "new": 1, "value": "after"})
	if want := "new added, value changed, old removed"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
