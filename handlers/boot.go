package handlers

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
)

// boot serves a pointer. The token is the node's only credential, so the path is never logged.
func (s *Server) boot(w http.ResponseWriter, r *http.Request) {
	s.exchange(w, r, "boot", func(request *pipeline.Request, _ *body) error {
		redeemed, err := s.config.Pipeline.Redeem(chi.URLParam(r, "token"))
		if err != nil {
			return err
		}
		if *request = *redeemed; s.config.Clients == nil {
			return nil
		}
		client := s.config.Clients().Named(request.Caller.Name)
		if client == nil {
			return newProblem(http.StatusForbidden, "the client that made this pointer is no longer known")
		}
		request.Caller.Grants = client
		return nil
	})
}
