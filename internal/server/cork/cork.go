// Package cork sends an HTTP answer in one write. net/http's buffer is 4 KB,
// just under typical userdata, and the second write costs a sixth of a request.
package cork

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// Listener gives connections that Send can hold writes back on.
type Listener struct{ net.Listener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: accepted}, nil
}

// maxHeld is enough for base64 of all that EC2 takes, and the headers.
const maxHeld = 32 << 10

var buffers = sync.Pool{New: func() any { return new([maxHeld]byte) }}

type conn struct {
	net.Conn
	// mu guards held: TLS can write an alert from the goroutine that reads.
	mu sync.Mutex
	// held is nil unless writes are being held back.
	held []byte
}

func (c *conn) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil && len(c.held)+len(data) <= maxHeld {
		c.held = append(c.held, data...)
		return len(data), nil
	}
	if err := c.flush(); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

// flush writes what is held, and stops holding.
func (c *conn) flush() (err error) {
	if len(c.held) > 0 {
		_, err = c.Conn.Write(c.held)
	}
	c.held = nil
	return err
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

type contextKey struct{}

// ConnContext is for http.Server, so that Send finds a request's connection.
func ConnContext(ctx context.Context, c net.Conn) context.Context {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return context.WithValue(ctx, contextKey{}, c)
}

// Send writes a whole body, whose Content-Length must be set. On a connection
// that is not from a Listener it is a plain write.
func Send(w http.ResponseWriter, r *http.Request, body []byte) {
	c, corkable := r.Context().Value(contextKey{}).(*conn)
	flusher, flushable := w.(http.Flusher)
	if !corkable || !flushable {
		_, _ = w.Write(body)
		return
	}
	buffer, _ := buffers.Get().(*[maxHeld]byte)
	defer buffers.Put(buffer)
	c.mu.Lock()
	c.held = buffer[:0]
	c.mu.Unlock()

	_, _ = w.Write(body)
	flusher.Flush()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.flush() != nil {
		_ = c.Close() // net/http doesn't know that the answer was lost
	}
}
