package document

import (
	"reflect"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/userdataserver/userdata-server/render/node"
)

// maxRepeated is the largest document whose fields a Reader keeps.
const maxRepeated = 16 << 10

// Reader reads many similar documents, such as the requests of a scale-up. A
// top-level JSON field whose text is the same as last time is not read again, but
// shares its value, so callers must not change what a field refers to. The zero
// value is ready, and safe for concurrent use.
type Reader[T any] struct {
	// histories holds *history[T]. There is about one for each processor.
	histories sync.Pool
}

// history holds the last value of each of T's fields, and the text that it was read from.
type history[T any] struct {
	parser jsonParser
	values T
}

func newHistory[T any]() *history[T] {
	return &history[T]{parser: jsonParser{repeats: repeats{known: map[string]string{}}}}
}

// Read gives what the package's Read does.
func (r *Reader[T]) Read(data []byte, target *T) (warnings []node.Finding, err error) {
	h, ok := r.histories.Get().(*history[T])
	if !ok {
		h = newHistory[T]()
	}
	defer r.histories.Put(h)
	if len(data) <= maxRepeated && startsAsJSON(data) && checkEncoding(data) == nil && h.read(data, target) {
		return nil, nil
	}
	return Read(data, target)
}

// read fails if there is anything to report, since skipped text makes positions wrong.
func (h *history[T]) read(data []byte, target *T) bool {
	defer h.parser.reset()
	root, err := h.parser.parse(data)
	if err != nil {
		return false
	}
	if warnings, err := Bind(root, target); err != nil || warnings != nil {
		return false
	}
	last, current, indexes := reflect.ValueOf(&h.values).Elem(), reflect.ValueOf(target).Elem(), fieldsOf(reflect.TypeFor[T]())
	for _, field := range h.parser.repeats.fields {
		if i := indexes[field.name]; field.skipped {
			current.Field(i).Set(last.Field(i))
		} else {
			last.Field(i).Set(current.Field(i))
			h.parser.repeats.known[field.name] = field.text
		}
	}
	return true
}

// repeats lets a jsonParser skip top-level values, which are then null in its tree.
type repeats struct {
	// known holds the text to skip, by the field's name. It is nil in a parser that skips nothing.
	known map[string]string
	// fields are those of the last document.
	fields []fieldText
}

type fieldText struct {
	name, text string
	skipped    bool
}

func (p *jsonParser) topLevelValue(name string) (n *yaml.Node, err error) {
	p.peek()
	start, known := p.offset, p.repeats.known[name]
	skip := known != "" && strings.HasPrefix(p.text[start:], known)
	if skip {
		n = p.newNode()
		n.Tag, p.offset = tagNull, start+len(known)
	} else if n, err = p.value(1); err != nil {
		return nil, err
	}
	p.repeats.fields = append(p.repeats.fields, fieldText{name, p.text[start:p.offset], skip})
	return n, nil
}
