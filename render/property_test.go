package render_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

func TestMain(m *testing.M) {
	// The same cases on every run. Pass -rapid.seed for others.
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var (
	nameText = rapid.OneOf(rapid.StringMatching(`[A-Za-z0-9]([-A-Za-z0-9_.]{0,12}[A-Za-z0-9])?`), rapid.SampledFrom(list("true", "null", "010", "1e3", "no", "0x1")))
	keyText  = rapid.Custom(func(t *rapid.T) string {
		return rapid.StringMatching(`([a-z]{1,5}\.example/|node\.kubernetes\.io/)?`).Draw(t, "prefix") + nameText.Draw(t, "name")
	})
	valueText = rapid.OneOf(nameText, rapid.Just(""))
	amount    = rapid.StringMatching(`[1-9][0-9]{0,2}(m|Mi|Gi|)`)
)

// validOptions draws options that every family takes.
func validOptions(t *rapid.T) *node.Options {
	o := &node.Options{
		ClusterName:     nameText.Draw(t, "name"),
		ClusterEndpoint: rapid.StringMatching(`https://[A-Za-z0-9]{1,9}\.example(:6443)?(/[a-z~]{0,4})?`).Draw(t, "endpoint"),
		Labels:          rapid.MapOfN(keyText, valueText, 0, 8).Draw(t, "labels"),
		KubeletConfig:   node.KubeletConfig{},
	}
	taint := rapid.Custom(func(t *rapid.T) node.Taint {
		effect := rapid.SampledFrom([]node.Effect{node.NoSchedule, node.PreferNoSchedule, node.NoExecute}).Draw(t, "effect")
		return node.Taint{Key: rapid.OneOf(keyText, rapid.Just("shared")).Draw(t, "key"), Value: valueText.Draw(t, "value"), Effect: effect}
	})
	o.Taints = rapid.SliceOfNDistinct(taint, 0, 6, func(t node.Taint) string { return t.Key + string(t.Effect) }).Draw(t, "taints")
	amounts := func(value *rapid.Generator[string], keys ...string) *rapid.Generator[any] {
		return rapid.MapOfN(rapid.SampledFrom(keys), value.AsAny(), 1, 2).AsAny()
	}
	for _, field := range []struct {
		name  string
		value *rapid.Generator[any]
	}{
		{"maxPods", rapid.IntRange(1, 999).AsAny()},
		{"podPidsLimit", rapid.Int64Min(1).AsAny()},
		{"cpuCFSQuota", rapid.Bool().AsAny()},
		{"clusterDomain", rapid.StringMatching(`[a-z]{1,5}\.local`).AsAny()},
		{"imageGCLowThresholdPercent", rapid.IntRange(0, 84).AsAny()},
		{"kubeReserved", amounts(amount, "cpu", "memory", "ephemeral-storage")},
		{"systemReserved", amounts(amount, "cpu", "memory", "pid")},
		{"evictionHard", amounts(rapid.OneOf(amount, rapid.StringMatching(`[1-9]%`)), "memory.available", "nodefs.available", "pid.available")},
	} {
		if rapid.Bool().Draw(t, "has "+field.name) {
			o.KubeletConfig[field.name] = field.value.Draw(t, field.name)
		}
	}
	return o
}

// shuffledJSON writes a value with the keys of every object in a drawn order.
func shuffledJSON(t *rapid.T, value any) string {
	object, ok := value.(map[string]any)
	if !ok {
		return string(must[[]byte](t)(json.Marshal(value)))
	}
	var members []string
	for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(object))).Draw(t, "order") {
		members = append(members, fmt.Sprintf("%q: %s", key, shuffledJSON(t, object[key])))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// untilCached is how often options are rendered before the cache answers them: it
// keeps the machine at the second time, and what builds on that at the third.
const untilCached = 4

func TestValidOptionsReadBackInAnyOrderFromAnyCache(t *testing.T) {
	for _, family := range joining {
		t.Run(family, func(t *testing.T) {
			warm := render.New()
			rapid.Check(t, func(t *rapid.T) {
				o := validOptions(t)
				if family == "kubeadm" { // which takes no path
					o.ClusterEndpoint = strings.Join(strings.Split(o.ClusterEndpoint, "/")[:3], "/")
				}
				complete(family, o)
				if rapid.Bool().Draw(t, "has custom data") {
					o.CustomUserData = node.Text(ownCustomData[family])
				}
				cold := rendered(t, family, o).UserData
				n := boot(t, family, cold)
				n.hasAllOf(t, o)
				equal(t, "number of labels", len(n.labels), len(o.Labels))

				o.Taints = rapid.Permutation(o.Taints).Draw(t, "taint order")
				var generic map[string]any
				dec := json.NewDecoder(strings.NewReader(shuffledJSON(t, o)))
				dec.UseNumber()
				check(t, dec.Decode(&generic))
				again := must[*node.Options](t)(render.Parse([]byte(shuffledJSON(t, generic))))
				for range untilCached {
					equal(t, "bytes", string(must[*render.Result](t)(warm.Render(family, again, unlimited)).UserData), string(cold))
				}
			})
		})
	}
}

// A request must leave nothing in the cache that changes another's bytes or warnings.
func TestNoAnswerDependsOnEarlierRequests(t *testing.T) {
	for _, family := range joining {
		shared := render.New()
		var all sync.WaitGroup
		for _, use := range slices.Concat(uses, uses) {
			all.Go(func() {
				o := withCustom(t, family, use.yaml, ownCustomData[family])
				before := fmt.Sprintf("%+v", withCustom(t, family, use.yaml, ownCustomData[family]).KubeletConfig)
				want, wantErr := render.New().Render(family, o, unlimited)
				for range untilCached {
					got, gotErr := shared.Render(family, o, unlimited)
					equal(t, family+" "+use.yaml, got, want)
					equal(t, family+" "+use.yaml, fmt.Sprint(gotErr), fmt.Sprint(wantErr))
				}
				equal(t, "the options afterwards", fmt.Sprintf("%+v", o.KubeletConfig), before)
			})
		}
		all.Wait()
	}
}

func TestABufferChangesNoByteAndIsNotKept(t *testing.T) {
	for _, family := range append(list("custom"), joining...) {
		o, renderer := withCustom(t, family, "labels: {a: b}", ownCustomData[family]+"\n"), render.New()
		want := string(rendered(t, family, o).UserData)
		for _, size := range []int{0, 100, len(want), 1 << 16, 1 << 16} {
			buffer := bytes.Repeat([]byte("?"), size)
			result := must[*render.Result](t)(renderer.Render(family, o, render.Params{Buffer: buffer}))
			equal(t, family, string(result.UserData), want)
			clear(buffer)
			clear(result.UserData)
		}
	}
}

var awkward = list("it's", `"q"`, "$(reboot)", "`id`", "a\nb", "a b", "100%40", "%", "it’s", `a\nb`, "a,b", "</powershell>", "#", "a;b", "\x00", "*")

func TestAwkwardValuesArriveIntactOrAreRefused(t *testing.T) {
	for _, family := range joining {
		arrived := 0
		for _, text := range awkward {
			value := "a" + text + "z"
			for place, c := range map[string]struct {
				options node.Options
				got     func(*booted) string
			}{
				"name":     {node.Options{ClusterName: value}, func(n *booted) string { return n.name }},
				"endpoint": {node.Options{ClusterEndpoint: "https://e/" + value}, func(n *booted) string { return strings.TrimPrefix(n.endpoint, "https://e/") }},
				"label":    {node.Options{Labels: map[string]string{"k": value}}, func(n *booted) string { return n.labels["k"] }},
				"flag":     {node.Options{KubeletFlags: list("--cluster-domain=" + value)}, func(n *booted) string { return n.config["clusterDomain"] }},
				"config":   {node.Options{KubeletConfig: node.KubeletConfig{"clusterDomain": value}}, func(n *booted) string { return n.config["clusterDomain"] }},
			} {
				complete(family, &c.options)
				if result, err := render.New().Render(family, &c.options, unlimited); err == nil {
					equal(t, family+" "+place, c.got(boot(t, family, result.UserData)), value)
					arrived++
				}
			}
		}
		if arrived == 0 {
			t.Errorf("%s refused every value, so nothing was read back", family)
		}
	}
}
