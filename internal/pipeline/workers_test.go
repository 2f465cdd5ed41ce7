package pipeline

import (
	"errors"
	"testing"
	"testing/synctest"
)

func TestLargeRequestsNeverTakeEveryTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorkers()
		overloaded := func(turn *turn) bool {
			failure, ok := errors.AsType[*Error](turn.take(t.Context()))
			return ok && failure.Kind == Overloaded
		}
		large := w.turnFor(largeBody + 1)
		if overloaded(large) || !overloaded(w.turnFor(largeBody+1)) {
			t.Fatal("want exactly one large request at a time")
		}
		for i := 1; i < cap(w.all); i++ {
			if overloaded(w.turnFor(1)) {
				t.Fatal("a small request got no turn")
			}
		}
		if !overloaded(w.turnFor(1)) {
			t.Fatal("more requests compute than there are turns")
		}
		go large.release()
		if overloaded(w.turnFor(largeBody + 1)) {
			t.Fatal("a released turn was not handed on")
		}
	})
}
