package handlers

import (
	"context"
	"net/http"
	"runtime"
	"strconv"
	"time"

	"github.com/userdataserver/userdata-server/internal/server/connlimit"
	"github.com/userdataserver/userdata-server/internal/server/cork"
	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// outcome is what is logged and counted of one request.
type outcome struct {
	route, family string
	status        int
	took          time.Duration
	// One of output and problem is nil.
	output  *pipeline.Output
	problem *problem
}

// answerWithin leaves time to render and write within five seconds.
const answerWithin = 4500 * time.Millisecond

// exchange is what the rendering routes share. read fills in the request.
func (s *Server) exchange(w http.ResponseWriter, r *http.Request, route string, read func(*pipeline.Request, *body) error) {
	start := time.Now()
	body := newBody()
	defer s.bodies.release(body)

	var request pipeline.Request
	o := outcome{route: route, family: unknownFamily, status: http.StatusOK}
	err := read(&request, body)
	if err == nil {
		request.Deadline = start.Add(answerWithin)
		o.output, err = s.run(r.Context(), &request)
	}
	if err != nil {
		o.problem = problemOf(err)
		o.status = o.problem.Status
	}
	if family, err := render.FamilyName(request.Family); err == nil {
		o.family = family
	}
	// Recorded first, so that no secret leaves without its audit line.
	o.took = time.Since(start)
	s.config.Metrics.observe(&o)
	s.log(r, &request, &o)
	if o.problem != nil {
		writeProblem(w, o.problem)
	} else {
		writeOutput(w, r, o.output)
	}
	// Go's scheduler would go on to this connection's next request, and on one
	// busy processor leave some others waiting for seconds.
	if o.took > time.Millisecond {
		runtime.Gosched()
	}
}

// run counts a request only while it is ours to finish. One that is slow to send
// or to read takes no place from the others.
func (s *Server) run(ctx context.Context, request *pipeline.Request) (*pipeline.Output, error) {
	defer s.admitted.Add(-1)
	if s.admitted.Add(1) > int64(s.config.MaxConcurrent) {
		return nil, overloaded("the server is at its limit of concurrent requests; try again")
	}
	connlimit.Protect(ctx)
	defer connlimit.Unprotect(ctx)
	return s.config.Pipeline.Run(ctx, request)
}

var noStore = []string{"no-store"}

func writeOutput(w http.ResponseWriter, r *http.Request, output *pipeline.Output) {
	buffer := newBuffer()
	defer buffers.Put(buffer)
	encoded, contentType := output.Encode(buffer[:0])
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(encoded))}
	header["Cache-Control"] = noStore
	if len(output.Warnings) > 0 {
		header["Warning"] = warningHeaders(output.Warnings)
	}
	cork.Send(w, r, encoded)
}

// maxWarningBytes keeps the headers within the 4 KB that some proxies allow.
const maxWarningBytes = 3500

func warningHeaders(warnings []node.Finding) []string {
	var headers []string
	size := 0
	for i, warning := range warnings {
		header := warningHeader(warning.String() + " (" + string(warning.Code) + ")")
		if size += len(header); size > maxWarningBytes {
			return append(headers, warningHeader(strconv.Itoa(len(warnings)-i)+" more warnings; use format=json to see them all"))
		}
		headers = append(headers, header)
	}
	return headers
}

// warningHeader spells text as RFC 7234's quoted string, in printable ASCII.
func warningHeader(text string) string {
	header := append(make([]byte, 0, len(text)+16), `299 - "`...)
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			header = append(header, '\\', byte(c))
		case c < ' ' || c > '~':
			header = append(header, '?')
		default:
			header = append(header, byte(c))
		}
	}
	return string(append(header, '"'))
}
