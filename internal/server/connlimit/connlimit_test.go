package connlimit

import (
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

type fakeConn struct {
	net.Conn
	closed bool
}

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestRoomIsMadeByClosingTheStalest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, start := New(2), time.Now()
		busy, stalled, third, fourth := &fakeConn{}, &fakeConn{}, &fakeConn{}, &fakeConn{}
		limit.ConnContext(t.Context(), busy)
		limit.ConnContext(t.Context(), stalled)
		limit.ConnState(busy, http.StateActive)
		limit.ConnContext(t.Context(), third)
		if waited := time.Since(start); !stalled.closed || busy.closed || waited != grace {
			t.Errorf("after %v, closed the stalled one: %t, the busy one: %t", waited, stalled.closed, busy.closed)
		}
		limit.ConnState(stalled, http.StateClosed)
		limit.ConnState(third, http.StateClosed)
		limit.ConnContext(t.Context(), fourth)
		if busy.closed || len(limit.elements) != 2 {
			t.Errorf("closed a connection though there was room, or lost count: %d", len(limit.elements))
		}
	})
}

func TestARequestThatWaitsForTheServerIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, waiting, idle := New(2), &fakeConn{}, &fakeConn{}
		Protect(limit.ConnContext(t.Context(), waiting))
		limit.ConnContext(t.Context(), idle)
		limit.ConnContext(t.Context(), &fakeConn{})
		if waiting.closed || !idle.closed {
			t.Errorf("closed the waiting one: %t, the idle one: %t", waiting.closed, idle.closed)
		}
	})
}
