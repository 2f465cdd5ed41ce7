// Package connlimit bounds an HTTP server's connections. A plain cap would let
// stalled clients lock everyone else out, so room is made by closing the
// connection that has gone longest without starting or finishing a request.
package connlimit

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

// grace is how long a connection may take over one step before it counts as stalled.
const grace = time.Second

// Limit tracks the connections of one server.
type Limit struct {
	most int

	mu sync.Mutex
	// byAge holds *entry, the one that changed state longest ago first.
	byAge    list.List
	elements map[net.Conn]*list.Element
}

type entry struct {
	conn    net.Conn
	changed time.Time
}

// New returns a Limit of most connections.
func New(most int) *Limit {
	return &Limit{most: most, elements: map[net.Conn]*list.Element{}}
}

// ConnState is for http.Server. For a new connection it waits until there is
// room, which leaves later ones in the kernel's queue.
func (l *Limit) ConnState(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		for !l.admit(conn) {
			time.Sleep(grace / 100)
		}
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch element := l.elements[conn]; {
	case element == nil:
	case state == http.StateClosed || state == http.StateHijacked:
		l.remove(element)
	default:
		entryOf(element).changed = time.Now()
		l.byAge.MoveToBack(element)
	}
}

func (l *Limit) admit(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.elements) >= l.most {
		oldest := l.byAge.Front()
		if time.Since(entryOf(oldest).changed) < grace {
			return false
		}
		stalled := l.remove(oldest)
		if secure, ok := stalled.(*tls.Conn); ok {
			stalled = secure.NetConn() // closing TLS politely would wait for the client
		}
		_ = stalled.Close()
	}
	l.elements[conn] = l.byAge.PushBack(&entry{conn, time.Now()})
	return true
}

func (l *Limit) remove(element *list.Element) net.Conn {
	conn := entryOf(element).conn
	delete(l.elements, conn)
	l.byAge.Remove(element)
	return conn
}

func entryOf(element *list.Element) *entry {
	e, _ := element.Value.(*entry)
	return e
}
