package admission

import (
	"errors"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestLargeRequestsNeverTakeEverySlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(1000)
		run := func(large bool) (*Ticket, bool) {
			ticket, err := q.Join(large, time.Now().Add(4*time.Second))
			return &ticket, err == nil && ticket.Wait(t.Context()) == nil
		}
		runs := func(large bool) bool {
			_, ok := run(large)
			return ok
		}
		first, ok := run(true)
		if !ok || runs(true) {
			t.Fatal("want exactly one large request at a time")
		}
		for i := 1; i < cap(q.slots); i++ {
			if !runs(false) {
				t.Fatal("a small request got no slot")
			}
		}
		if start := time.Now(); runs(false) || time.Since(start) != 4*time.Second {
			t.Fatal("with every slot taken, a request must wait until its deadline and then fail")
		}
		go first.Pause()
		if !runs(true) {
			t.Fatal("a paused request's slots were not handed on")
		}
	})
}

func TestAFullQueueRefusesAtOnce(t *testing.T) {
	q := NewQueue(1)
	first, _ := q.Join(false, time.Now())
	if _, err := q.Join(false, time.Now()); !errors.Is(err, ErrFull) || q.Len() != 1 {
		t.Errorf("got %v with %d in the queue", err, q.Len())
	}
	if first.Leave(); q.Len() != 0 {
		t.Errorf("%d are left", q.Len())
	}
}

func TestOnlyStalledClaimsAreEvicted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, evicted := NewBudget(30, time.Second), ""
		claim := func(name string) *Claim { return budget.NewClaim(func() { evicted += name }) }
		protected, active, stalled, late := claim("protected"), claim("active"), claim("stalled"), claim("late")
		if !protected.Grow(10, 0) || !active.Grow(10, 0) || stalled.Grow(10, 1) || !stalled.Grow(10, 0) || late.Grow(1, 0) {
			t.Fatal("want exactly the limit to be handed out")
		}
		protected.Protect(true)
		time.Sleep(time.Second)
		active.Progress()
		if !late.Grow(10, 0) || late.Grow(1, 0) || evicted != "stalled" {
			t.Errorf("evicted %q", evicted)
		}
		if stalled.Release(); budget.Used() != 30 {
			t.Errorf("%d are in use after an evicted claim's release", budget.Used())
		}
	})
}

type fakeConn struct {
	net.Conn
	closed bool
}

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestRoomIsMadeByClosingTheConnectionThatStalledFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		connections, start := NewConnections(3), time.Now()
		waiting, busy, stalled, fourth := &fakeConn{}, &fakeConn{}, &fakeConn{}, &fakeConn{}
		ConnectionClaim(connections.ConnContext(t.Context(), waiting)).Protect(true)
		connections.ConnContext(t.Context(), busy)
		connections.ConnContext(t.Context(), stalled)
		connections.ConnState(busy, http.StateActive)
		connections.ConnContext(t.Context(), fourth)
		if waited := time.Since(start); !stalled.closed || busy.closed || waiting.closed || waited != connectionStalledAfter {
			t.Errorf("after %v, closed the stalled one: %t, the busy one: %t, the waiting one: %t", waited, stalled.closed, busy.closed, waiting.closed)
		}
		connections.ConnState(stalled, http.StateClosed)
		connections.ConnState(fourth, http.StateClosed)
		connections.ConnContext(t.Context(), &fakeConn{})
		if busy.closed || connections.budget.Used() != 3 {
			t.Errorf("closed a connection though there was room, or lost count: %d", connections.budget.Used())
		}
	})
}
