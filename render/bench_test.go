package render_test

import (
	"strconv"
	"testing"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// BenchmarkRender measures the three depths of caching: the nodes of one pool, a
// scale-up over many instance types, and requests that share nothing.
func BenchmarkRender(b *testing.B) {
	for _, family := range joining {
		for _, load := range list("pool", "mixed", "cold") {
			b.Run(family+"/"+load, func(b *testing.B) {
				o, renderer := must[*node.Options](b)(render.Parse(workload(b, family))), render.New()
				reserved, _ := o.KubeletConfig["kubeReserved"].(map[string]any)
				params, n := render.Params{}, 0
				b.ReportAllocs()
				for b.Loop() {
					switch n++; load {
					case "mixed":
						reserved["memory"] = strconv.Itoa(1_000_000+n) + "Ki"
					case "cold":
						renderer = &render.Renderer{}
					}
					_, err := renderer.Render(family, o, params)
					check(b, err)
				}
			})
		}
	}
}
