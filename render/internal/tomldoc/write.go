package tomldoc

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/quote"
)

// Append writes a tree with its keys in order, byte for byte as go-toml would.
// go-toml's reflection was most of the time of a Bottlerocket request, so only
// values that need escaping or formatting go through it.
func Append(out []byte, root tree.Map) ([]byte, error) {
	w := writer{out: out, afterHeader: true}
	w.table(make([]string, 0, 8), root)
	return w.out, w.err
}

type writer struct {
	out []byte
	// afterHeader is set where a header needs no blank line before it.
	afterHeader bool
	err         error
}

func (w *writer) table(path []string, table tree.Map) {
	keys := make([]string, 0, 24)
	for key := range table {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	// A table's values must come before the tables under it.
	nested := keys[:0]
	for _, key := range keys {
		if value := table[key]; HasHeader(value) {
			nested = append(nested, key)
		} else if value != nil {
			w.key(key)
			w.out = append(w.out, " = "...)
			w.value(value)
			w.out, w.afterHeader = append(w.out, '\n'), false
		}
	}
	for _, key := range nested {
		path := append(path, key) //nolint:gocritic // Each turn reuses the same spare room.
		switch value := table[key].(type) {
		case tree.Map:
			w.header("[", path, "]\n")
			w.table(path, value)
		case []any:
			for _, item := range value {
				w.header("[[", path, "]]\n")
				w.table(path, item.(tree.Map))
			}
		}
	}
}

// HasHeader reports whether a value is written under a header in brackets: it
// is a table, or a list of tables.
func HasHeader(value any) bool {
	if items, isList := value.([]any); isList {
		return len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool { return !isTable(item) })
	}
	return isTable(value)
}

func isTable(value any) bool {
	_, ok := value.(tree.Map)
	return ok
}

func (w *writer) header(opening string, path []string, closing string) {
	if !w.afterHeader {
		w.out = append(w.out, '\n')
	}
	w.out = append(w.out, opening...)
	for i, key := range path {
		if i > 0 {
			w.out = append(w.out, '.')
		}
		w.key(key)
	}
	w.out, w.afterHeader = append(w.out, closing...), true
}

var (
	bareKeyBytes = quote.AlphanumericAnd("_-")
	literalBytes = quote.PrintableExcept("'")
)

// IsBareKey reports whether a key is written without quotes.
func IsBareKey(key string) bool { return key != "" && bareKeyBytes.Covers(key) }

func (w *writer) key(key string) {
	if IsBareKey(key) {
		w.out = append(w.out, key...)
	} else {
		w.text(key)
	}
}

func (w *writer) text(text string) {
	if literalBytes.Covers(text) {
		w.out = append(append(append(w.out, '\''), text...), '\'')
	} else {
		w.marshal(text)
	}
}

func (w *writer) value(value any) {
	switch value := value.(type) {
	case string:
		w.text(value)
	case int64:
		w.out = strconv.AppendInt(w.out, value, 10)
	case bool:
		w.out = strconv.AppendBool(w.out, value)
	case []any:
		w.out = append(w.out, '[')
		for i, item := range value {
			if i > 0 {
				w.out = append(w.out, ", "...)
			}
			w.value(item)
		}
		w.out = append(w.out, ']')
	default:
		w.marshal(value)
	}
}

// marshal has go-toml write one value.
func (w *writer) marshal(value any) {
	var line bytes.Buffer
	if err := toml.NewEncoder(&line).SetTablesInline(true).Encode(tree.Map{"v": value}); err != nil {
		w.err = err
	}
	w.out = append(w.out, bytes.TrimSuffix(bytes.TrimPrefix(line.Bytes(), []byte("v = ")), []byte("\n"))...)
}
