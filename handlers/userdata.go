package handlers

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"github.com/userdataserver/userdata-server/internal/server/clients"
	"github.com/userdataserver/userdata-server/internal/server/pipeline"
)

func (s *Server) userdata(w http.ResponseWriter, r *http.Request) {
	s.exchange(w, r, "userdata", func(request *pipeline.Request, body *body) (err error) {
		request.Family = chi.URLParam(r, "family")
		if request.Caller, err = s.authenticate(r); err != nil {
			return err
		}
		if request.Query, err = s.parseQuery(r.URL.RawQuery); err != nil {
			return err
		}
		err = s.bodies.read(w, r, body)
		request.Body = body.bytes
		return err
	})
}

// parsedQuery is a valid query and its text.
type parsedQuery struct {
	text  string
	query pipeline.Query
}

// parseQuery keeps the last query, which the requests of a scale-up repeat.
func (s *Server) parseQuery(text string) (pipeline.Query, error) {
	if last := s.lastQuery.Load(); last != nil && last.text == text {
		return last.query, nil
	}
	values, err := url.ParseQuery(text)
	if err != nil {
		return pipeline.Query{}, newProblem(http.StatusBadRequest, "the query can't be read: "+err.Error())
	}
	query, err := pipeline.ParseQuery(values)
	if err == nil {
		s.lastQuery.Store(&parsedQuery{text, query})
	}
	return query, err
}

func (s *Server) authenticate(r *http.Request) (pipeline.Caller, error) {
	if s.config.Clients == nil {
		return pipeline.Caller{}, nil
	}
	client, err := s.config.Clients().Authenticate(r, s.config.Reviewer)
	switch {
	case errors.Is(err, clients.ErrUnavailable):
		unavailable := newProblem(http.StatusServiceUnavailable, clients.ErrUnavailable.Error()+"; try again")
		unavailable.cause = err
		return pipeline.Caller{}, unavailable
	case err != nil:
		unknown := newProblem(http.StatusUnauthorized, "unknown caller; send a client's token as Authorization: Bearer, or its certificate")
		unknown.cause = err
		return pipeline.Caller{}, unknown
	}
	return pipeline.Caller{Name: client.Name, Grants: client}, nil
}
