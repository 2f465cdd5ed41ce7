package node

import "strings"

// Taint keeps pods that don't tolerate it off the node. In JSON it is an object,
// or a string such as "dedicated=batch:NoSchedule".
type Taint struct {
	Key    string `json:"key,omitzero"`
	Value  string `json:"value,omitzero"`
	Effect Effect `json:"effect,omitzero"`
}

// Effect is what a taint does to pods.
type Effect string

// The taint effects.
const (
	NoSchedule       Effect = "NoSchedule"
	PreferNoSchedule Effect = "PreferNoSchedule"
	NoExecute        Effect = "NoExecute"
)

// ParseTaint splits key[=value]:Effect. It checks nothing: rendering reports
// what is wrong with each piece.
func ParseTaint(text string) Taint {
	var effect string
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 {
		text, effect = text[:colon], text[colon+1:]
	}
	key, value, _ := strings.Cut(text, "=")
	return Taint{Key: key, Value: value, Effect: Effect(effect)}
}

// String spells the taint as kubelet's flag does.
func (t Taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + string(t.Effect)
	}
	return t.Key + "=" + t.Value + ":" + string(t.Effect)
}
