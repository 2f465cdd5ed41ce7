// Package jsonenc encodes values that may hold a json.Number.
//
// The product's JSON library is github.com/go-json-experiment/json, which is
// encoding/json/v2. Of encoding/json it uses only the Number type, which is part
// of its public API, and which that library would write as a string.
package jsonenc

import (
	stdjson "encoding/json"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

var (
	numbers = json.WithMarshalers(json.MarshalToFunc(func(encoder *jsontext.Encoder, number stdjson.Number) error {
		return json.MarshalEncode(encoder, jsonv1.Number(number))
	}))
	compact  = json.JoinOptions(jsonv1.DefaultOptionsV1(), numbers)
	indented = json.JoinOptions(json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), numbers)
)

// Compact gives the bytes that encoding/json's Marshal does. It suits values of
// a Go caller's own types, which were written for that function.
func Compact[T any](value T) ([]byte, error) { return json.Marshal(value, compact) }

// Indented is for our own answers, which people read at a terminal as well as
// programs. Maps are sorted, a nil list is [], and a line break ends the text.
func Indented[T any](value T) []byte {
	encoded, err := json.Marshal(value, indented)
	if err != nil {
		panic(err) // only for a type that JSON can't hold
	}
	return append(encoded, '\n')
}
