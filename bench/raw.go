package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

// dial is for requests that http.Client can't time or spell as we need.
func dial(ctx context.Context, s *server.Server) (net.Conn, error) {
	dialer := net.Dialer{Timeout: oneShot.Timeout}
	conn, err := dialer.DialContext(ctx, "tcp", s.Address)
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(oneShot.Timeout))
}

func rawRequest(path string, body []byte) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: bench\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

// exchange reads while it writes: a server may answer before it has the whole request.
func exchange(conn net.Conn, request []byte, start time.Time) answer {
	go func() { _, _ = conn.Write(request) }()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return answer{took: time.Since(start), err: err}
	}
	defer response.Body.Close()
	return readAnswer(response, start)
}

// exchangeOnce is exchange on a connection of its own.
func exchangeOnce(ctx context.Context, s *server.Server, request []byte) answer {
	start := time.Now()
	conn, err := dial(ctx, s)
	if err != nil {
		return answer{took: time.Since(start), err: err}
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return exchange(conn, request, start)
}
