package handlers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/render/node"
)

func TestExplain(t *testing.T) {
	f := newFixture(t, clientsFile)
	answer := f.post("nodeadm?format=explain", withSecret("{id: ok/a}")+"\nlabels: {cni: cilium, b: null}")
	expect(t, answer, 200)
	report := decode[node.Report](t, answer)
	for _, want := range []node.Setting{{Path: "labels[cni]", Value: "cilium", Source: "request"}, {Path: "clusterName", Value: "demo", Source: "profiles[demo]"}} {
		if !slices.ContainsFunc(report.Settings, func(s node.Setting) bool { return s.Path == want.Path && s == want }) {
			t.Errorf("no %v in %s", want, answer.Body)
		}
	}
	if len(report.Warnings) != 1 || report.Warnings[0].Field != "labels[b]" || strings.Contains(answer.Body.String(), canary) {
		t.Errorf("want one warning and no secret in %s", answer.Body)
	}
	hasAll(t, f.logs.String(), `"outcome":"explained"`)
	expect(t, f.post("nodeadm?format=explain", "clusterName: a"), 422, "caBundle")
}

func TestTheFamilyInARequestMustAgreeWithThePath(t *testing.T) {
	f := newFixture(t, "")
	expect(t, f.post("al2023", "family: nodeadm\nprofiles: [demo]"), 200, "NodeConfig")
	expect(t, f.post("eks", "family: nodeadm\nprofiles: [demo]"), 422, `"field": "family"`)
}

func TestTheServersOwnWarningsFailStrictUnlessAllowed(t *testing.T) {
	f := newFixture(t, "")
	manyLabels := "labels:\n"
	for i := range 51 {
		manyLabels += fmt.Sprintf("  a%d: b\n", i)
	}
	for _, c := range []struct{ request, allowance, text string }{
		{"kubeletConfig: {maxPods: 0110}", "invalid:kubeletConfig.maxPods", "octal"},
		{"labels: {a: null}", "wrong-type", "is null"},
		{"labels: {" + strings.Repeat("a", 41) + "/" + strings.Repeat("b", 41) + ": c}", "limitation:autoscalerTags", "over 128 characters"},
		{manyLabels, "limitation:autoscalerTags", "there are 51"},
	} {
		request := "profiles: [demo]\n" + c.request
		expect(t, f.post("nodeadm?format=json", request), 200, c.text)
		expect(t, f.post("nodeadm?format=json&strict=yes", request), 422, c.text)
		expect(t, f.post("nodeadm?format=json&strict=yes", request+"\nallowWarnings: ['"+c.allowance+"']"), 200, c.text)
	}
	expect(t, f.post("nodeadm?format=json&strict=true", "profiles: [demo]\nlabels: {"+strings.Repeat("a", 41)+"/"+strings.Repeat("b", 40)+": c}"), 200)
}

func TestOtherToolsFilesAreSentToImport(t *testing.T) {
	f := newFixture(t, "")
	expect(t, f.post("nodeadm", `{"cluster": {"name": "a", "endpoint": "https://a.example.com"}}`), 422, "describe-cluster", "import")
	expect(t, f.post("nodeadm", "kind: EC2NodeClass\n---\nkind: NodePool"), 400, "import")
}
