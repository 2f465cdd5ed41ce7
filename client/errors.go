package client

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/userdataserver/userdata-server/render/node"
)

// Error is an answer other than 200. Its Errors list the fields that are wrong.
type Error struct {
	node.Problem
	// RetryAfter is how long the server asked us to wait, or 0.
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	detail := e.Detail
	if len(e.Errors) > 1 {
		detail = strings.ReplaceAll((&node.InvalidError{Findings: e.Errors}).Error(), "\n", "; ")
	}
	return strings.TrimSuffix(fmt.Sprintf("userdata-server: %d %s: %s", e.Status, e.Title, detail), ": ")
}

// Temporary reports whether the same request may succeed later.
func (e *Error) Temporary() bool {
	switch e.Status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	default:
		return false
	}
}

func newError(response *http.Response, body []byte) *Error {
	e := &Error{}
	_ = json.Unmarshal(body, &e.Problem) // a load balancer's answer is no problem+json
	e.Status, e.Title = response.StatusCode, http.StatusText(response.StatusCode)
	retryAfter := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(retryAfter, 10, 31); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		e.RetryAfter = max(0, time.Until(date))
	}
	return e
}

// networkError is a request that got no whole answer.
type networkError struct{ cause error }

func (e *networkError) Error() string { return "userdata-server: " + e.cause.Error() }
func (e *networkError) Unwrap() error { return e.cause }
