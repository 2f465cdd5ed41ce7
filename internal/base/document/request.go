package document

import (
	"bytes"
	"slices"
	"sync"

	"github.com/userdataserver/userdata-server/internal/base/memo"
	"github.com/userdataserver/userdata-server/render/node"
)

// Requests reads a stream of requests. Those of a scale-up are the same text but
// for their labels, so in clean JSON it remembers what the rest says.
type Requests struct{ cache *memo.Cache }

// NewRequests returns a Requests that is safe for concurrent use.
func NewRequests() *Requests { return &Requests{memo.New()} }

// Decode gives what the package's Decode does. The caller may set the options' own
// fields and resolve their references. Anything else in them may be shared.
func (q *Requests) Decode(data []byte, options *node.Options) error {
	if q.recall(data, options) {
		return nil
	}
	*options = node.Options{}
	return Decode(data, options)
}

var scratch = sync.Pool{New: func() any { return new([8 << 10]byte) }}

func (q *Requests) recall(data []byte, options *node.Options) bool {
	if len(data) >= smallDocument || !startsAsJSON(data) {
		return false
	}
	start, end, found := findLabels(data)
	if !found {
		return false
	}
	// With null in the labels' place, the rest is at fault wherever the whole is.
	buffer, _ := scratch.Get().(*[8 << 10]byte)
	defer scratch.Put(buffer)
	rest := append(append(append(buffer[:0], data[:start]...), "null"...), data[end:]...)
	shared := memo.Get(q.cache, "request", rest, func() decoded { return decodeClean(rest) }).options
	if shared == nil {
		return false
	}
	*options = *shared
	// A secret is resolved in place, and must never reach another request.
	options.TrustedCAs, options.Registries, options.Files = slices.Clone(shared.TrustedCAs), slices.Clone(shared.Registries), slices.Clone(shared.Files)
	return readClean(data[start:end], &options.Labels)
}

// decoded is what a request's text says. options is nil unless it is clean JSON.
type decoded struct {
	options *node.Options
	size    int
}

func (d decoded) Size() int { return d.size }

func decodeClean(data []byte) decoded {
	options := new(node.Options)
	if !readClean(data, options) {
		return decoded{}
	}
	// A map, a list or an item takes far more memory than its text.
	const perObject, perItem = 512, 256
	count := func(mark byte) int { return bytes.Count(data, []byte{mark}) }
	return decoded{options, perObject*count('{') + perItem*(count('[')+count(','))}
}

// findLabels returns the span of the object that a JSON request has for its labels.
// It only counts brackets: whether the text is valid shows when the parts are read.
func findLabels(data []byte) (start, end int, found bool) {
	var lastString []byte
	for i, depth := 0, 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			end := closingQuote(data, i)
			lastString, i = data[i+1:end], end
		case '{', '[':
			if depth++; depth == 2 && string(lastString) == "labels" {
				start = i
			}
		case '}', ']':
			if depth--; depth == 1 && start > 0 {
				return start, i + 1, true
			}
		}
	}
	return 0, 0, false
}

// closingQuote returns where the string that opens at start closes, or len(data).
func closingQuote(data []byte, start int) int {
	for end := start + 1; ; end++ {
		length := bytes.IndexByte(data[end:], '"')
		if length < 0 {
			return len(data)
		}
		end += length
		backslashes := 0
		for data[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}
