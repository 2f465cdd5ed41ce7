package document

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// jsonParser builds the same tree from JSON as the YAML parser does from YAML.
// That parser can't be used: it refuses some valid JSON, such as "\/".
type jsonParser struct {
	dec    *jsontext.Decoder
	cursor cursor
	budget budget
}

func parseJSON(data []byte) (*yaml.Node, error) {
	p := jsonParser{dec: jsontext.NewDecoder(bytes.NewBuffer(data)), cursor: cursor{data: data}}
	root, err := p.value(0)
	if err != nil {
		return nil, err
	}
	rest := p.nextNode()
	if _, err := p.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, syntaxErrorAt(rest, "text follows the end of the JSON object; remove it")
	}
	return root, nil
}

// nextNode returns a node at the position of the next token.
func (p *jsonParser) nextNode() *yaml.Node {
	rest := bytes.TrimLeft(p.cursor.data[p.dec.InputOffset():], " \t\r\n,:")
	line, column := p.cursor.advance(len(p.cursor.data) - len(rest))
	return &yaml.Node{Kind: yaml.ScalarNode, Line: line, Column: column}
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	n := p.nextNode()
	token, err := p.dec.ReadToken()
	if err != nil {
		return nil, p.syntaxError(err)
	}
	switch token.Kind() {
	case '"':
		n.Tag, n.Value, n.Style = tagString, token.String(), yaml.DoubleQuotedStyle
	case '0':
		n.Tag, n.Value = tagFloat, token.String()
	case 't', 'f':
		n.Tag, n.Value = tagBool, token.String()
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
		n.Kind = yaml.SequenceNode
	default:
		n.Tag = tagNull
	}
	if err := p.budget.spend(n, depth); err != nil || n.Kind == yaml.ScalarNode {
		return n, err
	}
	for kind := p.dec.PeekKind(); kind != '}' && kind != ']'; kind = p.dec.PeekKind() {
		child, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	if _, err := p.dec.ReadToken(); err != nil {
		return nil, p.syntaxError(err)
	}
	return n, nil
}

func (p *jsonParser) syntaxError(err error) error {
	offset, message := len(p.cursor.data), "the JSON ends too early; close every string, list and object"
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
	start := cursor{data: p.cursor.data}
	line, column := start.advance(offset)
	return &SyntaxError{Line: line, Column: column, Message: message}
}
