package handlers

import (
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
)

// audit records a request that uses a secret, and withholds its answer if that
// fails: no secret leaves without its audit line.
func (s *Server) audit(x *exchange) {
	if len(x.secretIDs) == 0 {
		return
	}
	defer protect(x.r).Resume()
	scratch := newBuffer()
	defer buffers.Put(scratch)
	if _, err := s.config.Audit.Write(appendAuditLine(scratch[:0], x)); err != nil && x.problem == nil {
		unaudited := newProblem(http.StatusServiceUnavailable, "the server can't write its audit log, so it serves no secret; check what reads its standard error")
		unaudited.cause = err
		s.fail(x, unaudited)
	}
}

// appendAuditLine gives what slog's JSON handler would, which took a tenth of a request's time.
func appendAuditLine(line []byte, x *exchange) []byte {
	line = time.Now().AppendFormat(append(line, `{"time":"`...), time.RFC3339Nano)
	add := func(before, text string) {
		line, _ = jsontext.AppendQuote(append(line, before...), text) // it replaces what is not UTF-8
	}
	add(`","level":"INFO","msg":"audit","client":`, x.caller.Name)
	add(`,"remote":`, x.r.RemoteAddr)
	add(`,"secrets":[`, x.secretIDs[0])
	for _, id := range x.secretIDs[1:] {
		add(",", id)
	}
	add(`],"outcome":`, auditOutcome(x))
	add(`,"route":`, x.route)
	add(`,"family":`, x.family)
	line = strconv.AppendInt(append(line, `,"status":`...), int64(x.status()), 10)
	return append(line, "}\n"...)
}

func auditOutcome(x *exchange) string {
	switch {
	case x.status() == http.StatusForbidden:
		return "denied"
	case x.problem != nil:
		return "failed"
	case x.query.DryRun:
		return "dry-run"
	case x.query.Format == pipeline.Explain:
		return "explained"
	case x.query.Pointer:
		return "pointer"
	default:
		return "served"
	}
}
