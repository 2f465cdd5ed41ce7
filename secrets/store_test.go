package secrets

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

	"github.com/userdataserver/userdata-server/render/node"
)

const (
	testTTL      = time.Minute
	testMaxStale = time.Hour
)

var plainRef = node.SecretRef{ID: "a"}

// stubbed is a Store whose fetches take a second of the fake clock.
type stubbed struct {
	*Store
	answer             atomic.Pointer[stubAnswer]
	fetches, evictions atomic.Int64
	outcome            atomic.Value
}

type stubAnswer struct {
	text   string
	failed *failure
}

func newStubbed(t *testing.T, text string) *stubbed {
	t.Helper()
	isolate(t)
	s := &stubbed{}
	s.answers(text, nil)
	s.Store = newStore(t, Config{
		TTL: testTTL, MaxStale: testMaxStale,
		OnEvict:  func() { s.evictions.Add(1) },
		OnLookup: func(outcome string) { s.outcome.Store(outcome) },
	})
	s.fetch = func(ctx context.Context, _ node.SecretRef) (string, *failure) {
		s.fetches.Add(1)
		time.Sleep(time.Second)
		if ctx.Err() != nil {
			return "", outage(errorf(CauseTimeout, "cancelled"))
		}
		answer := s.answer.Load()
		return answer.text, answer.failed
	}
	return s
}

func (s *stubbed) answers(text string, failed *failure) { s.answer.Store(&stubAnswer{text, failed}) }

func (s *stubbed) expect(t *testing.T, ref node.SecretRef, text, outcome string) {
	t.Helper()
	got, err := s.Get(t.Context(), ref)
	if got != text || s.outcome.Load() != outcome {
		t.Fatalf("got %.20q, %v, outcome %s; want %.20q, outcome %s", got, err, s.outcome.Load(), text, outcome)
	}
}

func (s *stubbed) expectCounts(t *testing.T, fetches, evictions int64) {
	t.Helper()
	if f, e := s.fetches.Load(), s.evictions.Load(); f != fetches || e != evictions {
		t.Fatalf("%d fetches and %d evictions, want %d and %d", f, e, fetches, evictions)
	}
}

func TestRotationIsSeenAfterTheTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, "one")
		s.expect(t, plainRef, "one", "fetched")
		s.expect(t, node.SecretRef{ID: "a", VersionStage: "AWSCURRENT"}, "one", "hit")
		time.Sleep(testTTL)
		s.expect(t, plainRef, "one", "fetched")
		s.expectCounts(t, 2, 0)

		s.answers("two", nil)
		s.expect(t, plainRef, "one", "hit")
		time.Sleep(testTTL)
		s.expect(t, plainRef, "two", "fetched")
		s.expectCounts(t, 3, 1)
	})
}

func TestVersionsAndRegionsAreCachedApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, "one")
		for _, ref := range []node.SecretRef{plainRef, {ID: "a", Region: "x"}, {ID: "a", VersionStage: "x"}, {ID: "a", VersionID: "x"}} {
			s.expect(t, ref, "one", "fetched")
		}
	})
}

func TestJSONKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, `{"text": "a\nb", "empty": "", "number": 1.10, "object": {"b":1}, "null": null}`)
		s.expect(t, node.SecretRef{ID: "a", JSONKey: "absent"}, "", "missing-key")
		s.expect(t, node.SecretRef{ID: "a", JSONKey: "null"}, "", "missing-key")
		for key, want := range map[string]string{"text": "a\nb", "empty": "", "number": "1.10", "object": `{"b":1}`} {
			s.expect(t, node.SecretRef{ID: "a", JSONKey: key}, want, "hit")
		}
		s.expectCounts(t, 1, 0)
	})
}

func TestHitDoesNotAllocate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ref := newStubbed(t, `{"k": "v"}`), node.SecretRef{ID: "a", JSONKey: "k"}
		s.expect(t, ref, "v", "fetched")
		s.config.OnLookup = func(string) {}
		if n := testing.AllocsPerRun(10, func() { _, _ = s.Get(t.Context(), ref) }); n != 0 {
			t.Errorf("made %v allocations", n)
		}
	})
}

func TestHangingUpFailsNoOtherCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, "one")
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		var first sync.WaitGroup
		first.Go(func() {
			if _, err := s.Get(ctx, plainRef); !errors.As(err, new(*Error)) {
				t.Errorf("the caller that hung up got %v", err)
			}
		})
		synctest.Wait()
		s.expect(t, plainRef, "one", "fetched")
		first.Wait()
		s.expectCounts(t, 1, 0)
	})
}

func TestOutageServesStaleUntilRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, "one")
		s.expect(t, plainRef, "one", "fetched")
		s.answers("", outage(errorf(CauseThrottled, "slow down")))
		time.Sleep(testTTL)
		s.expect(t, plainRef, "one", "stale")
		s.expect(t, plainRef, "one", "stale")
		s.expectCounts(t, 2, 0)

		s.answers("two", nil)
		time.Sleep(outageRetry)
		s.expect(t, plainRef, "one", "stale") // doesn't wait for the refresh that it starts
		time.Sleep(2 * time.Second)
		s.expect(t, plainRef, "two", "hit")
		s.expectCounts(t, 3, 1)
	})
}

func TestOldOutageIsNotAssumedToLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, "one")
		s.expect(t, plainRef, "one", "fetched")
		s.answers("", outage(errorf(CauseTimeout, "silence")))
		time.Sleep(testTTL)
		s.expect(t, plainRef, "one", "stale")
		s.answers("two", nil)
		time.Sleep(outageMemory)
		s.expect(t, plainRef, "two", "fetched")
	})
}

func TestStaleValueRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, "one")
		s.expect(t, plainRef, "one", "fetched")
		s.answers("", outage(errorf(CauseUnreachable, "down")))
		time.Sleep(testTTL + testMaxStale - 2*time.Second)
		s.expect(t, plainRef, "one", "stale")
		time.Sleep(time.Second)
		s.expect(t, plainRef, "", "unreachable")
		s.expectCounts(t, 3, 1)
	})
}

func TestRefusalEvicts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, "one")
		s.cache.onEvict = func() {
			s.evictions.Add(1)
			if _, ok := s.cache.get(keyOf(plainRef)); ok {
				t.Error("OnEvict ran while the value was still cached")
			}
		}
		s.expect(t, plainRef, "one", "fetched")
		s.answers("", refusal(errorf(CauseDenied, "no")))
		time.Sleep(testTTL)
		s.expect(t, plainRef, "", "denied")
		s.expect(t, plainRef, "", "denied")
		s.answers("", outage(errorf(CauseUnreachable, "down")))
		time.Sleep(refusalTTL)
		s.expect(t, plainRef, "", "unreachable")
		s.expectCounts(t, 3, 1)
	})
}

func TestAMissingSecretIsAskedForOnceInAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, "")
		s.answers("", refusal(errorf(CauseNotFound, "no")))
		for range 200 {
			s.expect(t, plainRef, "", "not-found")
		}
		s.expectCounts(t, 1, 0)
		s.answers("created", nil)
		s.expect(t, node.SecretRef{ID: "other"}, "created", "fetched")
		time.Sleep(refusalTTL)
		s.expect(t, plainRef, "created", "fetched")
	})
}

func TestCacheIsBounded(t *testing.T) {
	for name, tt := range map[string]struct{ size, fit int }{
		"entries": {1, maxCacheEntries},
		"bytes":   {64 << 10, maxCacheBytes / (64 << 10)},
	} {
		t.Run(name, func(t *testing.T) {
			evictions := 0
			c, v := newCache(func() { evictions++ }), newValue(strings.Repeat("x", tt.size))
			for i := range tt.fit + 1 {
				c.put(key{id: strconv.Itoa(i)}, v)
				c.put(key{id: "0"}, v) // a refresh must not count twice
			}
			_, keptOldest := c.get(key{id: "1"})
			if keptOldest || evictions != 1 || c.bytes != tt.fit*tt.size {
				t.Errorf("kept the oldest: %t; %d evictions; %d bytes", keptOldest, evictions, c.bytes)
			}
		})
	}
}

func TestFreshNeverFetchesAndEndsWithTheTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStubbed(t, `{"key": "value", "empty": ""}`)
		expectFresh := func(ref node.SecretRef, want string) {
			t.Helper()
			if got, ok := s.Fresh(ref); got != want || ok != (want != "") {
				t.Errorf("%+v: got %q and %t, want %q", ref, got, ok, want)
			}
		}
		member := node.SecretRef{ID: "a", JSONKey: "key"}
		expectFresh(member, "")
		s.expect(t, member, "value", outcomeFetched)
		expectFresh(member, "value")
		if outcome := s.outcome.Load(); outcome != outcomeHit {
			t.Errorf("counted as %s", outcome)
		}
		for _, other := range []node.SecretRef{{ID: "b"}, {ID: "a", JSONKey: "absent"}, {ID: "a", JSONKey: "empty"}, {ID: "a", FetchOn: node.FetchOnNode}} {
			expectFresh(other, "")
		}
		time.Sleep(testTTL)
		expectFresh(member, "")
		s.expectCounts(t, 1, 0)
	})
}
