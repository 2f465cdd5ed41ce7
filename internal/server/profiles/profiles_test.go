package profiles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/userdataserver/userdata-server/internal/base/testfill"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

func load(t *testing.T, files map[string]string) (*Set, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir)
}

func parse(t *testing.T, yaml string) *node.Options {
	t.Helper()
	options, err := render.Parse([]byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return options
}

func TestSelect(t *testing.T) {
	set, err := load(t, map[string]string{
		"b-all.yaml":   "selector: {}",
		"b.yml":        "selector: {families: [AL2023]}",
		"a-calico":     "selector: {matchLabels: {cni: calico}}",
		"c-gpu.json":   `{"selector": {"matchExpressions": [{"key": "gpu", "operator": "In", "values": [1, true]}]}}`,
		"labels.yaml":  "options: {labels: {cni: calico}}",
		"d-chain.yaml": "selector: {matchLabels: {chain: 'yes'}}\noptions: {labels: {gpu: '1'}}",
		"e-karpenter":  "selector: {launchers: [karpenter, managed-node-group]}",
		"f-calico":     "selector: {launchers: [self], clusterSelector: {matchLabels: {cni: calico}}}",
		"g-prod":       "selector: {matchLabels: {a: b}, clusterSelector: {matchExpressions: [{key: prod, operator: Exists}]}}",
		"cluster":      "options: {clusterLabels: {cni: calico}}",
		"launcher":     "options: {launcher: karpenter}",
		"README.md":    "not a profile",
		".hidden.yaml": "not a profile",
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ family, request, want string }{
		{"eks", "{}", "b-all"},
		{"nodeadm", "labels: {cni: calico, gpu: true}", "a-calico b b-all c-gpu"},
		{"eks", "profiles: [labels]", "a-calico b-all labels"},
		{"eks", "profiles: [labels]\nlabels: {cni: other}", "b-all labels"},
		{"eks", "profiles: [b-all, c-gpu, b, c-gpu]", "b-all b c-gpu"},
		{"eks", "labels: {chain: 'yes'}", "b-all d-chain"},
		{"eks", "launcher: karpenter\nclusterLabels: {cni: calico}", "b-all e-karpenter"},
		{"eks", "clusterLabels: {cni: calico, prod: a}", "b-all f-calico"},
		{"eks", "clusterLabels: {prod: a}\nlabels: {a: b}", "b-all g-prod"},
		{"eks", "profiles: [cluster]", "b-all f-calico cluster"},
		{"eks", "profiles: [cluster, launcher]", "b-all e-karpenter cluster launcher"},
		{"eks", "profiles: [launcher]\nlauncher: self", "b-all launcher"},
	} {
		var names []string
		for _, profile := range set.Select(c.family, parse(t, c.request)) {
			names = append(names, profile.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.family, c.request, got, c.want)
		}
	}
}

func TestApply(t *testing.T) {
	const base = `
clusterName: base
clusterCIDR: 10.1.0.0/16
labels: {a: base, b: base}
taints: ["a=base:NoSchedule", "a=base:NoExecute"]
kubeletConfig: {maxPods: 1, kubeReserved: {cpu: 1, memory: 1Gi}}
kubeletFlags: [--v=1, --root-dir=/k, --system-reserved=cpu=1]
awsENILimitedPodDensity: true
customUserData: base
proxy: {httpsProxy: "http://base", noProxy: [base]}
trustedCAs: [{secretRef: {id: base}}]
registries: [{name: a, username: base}, {name: b}]
files: [{path: /a, mode: "0600"}, {path: /b}]
preBootstrap: [base]
ignition: {kubelet: {version: 1.30.0, url: base}, reportProgress: true, staticPods: {a: base}, units: [{name: a, contents: base}]}`
	profile := &Profile{Name: "p", options: *parse(t, base)}
	got := Apply([]*Profile{profile}, parse(t, `
clusterName: own
profiles: [p]
labels: {b: own}
taints: ["a=own:NoSchedule"]
kubeletConfig: {kubeReserved: {cpu: 2}}
kubeletFlags: [--v=2, --system-reserved=memory=1Gi]
awsENILimitedPodDensity: false
customUserData: own
proxy: {noProxy: [own]}
trustedCAs: [own]
registries: [{name: a, mirrors: [own]}]
files: [{path: /a, content: own}]
preBootstrap: [own]
ignition: {kubelet: {version: 1.31.0}, reportProgress: false, staticPods: {b: own}, units: [{name: a, contents: own}]}`))
	want := parse(t, `
clusterName: own
clusterCIDR: 10.1.0.0/16
labels: {a: base, b: own}
taints: ["a=own:NoSchedule", "a=base:NoExecute"]
kubeletConfig: {maxPods: 1, kubeReserved: {cpu: 2, memory: 1Gi}}
kubeletFlags: [--root-dir=/k, --system-reserved=cpu=1, --v=2, --system-reserved=memory=1Gi]
awsENILimitedPodDensity: false
customUserData: own
proxy: {httpsProxy: "http://base", noProxy: [base, own]}
trustedCAs: [own, {secretRef: {id: base}}]
registries: [{name: a, mirrors: [own]}, {name: b}]
files: [{path: /a, content: own}, {path: /b}]
preBootstrap: [base, own]
ignition: {kubelet: {version: 1.31.0}, reportProgress: false, staticPods: {a: base, b: own}, units: [{name: a, contents: own}]}`)
	want.ProfileUserData = []node.ProfileUserData{{Profile: "p", Data: node.Text("base")}}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
	for _, reference := range got.References() {
		reference.Value.Text = "fetched"
	}
	if diff := cmp.Diff(*parse(t, base), profile.options); diff != "" {
		t.Errorf("the profile changed:\n%s", diff)
	}
}

func TestApplyDropsNoField(t *testing.T) {
	var want node.Options
	testfill.Fill(&want)
	want.Profiles, want.ProfileUserData = nil, nil
	if diff := cmp.Diff(&want, Apply(nil, &want)); diff != "" {
		t.Error(diff)
	}
}

func TestBadProfiles(t *testing.T) {
	for content, want := range map[string]string{
		"options:\n  a: b: c":                                   "p.yaml: line 2",
		"options:\n  lables: {}":                                "line 2, column 3: unknown field; the nearest known one is labels",
		"selector:\n  launchers: [asg]":                         "line 2: selector.launchers[0]: must be",
		"selector:\n  clusterSelector: {matchLabels: {a b: c}}": "line 2: selector.clusterSelector",
		"version: 2":                                                                 "line 1: version",
		"options:\n  profiles: [a]":                                                  "line 2: options.profiles",
		"selector:\n  families: [ubuntu]":                                            "line 2: selector.families[0]: unknown family",
		"selector: {matchExpressions: [{operator: Is}]}":                             "line 1: selector",
		"options:\n  labels:\n    k8s.io/a: b":                                       "line 3: options.labels[k8s.io/a]: kubelet refuses",
		"options:\n  taints:\n    - a":                                               "line 3: options.taints[0].effect",
		"options:\n  caBundle: {secretRef: {}}":                                      "line 2: options.caBundle.secretRef.id",
		"options:\n  ignition:\n    variant: x":                                      "line 3: options.ignition.variant",
		"options:\n  customUserData: '[settings.a'":                                  "invalid TOML",
		"selector: {families: [eks, bottlerocket]}\noptions:\n  files: [{path: /a}]": "line 3: options.files: the bottlerocket family",
	} {
		if _, err := load(t, map[string]string{"p.yaml": content}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
	if _, err := load(t, map[string]string{"p.yaml": "{}", "p.json": "{}"}); err == nil || !strings.Contains(err.Error(), "rename one") {
		t.Errorf("two files of one name: %v", err)
	}
}

func TestAProfileMayLeaveThingsToOtherLayers(t *testing.T) {
	const partial = "options:\n  proxy: {noProxy: [a]}\n  kubeletConfig: {imageGCHighThresholdPercent: 70, evictionSoft: {memory.available: 1Gi}}\n  caBundle: {secretRef: {id: a}}"
	if _, err := load(t, map[string]string{"p.yaml": partial}); err != nil {
		t.Error(err)
	}
}
