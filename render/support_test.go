package render_test

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

const fetchOn = "files[].content.secretRef.fetchOn"

// uses lists a request for each option, and for each value of one that has few.
var uses = []struct{ option, value, yaml string }{
	{"clusterName", "", "clusterName: other"},
	{"clusterEndpoint", "", "clusterEndpoint: https://other"},
	{"caBundle", "", "caBundle: " + b64(caPEM+caPEM)},
	{"clusterCIDR", "", "clusterCIDR: 10.9.0.0/16"},
	{"kubernetesVersion", "", "kubernetesVersion: '1.30'"},
	{"labels", "", "labels: {a: b}"},
	{"taints", "", "taints: ['a:NoSchedule']"},
	{"containerRuntime", "containerd", "containerRuntime: containerd"},
	{"containerRuntime", "dockerd", "containerRuntime: dockerd"},
	{"containerRuntime", "crio", "containerRuntime: crio"},
	{"kubeletConfig", "", "kubeletConfig: {maxPods: 9}"},
	{"kubeletFlags", "", "kubeletFlags: [--v=4]"},
	{"awsENILimitedPodDensity", "", "awsENILimitedPodDensity: false"},
	{"instanceStorePolicy", "RAID0", "instanceStorePolicy: RAID0"},
	{"instanceStorePolicy", "RAID10", "instanceStorePolicy: RAID10"},
	{"instanceStorePolicy", "Mount", "instanceStorePolicy: Mount"},
	{"bootstrapToken", "", "bootstrapToken: zzzzzz.0123456789abcdef"},
	{"customUserData", "", ""},
	{"proxy", "", "proxy: {httpsProxy: 'http://p:1'}"},
	{"trustedCAs", "", "trustedCAs: [" + b64(caPEM) + "]"},
	{"registries", "", "registries: [{name: a, mirrors: ['https://m']}]"},
	{"registries", "", "registries: [{name: a, username: u, password: p}]"},
	{"files", "", "files: [{path: /etc/a, content: b}]"},
	{fetchOn, "", "files: [{path: /etc/a, content: {secretRef: {id: s, fetchOn: node}}}]"},
	{"preBootstrap", "", "preBootstrap: [echo a]"},
	{"postBootstrap", "", "postBootstrap: [echo a]"},
}

func TestEveryFieldIsCrossed(t *testing.T) {
	// These are no options of the table: the server applies profiles, and a block belongs to one family.
	crossed := list("-", "family", "launcher", "instanceType", "podNetwork", "profiles", "clusterLabels", "allowWarnings", "nodeadm", "bottlerocket", "ignition")
	for _, use := range uses {
		crossed = append(crossed, use.option)
	}
	for field := range reflect.TypeFor[node.Options]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !slices.Contains(crossed, name) {
			t.Errorf("add %s to family.Options and to this test", name)
		}
	}
}

func supportOf(family render.Family, option string) (render.Option, bool) {
	i := slices.IndexFunc(family.Options, func(o render.Option) bool { return o.Name == option })
	if i < 0 {
		return render.Option{}, false
	}
	return family.Options[i], true
}

func TestEveryOptionTakesEffectOrIsRefusedByName(t *testing.T) {
	for _, family := range render.Families() {
		for _, use := range uses {
			t.Run(family.Name+"/"+use.option+"/"+use.value, func(t *testing.T) {
				if family.Name == "custom" {
					if use.yaml != "" {
						o := must[*node.Options](t)(render.Parse([]byte(use.yaml + "\ncustomUserData: a")))
						expect(t, rendered(t, "custom", o).Warnings, "ignored "+strings.Split(use.option, "[")[0])
					}
					return
				}
				o := options(t, family.Name, use.yaml)
				if use.yaml == "" {
					o.CustomUserData = node.Text(ownCustomData[family.Name])
				}
				result, err := render.New().Render(family.Name, o, unlimited)
				if support, ok := supportOf(family, use.option); !ok || use.value != "" && !slices.Contains(support.Values, use.value) {
					invalid, _ := errors.AsType[*node.InvalidError](err)
					if invalid == nil || !slices.ContainsFunc(invalid.Findings, func(f node.Finding) bool {
						return f.Code == node.CodeUnsupported && strings.Replace(f.Field, "[0]", "[]", 1) == use.option && strings.Contains(f.Message, family.Name)
					}) {
						t.Errorf("want a refusal that names the option and the family, got %v", err)
					}
					return
				}
				check(t, err)
				// The one only turns checks on, and the other is what every image runs unasked.
				changesNothing := use.option == "kubernetesVersion" || use.value == "containerd"
				if !changesNothing && bytes.Equal(result.UserData, rendered(t, family.Name, options(t, family.Name, "")).UserData) {
					t.Error("the option left the userdata as it was")
				}
			})
		}
	}
}

func TestSupportTable(t *testing.T) {
	const page = "../docs/requests.md"
	families := render.Families()
	var table strings.Builder
	row := func(first string, cell func(render.Family) string) {
		table.WriteString("| " + first + " |")
		for _, family := range families {
			table.WriteString(" " + cell(family) + " |")
		}
		table.WriteString("\n")
	}
	yes := map[bool]string{true: "yes", false: "no"}
	row("Option", func(f render.Family) string { return f.Name })
	row("---", func(render.Family) string { return "---" })
	for i, use := range uses {
		if i == 0 || uses[i-1].option != use.option {
			row("`"+use.option+"`", func(f render.Family) string {
				support, ok := supportOf(f, use.option)
				if detail := strings.Join(support.Values, ", ") + support.Note; detail != "" {
					return detail
				}
				return yes[ok]
			})
		}
	}
	row("`compress`", func(f render.Family) string { return yes[f.Compress] })
	row("`delivery=pointer`", func(f render.Family) string { return yes[f.Pointer] })

	old := string(readFile(t, page))
	want := regexp.MustCompile(`(?s)<!-- support:.*?-->\n.*?\n\n`).ReplaceAllLiteralString(old, "<!-- support: written by make golden -->\n"+table.String()+"\n")
	if *update {
		check(t, os.WriteFile(page, []byte(want), 0o644))
	}
	contains(t, string(readFile(t, page)), table.String())
}
