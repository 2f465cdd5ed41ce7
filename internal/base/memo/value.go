package memo

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/userdataserver/userdata-server/render/node"
)

var scratch = sync.Pool{New: func() any { return new([8 << 10]byte) }}

// ByValue is Get for content that is a Go value. It goes by reflection, so a field
// added later can't be forgotten. Nothing is remembered of what is not plain data.
func ByValue[T, V any](c *Cache, kind string, value *V, compute func() T) T {
	buffer, _ := scratch.Get().(*[8 << 10]byte)
	defer scratch.Put(buffer)
	e := encoder{out: buffer[:0], ok: true}
	if e.value(reflect.ValueOf(value).Elem(), 0); !e.ok {
		return compute()
	}
	return Get(c, kind, e.out, compute)
}

// encoder gives different values different bytes: each has its length or its kind in front.
type encoder struct {
	out []byte
	ok  bool
}

// maxDepth stops at a cycle.
const maxDepth = 100

func (e *encoder) number(n uint64) { e.out = binary.AppendUvarint(e.out, n) }

func (e *encoder) length(n int) { e.number(uint64(n)) } //nolint:gosec // never negative

func (e *encoder) text(text string) {
	e.length(len(text))
	e.out = append(e.out, text...)
}

func (e *encoder) present(is bool) bool {
	if e.out = append(e.out, 0); is {
		e.out[len(e.out)-1] = 1
	}
	return is
}

func (e *encoder) value(v reflect.Value, depth int) {
	if e.ok = e.ok && depth < maxDepth; !e.ok {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		e.text(v.String())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			e.value(v.Field(i), depth+1)
		}
	case kind == reflect.Bool:
		e.present(v.Bool())
	case kind == reflect.Pointer:
		if e.present(!v.IsNil()) {
			e.value(v.Elem(), depth+1)
		}
	case kind == reflect.Interface:
		if e.present(!v.IsNil()) {
			e.text(v.Elem().Type().String())
			e.value(v.Elem(), depth+1)
		}
	case kind == reflect.Slice:
		e.present(!v.IsNil())
		e.length(v.Len())
		for i := range v.Len() {
			e.value(v.Index(i), depth+1)
		}
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		if e.present(!v.IsNil()) {
			e.entries(v, depth+1)
		}
	case v.CanInt():
		e.number(uint64(v.Int())) //nolint:gosec // only the bits matter
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	default:
		e.ok = false
	}
}

func (e *encoder) entries(m reflect.Value, depth int) {
	if m.Type() == reflect.TypeFor[node.KubeletConfig]() && m.CanInterface() {
		config, _ := reflect.TypeAssert[node.KubeletConfig](m)
		e.tree(config, depth)
		return
	}
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	e.length(len(keys))
	for _, key := range keys {
		e.text(key.String())
		e.value(m.MapIndex(key), depth)
	}
}

// tree walks decoded JSON without reflection, which would copy each key and value.
func (e *encoder) tree(tree map[string]any, depth int) {
	type entry struct {
		key   string
		value any
	}
	entries := make([]entry, 0, 8)
	for key, value := range tree {
		entries = append(entries, entry{key, value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	e.length(len(entries))
	for _, entry := range entries {
		e.text(entry.key)
		e.freeForm(entry.value, depth+1)
	}
}

// freeForm puts a letter for the type in front of the value.
func (e *encoder) freeForm(value any, depth int) {
	if e.ok = e.ok && depth < maxDepth; !e.ok {
		return
	}
	switch value := value.(type) {
	case nil:
		e.number('0')
	case string:
		e.number('s')
		e.text(value)
	case json.Number:
		e.number('n')
		e.text(string(value))
	case map[string]any:
		e.number('m')
		e.tree(value, depth)
	case []any:
		e.number('l')
		e.length(len(value))
		for _, item := range value {
			e.freeForm(item, depth+1)
		}
	default:
		e.number('?')
		e.text(reflect.TypeOf(value).String())
		e.value(reflect.ValueOf(value), depth)
	}
}
