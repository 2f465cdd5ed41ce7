// Package pipeline is the one way that a request goes, from the server or the
// command line: decode, apply profiles, authorize and fetch secrets, render, encode.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/server/profiles"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// Config wires a Pipeline.
type Config struct {
	// Profiles returns the current set. It may be nil.
	Profiles func() *profiles.Set
	Secrets  SecretSource
	// Pointers is nil when delivery=pointer is not set up.
	Pointers *Pointers
}

// Pipeline is safe for concurrent use.
type Pipeline struct {
	config   Config
	renderer atomic.Pointer[render.Renderer]
	workers  *workers
}

// New returns a Pipeline.
func New(config Config) *Pipeline {
	p := &Pipeline{config: config, workers: newWorkers()}
	p.Forget()
	return p
}

// Forget drops all that was parsed from secrets, for when one has been withdrawn.
// A request takes its renderer before its secrets, so one that still has the old
// value can only fill the old renderer.
func (p *Pipeline) Forget() { p.renderer.Store(render.New()) }

// Request is one call.
type Request struct {
	Family string
	// Body is the options, in JSON or YAML. Run may overwrite it, up to its
	// capacity, with the output's userdata.
	Body []byte
	// UserData, unless empty, supplies customUserData.
	UserData string
	Query    Query
	Caller   Caller
	// Deadline, unless zero, ends any wait for a turn or a secret.
	Deadline time.Time

	// SecretIDs is set by Run, even when it fails, to the secrets that the
	// server was to read.
	SecretIDs []string
}

// Output is a rendered request.
type Output struct {
	*render.Result
	// Profiles names those applied, in order.
	Profiles []string

	query       Query
	clusterName string
}

// Run renders a request. Its error is an *Error.
func (p *Pipeline) Run(ctx context.Context, request *Request) (*Output, error) {
	family, err := render.FamilyName(request.Family)
	if err != nil {
		return nil, &Error{Kind: NotFound, Detail: err.Error()}
	}
	turn := p.workers.turnFor(len(request.Body), request.Deadline)
	defer turn.release()
	if err := turn.take(ctx); err != nil {
		return nil, err
	}
	own, faults, err := p.decode(request)
	if err != nil {
		return nil, err
	}
	options, applied, err := p.applyProfiles(family, own, request.Caller)
	if err != nil {
		return nil, err
	}
	params, renderer := request.Query.Params, p.renderer.Load()
	params.Buffer = request.Body
	if request.Query.Pointer {
		var refused []node.Finding
		params.PointerURL, refused = p.config.Pointers.seal(family, own, request)
		if faults = append(faults, refused...); refused != nil {
			params.MaxSize = render.NoLimit
		}
	}
	pending, wellFormed, err := authorizeSecrets(options, request)
	switch {
	case err != nil:
		return nil, err
	case len(faults) > 0 || !wellFormed:
		params.DryRun = true // it will be refused, so only its other faults are wanted
	case len(pending) > 0 && !params.DryRun:
		awaited := p.resolveFresh(pending)
		if len(awaited) == 0 {
			break
		}
		turn.release() // waiting for AWS takes no processor
		refused, err := p.fetch(ctx, request.Deadline, awaited)
		if err != nil {
			return nil, err
		}
		faults, params.DryRun = refused, refused != nil
		if err := turn.take(ctx); err != nil {
			return nil, err
		}
	}
	result, err := renderer.Render(family, options, params)
	if invalid, ok := errors.AsType[*node.InvalidError](err); ok {
		faults = withLaterFaults(faults, invalid.Findings)
	}
	output := &Output{Result: result, Profiles: applied, query: request.Query, clusterName: options.ClusterName}
	if len(faults) == 0 {
		faults = output.addWarnings(pending)
	}
	if len(faults) > 0 {
		return nil, refusal(faults, applied)
	}
	return output, nil
}

// decode returns the options that could be read, and the faults of those that couldn't.
func (p *Pipeline) decode(request *Request) (*node.Options, []node.Finding, error) {
	options := new(node.Options)
	err := document.Decode(request.Body, options)
	if syntax, ok := errors.AsType[*document.SyntaxError](err); ok {
		return nil, nil, &Error{Kind: Unreadable, Detail: syntax.Error()}
	}
	var faults []node.Finding
	if invalid, ok := errors.AsType[*node.InvalidError](err); ok {
		faults = invalid.Findings
	}
	if request.UserData != "" {
		if !options.CustomUserData.IsZero() {
			faults = append(faults, node.Finding{Code: node.CodeConflict, Field: "customUserData", Message: "is given by --user-data too; keep one"})
		}
		options.CustomUserData = node.Text(request.UserData)
	}
	return options, faults, nil
}

// withLaterFaults adds the renderer's faults, but not those that follow from a
// field having been unreadable.
func withLaterFaults(earlier, later []node.Finding) []node.Finding {
	later = slices.DeleteFunc(later, func(l node.Finding) bool {
		return slices.ContainsFunc(earlier, func(e node.Finding) bool {
			return e.Code == node.CodeWrongType && strings.HasPrefix(l.Field, e.Field)
		})
	})
	return append(earlier, later...)
}

func refusal(faults []node.Finding, applied []string) *Error {
	err := failure(Invalid, faults...)
	if len(applied) > 0 {
		err.Detail += "; profiles applied: " + strings.Join(applied, ", ")
	}
	return err
}

const maxProfiles = 100

// applyProfiles returns options whose references may be resolved in place.
func (p *Pipeline) applyProfiles(family string, own *node.Options, caller Caller) (*node.Options, []string, error) {
	var set *profiles.Set
	if p.config.Profiles != nil {
		set = p.config.Profiles()
	}
	if len(own.Profiles) > maxProfiles {
		return nil, nil, fieldFailure(Invalid, node.CodeTooLarge, "profiles", fmt.Sprintf("has over %d items; remove some", maxProfiles))
	}
	// Grants come first, so that a refusal doesn't tell whether a profile exists.
	var forbidden, unknown []node.Finding
	for i, name := range own.Profiles {
		if !caller.mayGet(name) {
			forbidden = append(forbidden, profileFault(node.CodeForbidden, i, "this client may not get the profile %.100q; add it to the client's profiles", name))
		} else if !set.Has(name) {
			unknown = append(unknown, profileFault(node.CodeUnknownProfile, i, "there is no profile %.100q; check the name, or add it to --profiles", name))
		}
	}
	selected := set.Select(family, own)
	names := make([]string, len(selected))
	for i, profile := range selected {
		if names[i] = profile.Name; len(forbidden) == 0 && !caller.mayGet(profile.Name) {
			forbidden = append(forbidden, node.Finding{Code: node.CodeForbidden, Field: "labels", Message: fmt.Sprintf(
				"the profile %q selects this request, and this client may not get it; add it to the client's profiles", profile.Name)})
		}
	}
	switch {
	case len(forbidden) > 0:
		return nil, nil, failure(Forbidden, forbidden...)
	case len(unknown) > 0:
		return nil, nil, failure(Invalid, unknown...)
	case len(selected) == 0:
		return own, names, nil
	}
	return profiles.Apply(selected, own), names, nil
}

func profileFault(code node.Code, index int, format, name string) node.Finding {
	return node.Finding{Code: code, Field: fmt.Sprintf("profiles[%d]", index), Message: fmt.Sprintf(format, name)}
}
