package memo

import (
	"encoding/json"
	"testing"

	"github.com/userdataserver/userdata-server/render/node"
)

// remembered asks for options until their result can be in the cache, and returns
// it. Each computation gives a new number, from next.
func remembered(cache *Cache, options *node.Options, next *int) (result int, fromCache bool) {
	for range 3 {
		fromCache = true
		result = ByValue(cache, "", options, func() int { *next++; fromCache = false; return *next })
	}
	return result, fromCache
}

func TestByValueTellsValuesApart(t *testing.T) {
	config := func(value any) node.Options { return node.Options{KubeletConfig: node.KubeletConfig{"a": value}} }
	cache, next, seen := New(), 0, map[int]int{}
	for i, options := range []node.Options{
		{}, {ClusterName: "ab"}, {ClusterName: "a", ClusterEndpoint: "b"}, {ClusterEndpoint: "ab"},
		{KubeletFlags: []string{"a", "b"}}, {KubeletFlags: []string{"ab"}}, {PreBootstrap: []string{"ab"}},
		{AWSENILimitedPodDensity: new(false)}, {AWSENILimitedPodDensity: new(true)},
		{CABundle: node.Secret("a")}, {CABundle: node.Value{SecretRef: &node.SecretRef{ID: "a"}, Fetched: true}},
		{CABundle: node.Value{SecretRef: &node.SecretRef{ID: "a"}, Fetched: true, Text: "rotated"}},
		{Ignition: node.Ignition{StaticPods: map[string]string{"a": "b"}}}, {Ignition: node.Ignition{StaticPods: map[string]string{"b": "a"}}},
		config(nil), config("1"), config(json.Number("1")), config(1), config(2), config(uint(1)), config(1.5), config(true), config(false),
		config([]any{"1"}), config([]any{[]any{"1"}}), config([]string{"1"}), config(map[string]any{"1": nil}), config(map[string]string{"1": ""}),
	} {
		result, fromCache := remembered(cache, &options, &next)
		if earlier, repeated := seen[result]; repeated || !fromCache {
			t.Errorf("value %d has the result of value %d, or was not kept", i, earlier)
		}
		seen[result] = i
	}
}

func TestByValueIgnoresTheOrderOfMaps(t *testing.T) {
	options := node.Options{Labels: map[string]string{"a": "1", "b": "2", "c": "3"}, KubeletConfig: node.KubeletConfig{"a": 1, "b": 2, "c": 3}}
	cache, next := New(), 0
	first, _ := remembered(cache, &options, &next)
	for range 50 {
		if again, _ := remembered(cache, &options, &next); again != first {
			t.Fatal("computed again")
		}
	}
}

func TestByValueKeepsNothingOfWhatIsNotData(t *testing.T) {
	cycle := map[string]any{}
	cycle["a"] = cycle
	for _, value := range []any{cycle, func() {}} {
		if _, kept := remembered(New(), &node.Options{KubeletConfig: node.KubeletConfig{"a": value}}, new(0)); kept {
			t.Errorf("a %T was kept", value)
		}
	}
}
