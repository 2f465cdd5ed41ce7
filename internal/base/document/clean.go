package document

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/userdataserver/userdata-server/render/node"
)

// cleanReader reads JSON that has no fault and needs no leniency, which is what
// programs send. It explains nothing: at any doubt it gives up, and the document
// is read again as a tree. A fuzz target holds the two readers equal.
//
// The JSON library took a quarter of the server's time, and the faster ones let
// repeated and miscased names through.
type cleanReader struct {
	// rest is what is still to be read.
	rest string
	// shares is set when strings may be cut from the document without a copy.
	shares bool
	failed bool
}

const (
	// smallDocument is a size that can't hold MaxValues values.
	smallDocument = MaxValues
	// sharedDocument is the most that a string which outlives the request may keep in memory.
	sharedDocument = 6 << 10
)

func readClean[T any](data []byte, target *T) bool {
	if len(data) >= smallDocument || !startsAsJSON(data) || !utf8.Valid(data) {
		return false
	}
	r := cleanReader{rest: string(data), shares: len(data) <= sharedDocument}
	r.value(reflect.ValueOf(target).Elem(), 0)
	return r.peek() == 0 && r.rest == "" && !r.failed
}

// fail ends the reading: every later step finds no input.
func (r *cleanReader) fail() { r.rest, r.failed = "", true }

// peek returns the first byte of the next token, or 0.
func (r *cleanReader) peek() byte {
	for i := range len(r.rest) {
		if c := r.rest[i]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			r.rest = r.rest[i:]
			return c
		}
	}
	r.rest = ""
	return 0
}

func (r *cleanReader) accept(token string) bool {
	if r.peek() != token[0] || len(token) > 1 && !strings.HasPrefix(r.rest, token) {
		return false
	}
	r.rest = r.rest[len(token):]
	return true
}

func (r *cleanReader) expect(token string) {
	if !r.accept(token) {
		r.fail()
	}
}

// items calls read for each item between the brackets.
func (r *cleanReader) items(opening, closing string, depth int, read func()) {
	if r.expect(opening); depth >= MaxDepth {
		r.fail()
	}
	for first := true; !r.failed && !r.accept(closing); first = false {
		if !first {
			r.expect(",")
		}
		read()
	}
}

func (r *cleanReader) name() string {
	name := r.text()
	r.expect(":")
	return name
}

// ordinary marks the bytes that stand for themselves in a string.
var ordinary = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= ' ' && c != '"' && c != '\\'
	}
	return table
}()

func (r *cleanReader) text() string {
	if r.peek() != '"' {
		r.fail()
		return ""
	}
	rest := r.rest
	for end, escaped := 1, false; end < len(rest); end += 2 { // the step skips an escape
		for end < len(rest) && ordinary[rest[end]] {
			end++
		}
		if end == len(rest) || rest[end] < ' ' {
			break
		}
		if rest[end] == '"' {
			if r.rest = rest[end+1:]; escaped {
				return r.unescape(rest[:end+1])
			}
			return r.keep(rest[1:end])
		}
		escaped = true
	}
	r.fail()
	return ""
}

func (r *cleanReader) unescape(quoted string) string {
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	if err != nil {
		r.fail()
	}
	return string(text)
}

func (r *cleanReader) keep(text string) string {
	if r.shares {
		return text
	}
	return strings.Clone(text)
}

func (r *cleanReader) boolean() bool {
	if r.accept("true") {
		return true
	}
	r.expect("false")
	return false
}

func (r *cleanReader) value(target reflect.Value, depth int) {
	switch kind := target.Kind(); {
	case r.accept("null"):
	case kind == reflect.String:
		target.SetString(r.text())
	case kind == reflect.Struct && r.peek() == '"':
		r.shorthand(target)
	case kind == reflect.Struct:
		r.object(target, depth)
	case kind == reflect.Bool:
		target.SetBool(r.boolean())
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		r.value(target.Elem(), depth)
	case kind == reflect.Slice:
		r.items("[", "]", depth, func() {
			const few = 4
			if target.Len() == target.Cap() {
				target.Grow(few)
			}
			target.SetLen(target.Len() + 1)
			r.value(target.Index(target.Len()-1), depth+1)
		})
	case kind == reflect.Map:
		r.entries(target, depth)
	default:
		r.fail()
	}
}

func (r *cleanReader) shorthand(target reflect.Value) {
	switch value := target.Addr().Interface().(type) {
	case *node.Value: // the longest text of a request, and so not copied
		*value = node.Text(r.text())
	case encoding.TextUnmarshaler:
		if value.UnmarshalText([]byte(r.text())) != nil {
			r.fail()
		}
	default:
		r.fail()
	}
}

func (r *cleanReader) object(target reflect.Value, depth int) {
	fields, seen := fieldsOf(target.Type()), uint64(0)
	r.items("{", "}", depth, func() {
		index, known := fields[r.name()]
		if !known || index >= 64 || seen&(1<<index) != 0 {
			r.fail()
			return
		}
		seen |= 1 << index
		r.value(target.Field(index), depth+1)
	})
}

func (r *cleanReader) entries(target reflect.Value, depth int) {
	switch entries := target.Addr().Interface().(type) {
	case *map[string]string:
		const usualLabels = 14
		*entries = readMap(r, depth, usualLabels, r.text)
	case *node.KubeletConfig:
		*entries = r.freeFormMap(depth)
	case *map[string]node.Manifest:
		*entries = readMap(r, depth, 0, func() (manifest node.Manifest) {
			r.value(reflect.ValueOf(&manifest).Elem(), depth+1)
			return manifest
		})
	default:
		r.fail()
	}
}

func readMap[V any](r *cleanReader, depth, size int, read func() V) map[string]V {
	entries, count := make(map[string]V, size), 0
	r.items("{", "}", depth, func() {
		name := r.name()
		entries[name] = read()
		if count++; len(entries) != count { // a repeated name
			r.fail()
		}
	})
	return entries
}

func (r *cleanReader) freeFormMap(depth int) map[string]any {
	return readMap(r, depth, 0, func() any { return r.freeForm(depth + 1) })
}

func (r *cleanReader) freeForm(depth int) any {
	switch r.peek() {
	case '"':
		return r.text()
	case '{':
		return r.freeFormMap(depth)
	case '[':
		list := []any{}
		r.items("[", "]", depth, func() { list = append(list, r.freeForm(depth+1)) })
		return list
	case 't', 'f':
		return r.boolean()
	case 'n':
		r.expect("null")
		return nil
	}
	end := strings.IndexAny(r.rest, ",]} \n\t\r")
	number := r.rest[:max(0, end)]
	if r.rest = r.rest[len(number):]; !isNumber(number) {
		r.fail()
	}
	return json.Number(r.keep(number))
}

func isNumber(text string) bool {
	isWhole := text != "" && text[0] != '0' && !strings.ContainsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
	return isWhole || jsontext.Value(text).Kind() == '0' && jsontext.Value(text).IsValid()
}

var fieldIndexes sync.Map

// fieldsOf maps a struct's JSON names to the indexes of its fields.
func fieldsOf(t reflect.Type) map[string]int {
	cached, _ := fieldIndexes.Load(t)
	fields, ok := cached.(map[string]int)
	if !ok {
		fields = map[string]int{}
		for i := range t.NumField() {
			if name, _, _ := strings.Cut(t.Field(i).Tag.Get("json"), ","); name != "" && name != "-" {
				fields[name] = i
			}
		}
		fieldIndexes.Store(t, fields)
	}
	return fields
}
