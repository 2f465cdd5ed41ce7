package node

import (
	stdjson "encoding/json"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// KubeletConfig holds any fields of KubeletConfiguration v1beta1, by their JSON
// names. Values may be of any type that marshals to JSON. Decoded numbers are
// encoding/json.Number, so that no digit is lost.
type KubeletConfig map[string]any

// maxConfigDepth is far beyond the four levels that kubelet's own fields have.
const maxConfigDepth = 32

// UnmarshalJSONFrom reads an object, keeping numbers as they are written.
func (c *KubeletConfig) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := decodeFreeForm(dec, maxConfigDepth)
	if err != nil {
		return err
	}
	object, ok := value.(map[string]any)
	if !ok && value != nil {
		return errors.New("kubeletConfig must be an object")
	}
	*c = object
	return nil
}

func decodeFreeForm(dec *jsontext.Decoder, depthLeft int) (any, error) {
	if depthLeft == 0 {
		return nil, errors.New("kubeletConfig is nested too deeply")
	}
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return stdjson.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '{':
		return decodeObject(dec, depthLeft-1)
	case '[':
		return decodeList(dec, depthLeft-1)
	default:
		return nil, nil
	}
}

func decodeObject(dec *jsontext.Decoder, depthLeft int) (map[string]any, error) {
	object := map[string]any{}
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		if object[key], err = decodeFreeForm(dec, depthLeft); err != nil {
			return nil, err
		}
	}
}

func decodeList(dec *jsontext.Decoder, depthLeft int) ([]any, error) {
	list := []any{}
	for dec.PeekKind() != ']' {
		item, err := decodeFreeForm(dec, depthLeft)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := dec.ReadToken()
	return list, err
}
