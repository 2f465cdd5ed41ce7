package service

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/userdataserver/userdata-server/client"
	"github.com/userdataserver/userdata-server/cmd/userdata-controller/internal/progress"
	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/render/node"
)

// Caller calls the service under one identity.
type Caller struct {
	*client.Client
	// identity says who calls, and where that caller's grants are set.
	identity string
}

// Rendering is the service's answer.
type Rendering struct {
	UserData []byte
	Warnings []node.Finding
}

// ParseRequest reads JSON or YAML as the service does. source names the field
// or the annotation that holds it.
func ParseRequest(source string, text []byte) (*node.Options, error) {
	var options node.Options
	if err := document.Decode(text, &options); err != nil {
		return nil, progress.Errorf(progress.Refused, "%s: %v", source, err)
	}
	options.Family = strings.ToLower(options.Family)
	return &options, nil
}

// UserData renders a request. A failed call is a *progress.Problem.
func (c *Caller) UserData(ctx context.Context, family string, options *node.Options, params client.Params) (Rendering, error) {
	envelope, err := c.Render(ctx, family, options, params)
	if err != nil {
		return Rendering{}, c.problem(err)
	}
	userData, err := base64.StdEncoding.DecodeString(envelope.UserDataBase64)
	return Rendering{userData, envelope.Warnings}, err
}

func (c *Caller) problem(err error) error {
	answer, ok := errors.AsType[*client.Error](err)
	if !ok || answer.Temporary() || answer.Status >= http.StatusInternalServerError {
		return progress.Errorf(progress.ServiceUnavailable, "%v", err)
	}
	message := cmp.Or((&node.InvalidError{Findings: answer.Errors}).Error(), answer.Error())
	if answer.Status == http.StatusUnauthorized || answer.Status == http.StatusForbidden {
		return progress.Errorf(progress.Forbidden, "%s\n%s", message, c.identity)
	}
	return progress.Errorf(progress.Refused, "%s", message)
}
