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
	writes atomic.Int64
}

type countedConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c *counter) Accept() (net.Conn, error) {
	accepted, err := c.Listener.Accept()
	return countedConn{accepted, &c.writes}, err
}

func (c countedConn) Write(data []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(data)
}

func TestAnAnswerArrivesWholeInOneWrite(t *testing.T) {
	for _, start := range []func(*httptest.Server){(*httptest.Server).Start, (*httptest.Server).StartTLS} {
		counted := &counter{}
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			counted.writes.Store(0) // A handshake takes writes too.
			Send(w, r, body)
		}))
		counted.Listener = server.Listener
		server.Listener, server.Config.ConnContext = Listener{counted}, ConnContext
		start(server)
		defer server.Close()
		for _, size := range []int{0, 5000, 22000, 3 * maxHeld, 5000} {
			want := strings.Repeat("0123456789", size/10)
			response, err := server.Client().Post(server.URL, "", strings.NewReader(want))
			if err != nil {
				t.Fatal(err)
			}
			got, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if writes := counted.writes.Load(); string(got) != want || writes != 1 && size < maxHeld {
				t.Errorf("%s: got %d of %d bytes in %d writes", server.URL, len(got), size, writes)
			}
		}
	}
}
