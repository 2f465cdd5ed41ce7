package pipeline

import (
	"errors"
	"slices"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/foreign"
	"github.com/userdataserver/userdata-server/render/node"
)

// Input is a request's options, and what was found while reading them. The
// errors are reported together with the renderer's.
type Input struct {
	Options          *node.Options
	Errors, Warnings []node.Finding
}

var requests document.Reader[node.Options]

// Decode reads a request in JSON or YAML. It returns an *Error only if there is
// nothing to go on with. The options' maps and lists may be shared, and must not be changed.
func Decode(body []byte) (Input, error) {
	options := new(node.Options)
	warnings, err := requests.Read(body, options)
	if err == nil {
		return Input{Options: options, Warnings: warnings}, nil
	}
	invalid, isReadable := errors.AsType[*node.InvalidError](err)
	hint := foreign.Hint(body)
	switch {
	case !isReadable && hint != "":
		return Input{}, &Error{Kind: Unreadable, Detail: hint}
	case !isReadable:
		return Input{}, &Error{Kind: Unreadable, Detail: err.Error()}
	case hint != "" && slices.ContainsFunc(invalid.Findings, func(f node.Finding) bool { return f.Code == node.CodeUnknownField }):
		return Input{}, fieldFailure(Invalid, node.CodeWrongFormat, "", hint)
	default:
		return Input{Options: options, Errors: invalid.Findings, Warnings: warnings}, nil
	}
}
