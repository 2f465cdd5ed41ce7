package handlers

import (
	"errors"
	"net/http"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/render/node"
)

// Overload is 503 and never 429, because Ignition gives up on any 4xx.
var statuses = map[pipeline.Kind]int{
	pipeline.Unreadable:  http.StatusBadRequest,
	pipeline.Forbidden:   http.StatusForbidden,
	pipeline.NotFound:    http.StatusNotFound,
	pipeline.Invalid:     http.StatusUnprocessableEntity,
	pipeline.Unavailable: http.StatusServiceUnavailable,
	pipeline.Overloaded:  http.StatusServiceUnavailable,
}

// problem is an error with its HTTP answer.
type problem struct {
	node.Problem
	overload bool
	// cause is for the log alone.
	cause error
}

func (p *problem) Error() string { return p.Detail }

func newProblem(status int, detail string) *problem {
	return &problem{Problem: node.Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}}
}

func overloaded(detail string) error {
	return &pipeline.Error{Kind: pipeline.Overloaded, Detail: detail}
}

func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	failure, ok := errors.AsType[*pipeline.Error](err)
	if !ok {
		panic(err) // every step returns one of the two
	}
	p := newProblem(statuses[failure.Kind], failure.Detail)
	p.Errors, p.overload = failure.Findings, failure.Kind == pipeline.Overloaded
	return p
}

func writeProblem(w http.ResponseWriter, p *problem) {
	header := w.Header()
	header.Set("Content-Type", "application/problem+json")
	header.Set("Cache-Control", "no-store")
	switch p.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
	w.WriteHeader(p.Status)
	_, _ = w.Write(pipeline.AppendJSON(nil, p.Problem))
}
