package document

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/ascii"
	"go.yaml.in/yaml/v3"
)

// sharedDocument is the largest document whose strings are slices of it. Those of
// a larger one are copied, or one cached string would keep it all in memory.
const sharedDocument = 6 << 10

// errMalformed stands for any syntax error, until jsonSyntaxError has put it into words.
var errMalformed = errors.New("malformed JSON")

// jsonParser builds the same tree from JSON as the YAML parser does from YAML.
// That parser refuses some valid JSON, such as "\/", and the JSON library's
// tokenizer took a quarter of a request's time. A fuzz test compares this one
// with the library's.
type jsonParser struct {
	text                    string
	offset, line, lineStart int
	budget                  budget
	repeats                 repeats

	// Nodes, and the lists of their children, are cut from larger blocks.
	nodes    []yaml.Node
	children []*yaml.Node
	// open holds the children of the objects and lists that are still being read.
	open []*yaml.Node
}

// parse returns a tree that is valid until reset is called.
func (p *jsonParser) parse(data []byte) (*yaml.Node, error) {
	p.text, p.line = string(data), 1
	root, err := p.value(0)
	switch {
	case errors.Is(err, errMalformed):
		return nil, jsonSyntaxError(data)
	case err != nil:
		return nil, err
	}
	if p.peek(); p.offset < len(p.text) {
		return nil, syntaxErrorAt(p.newNode(), "text follows the end of the JSON object; remove it")
	}
	return root, nil
}

// reset keeps the blocks for another document, and nothing of this one.
func (p *jsonParser) reset() {
	clear(p.nodes)
	clear(p.children)
	clear(p.repeats.fields)
	open := p.open[:0:min(cap(p.open), blockSize)]
	clear(open[:cap(open)])
	*p = jsonParser{nodes: p.nodes[:0], children: p.children[:0], open: open, repeats: repeats{p.repeats.known, p.repeats.fields[:0]}}
}

// blockSize is enough for the keys and values of a typical request.
const blockSize = 192

// newNode returns a node at the current position.
func (p *jsonParser) newNode() *yaml.Node {
	if len(p.nodes) == cap(p.nodes) {
		p.nodes = make([]yaml.Node, 0, min(blockSize, 1+len(p.text)/8))
	}
	p.nodes = p.nodes[:len(p.nodes)+1]
	n := &p.nodes[len(p.nodes)-1]
	n.Kind, n.Line, n.Column = yaml.ScalarNode, p.line, p.offset-p.lineStart+1
	return n
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	for i := p.offset; i < len(p.text); i++ {
		switch c := p.text[i]; c {
		case ' ', '\t', '\r':
		case '\n':
			p.line, p.lineStart = p.line+1, i+1
		default:
			p.offset = i
			return c
		}
	}
	p.offset = len(p.text)
	return 0
}

func (p *jsonParser) accept(c byte) bool {
	found := p.peek() == c
	if found {
		p.offset++
	}
	return found
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	first, ok := p.peek(), true
	n := p.newNode()
	switch first {
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
		n.Kind = yaml.SequenceNode
	case '"':
		n.Tag, n.Style = tagString, yaml.DoubleQuotedStyle
		n.Value, ok = p.quoted()
	default:
		n.Tag, n.Value, ok = p.literal()
	}
	if !ok {
		return nil, errMalformed
	}
	if err := p.budget.spend(n, depth); err != nil || n.Kind == yaml.ScalarNode {
		return n, err
	}
	return n, p.content(n, depth+1)
}

// content reads an object's keys and values, or a list's items, and the brackets around them.
func (p *jsonParser) content(parent *yaml.Node, depth int) (err error) {
	isObject, closing, start := parent.Kind == yaml.MappingNode, byte(']'), len(p.open)
	if isObject {
		closing = '}'
	}
	p.offset++
	var child *yaml.Node
	for more := !p.accept(closing); more; {
		isKey := isObject && (len(p.open)-start)%2 == 0
		if depth == 1 && !isKey && p.repeats.known != nil {
			child, err = p.topLevelValue(p.open[len(p.open)-1].Value)
		} else {
			child, err = p.value(depth)
		}
		if err != nil {
			return err
		}
		p.open = append(p.open, child)
		if isKey {
			if child.Tag != tagString || !p.accept(':') {
				return errMalformed
			}
		} else if more = p.accept(','); !more && !p.accept(closing) {
			return errMalformed
		}
	}
	children := p.open[start:]
	if len(p.children)+len(children) > cap(p.children) {
		p.children = make([]*yaml.Node, 0, max(len(children), cap(p.nodes)))
	}
	p.children, p.open = append(p.children, children...), p.open[:start]
	parent.Content = slices.Clip(p.children[len(p.children)-len(children):])
	if isObject && repeatedKey(parent) != nil {
		return errMalformed
	}
	return nil
}

func (p *jsonParser) quoted() (text string, ok bool) {
	rest := p.text[p.offset:]
	end := closingQuote(rest)
	if end < 0 {
		return "", false
	}
	p.offset += end + 1
	if text = rest[1:end]; strings.IndexByte(text, '\\') < 0 && ascii.ValidPrintString(text) {
		return p.keep(text), true
	}
	unquoted, err := jsontext.AppendUnquote(make([]byte, 0, len(text)), rest[:end+1])
	return string(unquoted), err == nil
}

// closingQuote returns the index of the quote that ends the string at the start of text, or -1.
func closingQuote(text string) int {
	for end := 1; ; end++ {
		length := strings.IndexByte(text[end:], '"')
		if length < 0 {
			return -1
		}
		end += length
		backslashes := 0
		for text[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

// literal reads a number, true, false or null.
func (p *jsonParser) literal() (tag, text string, ok bool) {
	rest := p.text[p.offset:]
	text = rest[:max(0, strings.IndexAny(rest, ",]} \n\t\r"))]
	p.offset += len(text)
	switch text {
	case "null":
		return tagNull, "", true
	case "true", "false":
		return tagBool, p.keep(text), true
	}
	return tagFloat, p.keep(text), isNumber(text)
}

func (p *jsonParser) keep(text string) string {
	if len(p.text) > sharedDocument {
		return strings.Clone(text)
	}
	return text
}

// isNumber reports whether text is a number as JSON spells them.
func isNumber(text string) bool {
	isWhole := text != "" && text[0] != '0' && !strings.ContainsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
	return isWhole || jsontext.Value(text).Kind() == '0' && jsontext.Value(text).IsValid()
}

// jsonSyntaxError has the JSON library say what is wrong with malformed data.
func jsonSyntaxError(data []byte) error {
	err := jsontext.NewDecoder(bytes.NewBuffer(data)).SkipValue()
	offset, message := len(data), "the JSON ends too early; close every string, list and object"
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		offset, message = int(syntactic.ByteOffset), "invalid JSON: "+syntactic.Err.Error()
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			message = repeatedField(syntactic.JSONPointer.LastToken())
		case strings.Contains(message, "'/'"), strings.Contains(message, "'#'"):
			message += "; JSON has no comments, but YAML does"
		case strings.Contains(message, "','"):
			message += "; look for a missing or extra comma"
		}
	}
	return syntaxErrorAtOffset(data, offset, message)
}
