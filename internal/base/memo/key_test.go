package memo

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/userdataserver/userdata-server/render/node"
)

func keyOf(options *node.Options) []byte {
	key := NewKey()
	defer key.Release()
	key.Add(reflect.ValueOf(options))
	return slices.Clone(key.Bytes())
}

func TestKeysTellValuesApart(t *testing.T) {
	config := func(value any) node.Options { return node.Options{KubeletConfig: node.KubeletConfig{"a": value}} }
	seen := map[string]int{}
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
		key := string(keyOf(&options))
		if earlier, repeated := seen[key]; repeated || key == "" {
			t.Errorf("value %d has the key of value %d, or none", i, earlier)
		}
		seen[key] = i
	}
}

func TestKeysIgnoreTheOrderOfMaps(t *testing.T) {
	options := node.Options{Labels: map[string]string{"a": "1", "b": "2", "c": "3"}, KubeletConfig: node.KubeletConfig{"a": 1, "b": 2, "c": 3}}
	first := keyOf(&options)
	for range 50 {
		if !slices.Equal(keyOf(&options), first) {
			t.Fatal("the key changed")
		}
	}
}

func TestThereIsNoKeyForWhatIsNotData(t *testing.T) {
	cycle := map[string]any{}
	cycle["a"] = cycle
	for _, value := range []any{cycle, func() {}} {
		if keyOf(&node.Options{KubeletConfig: node.KubeletConfig{"a": value}}) != nil {
			t.Errorf("a %T has a key", value)
		}
	}
}
