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
		limit.ConnState(busy, http.StateNew)
		limit.ConnState(stalled, http.StateNew)
		limit.ConnState(busy, http.StateActive)
		limit.ConnState(third, http.StateNew)
		if waited := time.Since(start); !stalled.closed || busy.closed || waited != grace {
			t.Errorf("after %v, closed the stalled one: %t, the busy one: %t", waited, stalled.closed, busy.closed)
		}
		limit.ConnState(stalled, http.StateClosed)
		limit.ConnState(third, http.StateClosed)
		limit.ConnState(fourth, http.StateNew)
		if busy.closed || len(limit.elements) != 2 {
			t.Errorf("closed a connection though there was room, or lost count: %d", len(limit.elements))
		}
	})
}
