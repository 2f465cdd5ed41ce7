// Package tree works on users' free-form settings: nested map[string]any.
//
// Trees are shared through caches, so nothing here changes one that it is given.
package tree

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Map is one level of a tree.
type Map = map[string]any

// Merge returns over laid on base: maps merge by key, and anything else is
// replaced. clash, unless nil, gets the path of each value that a different one replaces.
func Merge(base, over Map, clash func(path []string)) Map {
	return merge(base, over, nil, clash)
}

func merge(base, over Map, path []string, clash func([]string)) Map {
	if len(base) == 0 {
		return over
	}
	if len(over) == 0 {
		return base
	}
	merged := make(Map, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		if old, present := base[key]; present {
			oldMap, oldIsMap := old.(Map)
			newMap, newIsMap := value.(Map)
			if oldIsMap && newIsMap {
				value = merge(oldMap, newMap, append(path, key), clash)
			} else if clash != nil && !reflect.DeepEqual(old, value) {
				clash(append(path, key))
			}
		}
		merged[key] = value
	}
	return merged
}

// Get returns the value at path, or nil.
func Get(root Map, path ...string) any {
	var value any = root
	for _, key := range path {
		level, _ := value.(Map)
		if value = level[key]; value == nil {
			return nil
		}
	}
	return value
}

// As returns the value at path if it is a T, and otherwise T's zero value.
func As[T any](root Map, path ...string) T {
	value, _ := Get(root, path...).(T)
	return value
}

// Nest returns a tree that holds only value, at a dotted path.
func Nest(dottedPath string, value any) Map {
	key, rest, deeper := strings.Cut(dottedPath, ".")
	if deeper {
		value = Nest(rest, value)
	}
	return Map{key: value}
}

// Strings returns the strings in a list.
func Strings(list any) []string {
	items, _ := list.([]any)
	texts := make([]string, 0, len(items))
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// List returns texts as a list in a tree.
func List(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

// SortedKeys returns the keys of any map, in order.
func SortedKeys[V any](m map[string]V) []string {
	return appendSortedKeys(make([]string, 0, len(m)), m)
}

// Sorted yields the entries of any map, in the order of their keys.
func Sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		const usualKeys = 24 // which fit on the stack
		for _, key := range appendSortedKeys(make([]string, 0, usualKeys), m) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

func appendSortedKeys[V any](keys []string, m map[string]V) []string {
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}
