package admission

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"
)

// connectionStalledAfter is how long a connection may go without starting or finishing a request.
const connectionStalledAfter = time.Second

// Connections is a Budget of one HTTP server's connections.
type Connections struct {
	budget *Budget
	// claims maps each net.Conn to its *Claim.
	claims sync.Map
}

// NewConnections returns a budget of limit connections.
func NewConnections(limit int) *Connections {
	return &Connections{budget: NewBudget(limit, connectionStalledAfter)}
}

type claimKey struct{}

// ConnContext is for http.Server. It waits until there is room for the new
// connection, which leaves later ones in the kernel's queue.
func (c *Connections) ConnContext(ctx context.Context, conn net.Conn) context.Context {
	socket := conn
	if secure, ok := conn.(*tls.Conn); ok {
		socket = secure.NetConn() // closing TLS politely would wait for the client
	}
	claim := c.budget.NewClaim(func() { _ = socket.Close() })
	for !claim.Grow(1, 0) {
		time.Sleep(connectionStalledAfter / 100)
	}
	c.claims.Store(conn, claim)
	return context.WithValue(ctx, claimKey{}, claim)
}

// ConnState is for http.Server.
func (c *Connections) ConnState(conn net.Conn, state http.ConnState) {
	value, _ := c.claims.Load(conn)
	claim, _ := value.(*Claim)
	if state == http.StateClosed || state == http.StateHijacked {
		c.claims.Delete(conn)
		claim.Release()
	} else {
		claim.Progress()
	}
}

// ConnectionClaim returns the claim of the connection that ctx belongs to, or nil.
func ConnectionClaim(ctx context.Context) *Claim {
	claim, _ := ctx.Value(claimKey{}).(*Claim)
	return claim
}

// handshakesAtOnce is how many TLS handshakes may be computed before all other work has had a chance to run.
const handshakesAtOnce = 16

// Handshakes paces TLS handshakes. A thousand at once take seconds of processor
// time, and every other goroutine would wait behind them until it timed out.
type Handshakes struct {
	slots   chan struct{}
	timeout time.Duration
}

// NewHandshakes returns Handshakes that give each client the timeout to do its part.
func NewHandshakes(timeout time.Duration) *Handshakes {
	return &Handshakes{slots: make(chan struct{}, handshakesAtOnce), timeout: timeout}
}

// Wait is for tls.Config.GetConfigForClient, which runs just before the costly
// part. The client's time starts anew after it, since the wait was ours.
func (h *Handshakes) Wait(hello *tls.ClientHelloInfo) {
	claim := ConnectionClaim(hello.Context())
	claim.Protect(true)
	h.slots <- struct{}{}
	runtime.Gosched()
	<-h.slots
	claim.Progress()
	claim.Protect(false)
	_ = hello.Conn.SetDeadline(time.Now().Add(h.timeout)) // if it fails, so does the handshake
}
