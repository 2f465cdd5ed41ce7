package cork

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

type counter struct {
	net.Listener
	accepts, writes atomic.Int64
}

type countedConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c *counter) Accept() (net.Conn, error) {
	accepted, err := c.Listener.Accept()
	c.accepts.Add(1)
	return countedConn{accepted, &c.writes}, err
}

func (c countedConn) Write(data []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(data)
}

func TestAnAnswerArrivesWholeInOneWrite(t *testing.T) {
	for _, start := range []func(*httptest.Server){(*httptest.Server).Start, (*httptest.Server).StartTLS} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			Send(w, r, body)
		}))
		counted := &counter{Listener: server.Listener}
		server.Listener, server.Config.ConnContext = Listener{counted}, ConnContext
		start(server)
		defer server.Close()
		for _, size := range []int{0, 5000, 22000, 3 * maxHeld, 5000} {
			acceptsBefore, writesBefore := counted.accepts.Load(), counted.writes.Load()
			want := strings.Repeat("0123456789", size/10)
			response, err := server.Client().Post(server.URL, "", strings.NewReader(want))
			if err != nil {
				t.Fatal(err)
			}
			got, _ := io.ReadAll(response.Body)
			response.Body.Close()
			// A handshake takes writes too, and on a busy machine the client may not keep its connection.
			writes, shookHands := counted.writes.Load()-writesBefore, counted.accepts.Load() > acceptsBefore
			if string(got) != want || writes != 1 && size < maxHeld && !shookHands {
				t.Errorf("%s: got %d of %d bytes in %d writes", server.URL, len(got), size, writes)
			}
		}
	}
}
