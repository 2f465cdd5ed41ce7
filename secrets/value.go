package secrets

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/userdataserver/userdata-server/render/node"
)

// memberOverhead is about what a map spends on an entry besides its text.
const memberOverhead = 64

// value is a secret's content, parsed once for every jsonKey.
type value struct {
	text string
	// members is nil unless text is a JSON object.
	members map[string]string
	size    int
}

func newValue(text string) *value {
	v := &value{text: text, size: len(text)}
	var object map[string]jsontext.Value
	// The error is dropped: it would quote the secret.
	if json.Unmarshal([]byte(text), &object) != nil || object == nil {
		return v
	}
	v.members = make(map[string]string, len(object))
	for name, raw := range object {
		if raw.Kind() == 'n' {
			continue
		}
		var member string
		if json.Unmarshal(raw, &member) != nil {
			member = string(raw) // anything but a string stays JSON
		}
		v.members[name] = member
		v.size += len(name) + len(member) + memberOverhead
	}
	return v
}

// pick returns the part that ref asks for.
func (v *value) pick(ref node.SecretRef) (string, *Error) {
	if ref.JSONKey == "" {
		return v.text, nil
	}
	if v.members == nil {
		return "", errorf(CauseMissingKey, "secret %q isn't a JSON object with distinct keys; correct it, or leave out jsonKey", ref.ID)
	}
	member, ok := v.members[ref.JSONKey]
	if !ok {
		return "", errorf(CauseMissingKey, "secret %q has no value for the key %.100q; add it, or correct jsonKey", ref.ID, ref.JSONKey)
	}
	return member, nil
}
