package handlers

import (
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/render/node"
)

// log never records a body, a path or a finding's message about options, any of
// which may quote a credential.
func (s *Server) log(r *http.Request, request *pipeline.Request, o *outcome) {
	ctx := r.Context()
	if len(request.SecretIDs) > 0 {
		s.audit(r, request, o)
	}
	// A line for each success, or for each request shed, would slow a burst down.
	level := slog.LevelDebug
	if o.problem != nil && (!o.problem.overload || s.firstOverloadThisSecond()) {
		level = slog.LevelInfo
	}
	if !s.config.Log.Enabled(ctx, level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("route", o.route), slog.String("family", o.family), slog.Int("status", o.status),
		slog.String("client", request.Caller.Name), slog.String("remote", r.RemoteAddr), slog.Float64("seconds", o.took.Seconds()),
	}
	if o.problem != nil {
		attrs = append(attrs, slog.Any("faults", faultsToLog(o.problem.Errors)))
		switch {
		case o.problem.cause != nil:
			attrs = append(attrs, slog.String("cause", o.problem.cause.Error()))
		case o.status == http.StatusForbidden, o.status == http.StatusServiceUnavailable: // these quote no option
			attrs = append(attrs, slog.String("cause", o.problem.Detail))
		}
	}
	s.config.Log.LogAttrs(ctx, level, "request", attrs...)
}

func (s *Server) firstOverloadThisSecond() bool {
	now := time.Now().Unix()
	return s.lastOverloadLog.Swap(now) != now
}

func faultsToLog(findings []node.Finding) []string {
	const most = 10
	faults := []string{}
	for _, finding := range findings[:min(len(findings), most)] {
		fault := string(finding.Code)
		// An unknown name, or a map's key, may be a value in the wrong place.
		if finding.Code != node.CodeUnknownField {
			fault += " " + finding.Field[:strings.IndexAny(finding.Field+".", ".[")]
		}
		faults = append(faults, fault)
	}
	return faults
}
