package handlers

import (
	"io"
	"net/http"
)

// Drain makes /readyz fail. Requests are still served.
func (s *Server) Drain() { s.draining.Store(true) }

// healthz passes during a drain too, or the pod would be killed in the middle of it.
func healthz(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "ok\n")
}

// readyz depends on nothing outside the process: AWS being down must not take
// away the requests that need no secret.
func (s *Server) readyz(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		writeProblem(w, newProblem(http.StatusServiceUnavailable, "the server is shutting down"))
		return
	}
	healthz(w, r)
}
