package handlers

import (
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
)

// audit writes the line that slog's JSON handler would. That handler's formatting
// took a twentieth of a request.
func (s *Server) audit(r *http.Request, request *pipeline.Request, o *outcome) {
	buffer := newBuffer()
	defer buffers.Put(buffer)
	line := time.Now().AppendFormat(append(buffer[:0], `{"time":"`...), time.RFC3339Nano)
	add := func(before, text string) {
		line, _ = jsontext.AppendQuote(append(line, before...), text) // it replaces what is not UTF-8
	}
	add(`","level":"INFO","msg":"audit","client":`, request.Caller.Name)
	add(`,"remote":`, r.RemoteAddr)
	add(`,"secrets":[`, request.SecretIDs[0])
	for _, id := range request.SecretIDs[1:] {
		add(",", id)
	}
	add(`],"outcome":`, auditOutcome(request, o))
	add(`,"route":`, o.route)
	add(`,"family":`, o.family)
	line = strconv.AppendInt(append(line, `,"status":`...), int64(o.status), 10)
	_, _ = s.config.Audit.Write(append(line, "}\n"...)) // there is nowhere to report a log that fails
}

func auditOutcome(request *pipeline.Request, o *outcome) string {
	switch {
	case o.status == http.StatusForbidden:
		return "denied"
	case o.problem != nil:
		return "failed"
	case request.Query.DryRun:
		return "dry-run"
	case request.Query.Pointer:
		return "pointer"
	default:
		return "served"
	}
}
