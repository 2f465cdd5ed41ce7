package clients

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	podUsername = "system:serviceaccount:kube-system:autoscaler"
	podToken    = "pod.hunter2.sig"
)

// stubbed is a reviewer whose calls take a millisecond of the fake clock.
type stubbed struct {
	*TokenReviewer
	set   *Set
	calls atomic.Int64
}

func newStubbed(t *testing.T) *stubbed {
	t.Helper()
	s := &stubbed{set: mustLoad(t, everyKind)}
	s.TokenReviewer = newReviewer(func(ctx context.Context, token string) (string, error) {
		s.calls.Add(1)
		time.Sleep(time.Millisecond)
		switch token {
		case podToken:
			return podUsername, ctx.Err()
		case "never.gets.answered":
			<-ctx.Done()
			return "", errors.New("timeout")
		default:
			return "", nil
		}
	})
	return s
}

func (s *stubbed) expect(t *testing.T, token, want string, calls int64) {
	t.Helper()
	if got := identify(s.set, requestWith(t, "Bearer "+token), s.TokenReviewer); got != want || s.calls.Load() != calls {
		t.Errorf("%.20s: got %s after %d calls, want %s after %d", token, got, s.calls.Load(), want, calls)
	}
}

func TestOnlyJWTsAreReviewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t)
		for _, token := range []string{"mistyped", "a.b", "a..c", "a.b.c.d", "a.b c.d", "a.b." + strings.Repeat("c", maxJWTLength)} {
			s.expect(t, token, unknown, 0)
		}
		s.set = mustLoad(t, "clients: []")
		s.expect(t, podToken, unknown, 0)
	})
}

func TestVerdictsAreKeptBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t)
		s.expect(t, podToken, "pod", 1)
		s.expect(t, "a.b.c", unknown, 2)
		s.expect(t, "a.b.c", unknown, 2)
		time.Sleep(rejectedFor)
		s.expect(t, "a.b.c", unknown, 3)
		s.expect(t, podToken, "pod", 3)
		time.Sleep(acceptedFor)
		s.expect(t, podToken, "pod", 4)

		s.set = mustLoad(t, "clients: [{name: other, serviceAccount: a/b}]")
		s.expect(t, podToken, unknown, 4)
	})
}

func TestFailuresAreNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t)
		s.expect(t, "never.gets.answered", unavailable, 1)
		s.expect(t, "never.gets.answered", unavailable, 2)
	})
}

func TestBadTokensPushOutNoGoodOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t)
		s.expect(t, podToken, "pod", 1)
		for i := range maxVerdicts + 1 {
			s.expect(t, "a.b."+strconv.Itoa(i), unknown, int64(i+2))
		}
		s.expect(t, podToken, "pod", s.calls.Load())
	})
}

func TestCallersShareAReviewWhoseFirstCallerHangsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t)
		ctx, hangUp := context.WithCancel(t.Context())
		hangUp()
		if got := identify(s.set, requestWith(t, "Bearer "+podToken).WithContext(ctx), s.TokenReviewer); got != unavailable {
			t.Errorf("the caller that hung up got %s", got)
		}
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() { s.expect(t, podToken, "pod", 1) })
		}
		callers.Wait()
	})
}
