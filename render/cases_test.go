package render_test

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

func TestCases(t *testing.T) {
	var cases []struct {
		Name, Family     string
		Errors, Warnings []string
		Has, Lacks       string
		Request          yaml.Node
	}
	check(t, yaml.Unmarshal(readFile(t, "testdata/cases.yaml"), &cases))
	for _, c := range cases {
		t.Run(c.Family+"/"+c.Name, func(t *testing.T) {
			o := must[*node.Options](t)(render.Parse(must[[]byte](t)(yaml.Marshal(&c.Request))))
			complete("", o)
			if c.Errors != nil {
				expect(t, refused(t, c.Family, o, unlimited), c.Errors...)
				return
			}
			result := rendered(t, c.Family, o)
			expect(t, result.Warnings, c.Warnings...)
			contains(t, string(result.UserData), c.Has)
			if c.Lacks != "" && strings.Contains(string(result.UserData), c.Lacks) {
				t.Errorf("has %q:\n%s", c.Lacks, result.UserData)
			}
		})
	}
}
