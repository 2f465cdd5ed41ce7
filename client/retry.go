package client

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstDelay = 100 * time.Millisecond
	// maxDoublings stops the backoff at about six seconds.
	maxDoublings = 6
	// longestRetryAfter is the most that we wait. Past it, the caller decides.
	longestRetryAfter = time.Minute
)

// retryDelay returns how long to wait after a failed attempt, and whether another could help.
func retryDelay(err error, attempt int) (wait time.Duration, worthIt bool) {
	// Jitter keeps a burst that was turned away from coming back as one.
	backoff := firstDelay << min(attempt-1, maxDoublings)
	backoff = backoff/2 + rand.N(backoff/2) //nolint:gosec // it guards nothing
	if answer, ok := errors.AsType[*Error](err); ok {
		return answer.RetryAfter + backoff, answer.Temporary() && answer.RetryAfter <= longestRetryAfter
	}
	_, noAnswer := errors.AsType[*networkError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return backoff, noAnswer && !untrusted
}

// sleep returns false, at once if it can tell, when the context ends first.
func sleep(ctx context.Context, wait time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
