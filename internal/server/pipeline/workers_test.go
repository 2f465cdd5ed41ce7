package pipeline

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestLargeRequestsNeverTakeEveryTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorkers()
		overloaded := func(turn *turn) bool {
			failure, ok := errors.AsType[*Error](turn.take(t.Context()))
			return ok && failure.Kind == Overloaded
		}
		large := w.turnFor(LargeBody+1, time.Time{})
		if overloaded(large) || !overloaded(w.turnFor(LargeBody+1, time.Time{})) {
			t.Fatal("want exactly one large request at a time")
		}
		for i := 1; i < cap(w.ordinary[0]); i++ {
			if overloaded(w.turnFor(1, time.Time{})) {
				t.Fatal("a small request got no turn")
			}
		}
		if !overloaded(w.turnFor(1, time.Time{})) {
			t.Fatal("more requests compute than there are turns")
		}
		go large.release()
		if overloaded(w.turnFor(LargeBody+1, time.Time{})) {
			t.Fatal("a released turn was not handed on")
		}
	})
}
