package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/internal/base/testtext"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// Releases add warnings, so their number must never refuse a request that rendered before.
func TestWarningsPast200AreSummedUp(t *testing.T) {
	for name, tt := range map[string]struct {
		family, fields, custom, item string
	}{
		"settings":        {"bottlerocket", "", "[settings.kubernetes]\n%s", "unknown-%d = 1\n"},
		"host containers": {"bottlerocket", "", "%s", "[settings.host-containers.c%d]\nenabled = false\n"},
		"feature gates":   {"nodeadm", "kubeletConfig: {featureGates: {%s}}", "", "Unknown%d: true, "},
		"gates in a flag": {"eks", "kubeletFlags: ['--feature-gates=%sAllAlpha=false']", "", "Unknown%d=true,"},
		"kubelet fields":  {"eks", "kubeletConfig: {%s}", "", "unknown%d: true, "},
	} {
		t.Run(name, func(t *testing.T) {
			warnings := func(count int) []node.Finding {
				fill := strings.NewReplacer("%s", testtext.Numbered(count, tt.item)).Replace
				return rendered(t, tt.family, withCustom(t, tt.family, fill(tt.fields), fill(tt.custom))).Warnings
			}
			equal(t, "warnings", len(warnings(200)), 200)
			for _, count := range []int{201, 900} {
				got := warnings(count)
				if len(got) != 201 {
					t.Fatalf("%d mistakes gave %d warnings", count, len(got))
				}
				equal(t, "the last code", got[200].Code, got[0].Code)
				contains(t, got[200].Message, "only the first 200 warnings")
			}
		})
	}
}

// Only the first unknown fields get a hint, so those must be the same ones each time.
func TestTheSameWarningsAreListedPast200(t *testing.T) {
	// Two fields with one path, sorted where the hints end.
	tie := "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: {config: {logging.verbosit: 1, logging: {verbosit: 1},\n  " +
		testtext.Numbered(200, "a%d: 1, ") + "}}}\n"
	for name, tt := range map[string]struct{ family, fields, custom string }{
		"two objects":   {"eks", "kubeletConfig: {authentication: {" + testtext.Numbered(150, "webhook%d: 1, ") + "}, logging: {" + testtext.Numbered(150, "verbosity%d: 1, ") + "}}", ""},
		"a tie":         {"nodeadm", "", tie},
		"feature gates": {"nodeadm", "kubeletConfig: {featureGates: {" + testtext.Numbered(450, "Unknown%d: true, ") + "}}", ""},
		"settings":      {"bottlerocket", "", "[settings.kubernetes]\n" + testtext.Numbered(450, "unknown-%d = 1\n")},
	} {
		o := withCustom(t, tt.family, tt.fields, tt.custom)
		first := rendered(t, tt.family, o).Warnings
		for range 10 {
			if !slices.Equal(rendered(t, tt.family, o).Warnings, first) {
				t.Errorf("%s: the warnings changed between calls", name)
				break
			}
		}
	}
}

func TestManyWarningsHideNoOtherKind(t *testing.T) {
	custom := "[settings.kubernetes]\nmax-pods = 20\n" + testtext.Numbered(900, "a%d = 1\n")
	result := rendered(t, "bottlerocket", withCustom(t, "bottlerocket", "kubeletConfig: {maxPods: 30}", custom))
	if !slices.ContainsFunc(result.Warnings, func(f node.Finding) bool { return f.Code == node.CodeOverridden }) {
		t.Error("nothing tells of the max-pods that was replaced")
	}
}

// The warnings that aren't listed may be about any field.
func TestStrictPassesUnlistedWarningsOnlyByTheirCode(t *testing.T) {
	strict := render.Params{MaxSize: render.NoLimit, Strict: true}
	o := options(t, "eks", "kubeletConfig: {"+testtext.Numbered(300, "unknown%d: true, ")+"}")
	o.AllowWarnings = []string{"unknown-field:kubeletConfig"}
	contains(t, fmt.Sprint(refused(t, "eks", o, strict)), "only the first 200 warnings")
	o.AllowWarnings = []string{"unknown-field"}
	if _, err := render.New().Render("eks", o, strict); err != nil {
		t.Error(err)
	}
}

func TestManyWarningsHideNoError(t *testing.T) {
	settings, gates := "[settings.kubernetes]\n"+testtext.Numbered(900, "a%d = 1\n"), testtext.Numbered(900, "A%d: true, ")
	for want, tt := range map[string]struct{ family, fields, custom string }{
		"unknown-field kubeletConfig.maxPod":                           {"bottlerocket", "kubeletConfig: {maxPod: 1}", settings},
		"wrong-type customUserData":                                    {"bottlerocket", "", settings + "max-pods = 'many'\n"},
		"unknown-field kubeletConfig.featureGates[InstanceIdNodeName]": {"nodeadm", "kubeletConfig: {featureGates: {" + gates + "InstanceIdNodeName: true}}", ""},
	} {
		expect(t, refused(t, tt.family, withCustom(t, tt.family, tt.fields, tt.custom), unlimited), want)
	}
}

func TestTheSameErrorsAreListedPast200(t *testing.T) {
	for family, o := range map[string]*node.Options{
		"eks":          options(t, "eks", "labels: {"+testtext.Numbered(900, "-%d: a, ")+"}"),
		"windows":      options(t, "windows", "kubeletConfig: {"+testtext.Numbered(900, "unknown%d: true, ")+"}"),
		"nodeadm":      options(t, "nodeadm", "kubernetesVersion: '1.34'\nkubeletConfig: {featureGates: {"+testtext.Numbered(900, "Unknown%d: true, ")+"}}"),
		"kubeadm":      options(t, "kubeadm", "kubeletConfig: {kubeReserved: {"+testtext.Numbered(900, "r%d: '1', ")+"}}"),
		"bottlerocket": withCustom(t, "bottlerocket", "bottlerocket: {version: 1.40.0}", "[settings.kubernetes]\n"+testtext.Numbered(900, "unknown-%d = 1\n")),
	} {
		first := refused(t, family, o, unlimited)
		for range 3 {
			equal(t, family, refused(t, family, o, unlimited), first)
		}
	}
}
