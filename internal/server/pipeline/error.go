package pipeline

import "github.com/userdataserver/userdata-server/render/node"

// Kind says whose fault a failure is.
type Kind int

// The kinds of failure.
const (
	// Unreadable is a body or query that can't be parsed.
	Unreadable Kind = iota
	Forbidden
	NotFound
	Invalid
	// Unavailable and Overloaded are worth trying again.
	Unavailable
	Overloaded
)

// Error is any failure of a request. It holds no secret.
type Error struct {
	Kind     Kind
	Detail   string
	Findings []node.Finding
}

func (e *Error) Error() string {
	if len(e.Findings) == 0 {
		return e.Detail
	}
	return (&node.InvalidError{Findings: e.Findings}).Error()
}

// failure sums up findings in the detail, for clients that show nothing else.
func failure(kind Kind, findings ...node.Finding) *Error {
	detail := findings[0].String()
	if len(findings) > 1 {
		detail += " (and more: see errors)"
	}
	return &Error{kind, detail, findings}
}

func fieldFailure(kind Kind, code node.Code, field, message string) *Error {
	return failure(kind, node.Finding{Code: code, Field: field, Message: message})
}
