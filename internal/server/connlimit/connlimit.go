// Package connlimit bounds an HTTP server's connections. A plain cap would let
// stalled clients lock everyone else out, so room is made by closing the
// connection that has gone longest without starting or finishing a request.
package connlimit

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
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
	// protected is set while the server itself is what the connection waits for.
	protected atomic.Bool
}

// New returns a Limit of most connections.
func New(most int) *Limit {
	return &Limit{most: most, elements: map[net.Conn]*list.Element{}}
}

type contextKey struct{}

// ConnContext is for http.Server. It waits until there is room for the new
// connection, which leaves later ones in the kernel's queue.
func (l *Limit) ConnContext(ctx context.Context, conn net.Conn) context.Context {
	e := &entry{conn: conn}
	for !l.admit(e) {
		time.Sleep(grace / 100)
	}
	return context.WithValue(ctx, contextKey{}, e)
}

// Protect keeps a request's connection open until Unprotect.
func Protect(ctx context.Context) { setProtected(ctx, true) }

// Unprotect undoes Protect.
func Unprotect(ctx context.Context) { setProtected(ctx, false) }

func setProtected(ctx context.Context, protected bool) {
	if e, ok := ctx.Value(contextKey{}).(*entry); ok {
		e.protected.Store(protected)
	}
}

// ConnState is for http.Server.
func (l *Limit) ConnState(conn net.Conn, state http.ConnState) {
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

func (l *Limit) admit(e *entry) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.elements) >= l.most {
		oldest := l.byAge.Front()
		for oldest != nil && entryOf(oldest).protected.Load() {
			oldest = oldest.Next()
		}
		if oldest == nil || time.Since(entryOf(oldest).changed) < grace {
			return false
		}
		stalled := l.remove(oldest)
		if secure, ok := stalled.(*tls.Conn); ok {
			stalled = secure.NetConn() // closing TLS politely would wait for the client
		}
		_ = stalled.Close()
	}
	e.changed = time.Now()
	l.elements[e.conn] = l.byAge.PushBack(e)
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
