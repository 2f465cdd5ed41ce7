package clusterapi

import (
	"context"
	"time"
)

// reconcilePool keeps a MachinePool's data current, as instances launch from it at any time.
func (r *reconciler) reconcilePool(ctx context.Context, s *scope) (next time.Duration, err error) {
	next = min(r.Resync, r.tokenCheckInterval())
	data, err := r.getSecret(ctx, s, s.config.Name)
	if err != nil {
		return 0, err
	}
	if data == nil {
		return next, r.writeData(ctx, s, nil, nil)
	}
	s.markCreated()

	// This comes first, so that the data stays usable while nothing can be rendered.
	current, err := r.keepStoredToken(ctx, s)
	if err != nil {
		return 0, err
	}
	if current == nil || time.Since(current.issuedAt) < r.TokenTTL {
		return next, r.writeData(ctx, s, data, current)
	}

	// A pool never finishes joining, so its token is replaced. The old one lapses.
	replacement, err := newToken()
	if err != nil {
		return 0, err
	}
	if err := r.writeData(ctx, s, data, replacement); err != nil {
		return 0, err
	}
	if s.config.Status.JoinToken.ID != replacement.id() {
		return next, nil // The request has stopped needing a token.
	}
	current.stored.Data = replacement.storedData()
	return next, r.kube.Update(ctx, current.stored)
}
