package node

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Value, Taint and Manifest are each written as a string or as an object. These
// twins have no methods, so the object form gets the default encoding.
type (
	valueObject    Value
	taintObject    Taint
	manifestObject Manifest
)

// decodeEither reads a string into fromText, and anything else into object.
func decodeEither[T any](dec *jsontext.Decoder, fromText func(string), object *T) error {
	if dec.PeekKind() != '"' {
		return json.UnmarshalDecode(dec, object)
	}
	token, err := dec.ReadToken()
	if err == nil {
		fromText(token.String())
	}
	return err
}

// UnmarshalText reads the string form.
func (v *Value) UnmarshalText(text []byte) error {
	*v = Text(string(text))
	return nil
}

// UnmarshalJSONFrom reads either form.
func (v *Value) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeEither(dec, func(text string) { *v = Text(text) }, (*valueObject)(v))
}

// UnmarshalJSON reads either form, for encoding/json.
func (v *Value) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, v) }

// MarshalJSON writes the reference if there is one, and otherwise the text.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.SecretRef != nil {
		return json.Marshal(valueObject(v))
	}
	return json.Marshal(v.Text)
}

// UnmarshalText reads the string form.
func (t *Taint) UnmarshalText(text []byte) error {
	*t = ParseTaint(string(text))
	return nil
}

// UnmarshalJSONFrom reads either form.
func (t *Taint) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeEither(dec, func(text string) { *t = ParseTaint(text) }, (*taintObject)(t))
}

// UnmarshalJSON reads either form, for encoding/json.
func (t *Taint) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, t) }

// UnmarshalText reads the string form.
func (m *Manifest) UnmarshalText(text []byte) error {
	*m = Manifest{Inline: string(text)}
	return nil
}

// UnmarshalJSONFrom reads either form.
func (m *Manifest) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeEither(dec, func(text string) { *m = Manifest{Inline: text} }, (*manifestObject)(m))
}

// UnmarshalJSON reads either form, for encoding/json.
func (m *Manifest) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, m) }

// MarshalJSON writes the URL if there is one, and otherwise the inline YAML.
func (m Manifest) MarshalJSON() ([]byte, error) {
	if m.URL != "" {
		return json.Marshal(manifestObject(m))
	}
	return json.Marshal(m.Inline)
}
