package harness

import (
	"crypto/tls"
	"slices"
	"testing"
)

// Server is a running userdata-server.
type Server struct {
	*Process
	// URL starts with https if the server was set up for TLS.
	URL string
}

// Start runs "userdata-server serve" on a free port, with more arguments and
// NAME=value variables, and returns once /healthz answers.
func Start(t testing.TB, args, env []string) *Server {
	t.Helper()
	return startServer(t, Binary(t), args, env)
}

func startServer(t testing.TB, binary string, args, env []string) *Server {
	t.Helper()
	address := FreeAddress()
	server := &Server{Process: Background(t, Command{
		Args: slices.Concat([]string{binary, "serve"}, args, []string{"--listen", address}),
		// Stop needn't wait for a load balancer. A test's own setting comes later and wins.
		Env: append([]string{"USERDATA_DRAIN_DELAY=0s"}, env...),
	})}
	// This only asks whether the server is up. Tests check its certificate.
	client := newClient(&tls.Config{InsecureSkipVerify: true})
	server.WaitFor("/healthz to answer", func() bool {
		// HTTPS goes first, as a TLS server logs each plain request as an error.
		for _, scheme := range []string{"https://", "http://"} {
			if answersOK(client, scheme+address+"/healthz") {
				server.URL = scheme + address
				return true
			}
		}
		return false
	})
	return server
}
