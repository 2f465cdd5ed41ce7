package pipeline

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
)

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The caches go by estimates. These requests take the most memory for their size.
func TestCachesStayWithinTheirBound(t *testing.T) {
	const bound, nested = 8 << 20, `{"":{"":{"":{"":{"":{"":{"":{"":0}}}}}}}}`
	items := func(count int, item string) string { return strings.Repeat(item+",", count-1) + item }
	custom := func(text string) string { return fmt.Sprintf(`"customUserData": %q`, text) }
	for name, c := range map[string]struct{ family, field string }{
		"nested objects": {"nodeadm", `"kubeletConfig": {"x": [` + items(150, nested) + `]}`},
		"nested lists":   {"nodeadm", `"kubeletConfig": {"x": [` + items(200, strings.Repeat("[", 25)+strings.Repeat("]", 25)) + `]}`},
		"empty items":    {"nodeadm", `"registries": [` + items(3000, "null") + `]`},
		"TOML":           {"bottlerocket", custom("# N\n[settings.x]\ny = [" + items(150, "{a={a={a={a={a={a={a={a=0}}}}}}}}") + "]")},
		"a NodeConfig":   {"nodeadm", custom("# N\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: {config: {x: [" + items(150, nested) + "]}}}")},
	} {
		before, p := liveHeap(), New(Config{})
		const untilStored = 3
		for i := range untilStored * 60 {
			cluster := i / untilStored
			body := fmt.Sprintf(`{"labels": {}, "clusterName": "c%d", %s}`, cluster, strings.Replace(c.field, "# N", fmt.Sprint("# ", cluster), 1))
			input, err := Decode([]byte(body))
			if err != nil {
				t.Fatal(err)
			}
			_, _ = p.Run(t.Context(), &Request{Family: c.family, Input: input}) // what is refused is cached too
		}
		if held := liveHeap() - before; held > bound {
			t.Errorf("%s: %d KiB are held", name, held>>10)
		}
		runtime.KeepAlive(p)
	}
}

func TestTheDraftsOfOneMachineStayWithinTheBound(t *testing.T) {
	const bound, untilStored = 4 << 20, 3
	workload, err := os.ReadFile("../../../bench/workloads/eks.json")
	if err != nil {
		t.Fatal(err)
	}
	cluster, _, _ := bytes.Cut(workload, []byte(`"labels"`))
	before, p := liveHeap(), New(Config{})
	for i := range untilStored * 1200 {
		// Each draft's label keeps its request's text, here mostly white space.
		pool := i / untilStored
		input, err := Decode(fmt.Appendf(nil, `%s"kubeletFlags": ["--node-labels=pool=%d"]%*s}`, cluster, pool, 6000-len(cluster)+pool%2, ""))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := p.Run(t.Context(), &Request{Family: "eks", Input: input}); err != nil {
			t.Fatal(err)
		}
	}
	if held := liveHeap() - before; held > bound {
		t.Errorf("%d KiB are held", held>>10)
	}
	runtime.KeepAlive(p)
}
