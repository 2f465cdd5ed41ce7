package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/secretref"
	"github.com/userdataserver/userdata-server/render/node"
)

// SecretSource reads secrets. Its errors hold no value, and have a Temporary
// method that returns true when trying again may help.
type SecretSource interface {
	Get(ctx context.Context, ref node.SecretRef) (string, error)
	// Fresh returns a value that is at hand and not empty, without waiting.
	Fresh(ref node.SecretRef) (string, bool)
}

// maxSecrets bounds the calls to AWS that one request can cause.
const maxSecrets = 32

// authorizeSecrets returns the references that the server must resolve, once the
// caller is found to be allowed them all. The renderer reports malformed ones.
func authorizeSecrets(options *node.Options, request *Request) (pending []node.Reference, wellFormed bool, err error) {
	wellFormed = true
	for _, reference := range options.References() {
		if len(secretref.Check(reference)) > 0 {
			wellFormed = false
		} else if reference.Value.SecretRef.FetchOn != node.FetchOnNode {
			if len(pending) == maxSecrets {
				return nil, false, fieldFailure(Invalid, node.CodeTooLarge, reference.Field,
					fmt.Sprintf("over %d secrets in one request; fetch some on the node", maxSecrets))
			}
			pending, request.SecretIDs = append(pending, reference), append(request.SecretIDs, reference.Value.SecretRef.ID)
		}
	}
	var forbidden []node.Finding
	for _, reference := range pending {
		refuse := func(message string) {
			forbidden = append(forbidden, node.Finding{Code: node.CodeForbidden, Field: reference.Field, Message: message})
		}
		switch grants, ref := request.Caller.Grants, reference.Value.SecretRef; {
		case grants == nil && !request.Query.DryRun:
			refuse("this server knows no clients, so it resolves no secret; start it with --clients, or use fetchOn: node")
		case grants != nil && !grants.MayRead(*ref):
			refuse(fmt.Sprintf("this client may not read the secret %q; add it to the client's secrets (an ARN or another region needs a pattern that is an ARN)", ref.ID))
		}
	}
	if len(forbidden) > 0 {
		return nil, false, failure(Forbidden, forbidden...)
	}
	return pending, wellFormed, nil
}

// resolveFresh resolves the references that need no wait, and returns the others.
func (p *Pipeline) resolveFresh(pending []node.Reference) (others []node.Reference) {
	for _, reference := range pending {
		if text, ok := p.config.Secrets.Fresh(*reference.Value.SecretRef); ok {
			reference.Value.Text, reference.Value.Fetched = text, true
		} else {
			others = append(others, reference)
		}
	}
	return others
}

// fetch resolves the references side by side, so that the slowest sets the time.
// It returns the faults of secrets that can't be had, or an error if trying again may help.
func (p *Pipeline) fetch(ctx context.Context, deadline time.Time, pending []node.Reference) ([]node.Finding, error) {
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	errs := make([]error, len(pending))
	resolve := func(i int) {
		value := pending[i].Value
		value.Text, errs[i] = p.config.Secrets.Get(ctx, *value.SecretRef)
		if errs[i] == nil && value.Text == "" && !strings.HasPrefix(pending[i].Field, "files[") {
			errs[i] = errors.New("the secret is empty; give it a value, or remove the reference")
		}
		value.Fetched = errs[i] == nil
	}
	var others sync.WaitGroup
	for i := 1; i < len(pending); i++ {
		others.Go(func() { resolve(i) })
	}
	resolve(0)
	others.Wait()

	allTemporary := true
	var faults []node.Finding
	for i, err := range errs {
		if err == nil {
			continue
		}
		if temporary, ok := errors.AsType[temporaryError](err); !ok || !temporary.Temporary() {
			allTemporary = false
		}
		faults = append(faults, node.Finding{Code: node.CodeSecret, Field: pending[i].Field, Message: err.Error()})
	}
	if len(faults) > 0 && allTemporary {
		return nil, failure(Unavailable, faults...)
	}
	return faults, nil
}

type temporaryError interface {
	error
	Temporary() bool
}
