package handlers_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/userdataserver/userdata-server/handlers"
	"github.com/userdataserver/userdata-server/internal/server/clients"
	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/internal/server/pointer"
	"github.com/userdataserver/userdata-server/internal/server/profiles"
	"github.com/userdataserver/userdata-server/render/node"
	"github.com/userdataserver/userdata-server/secrets"
)

// canary is in every secret, and in no log, error or metric.
const canary = "c4n4ry"

const clientsFile = `clients:
  - {name: autoscaler, token: autoscaler-token, secrets: ["ok/*"], profiles: ["demo", "cilium", "missing"]}
  - {name: guest, token: guest-token, profiles: [demo]}`

type fakeSecrets struct {
	calls atomic.Int64
	// waiting is told when a call for ok/slow has begun, and then ends it.
	waiting chan struct{}
}

func (f *fakeSecrets) Get(ctx context.Context, ref node.SecretRef) (string, error) {
	f.calls.Add(1)
	switch ref.ID {
	case "ok/gone":
		return "", &secrets.Error{Cause: secrets.CauseNotFound, Message: "not found"}
	case "ok/never":
		<-ctx.Done()
		fallthrough
	case "ok/down":
		return "", &secrets.Error{Cause: secrets.CauseTimeout, Message: "timed out"}
	case "ok/empty":
		return "", nil
	case "ok/slow":
		f.waiting <- struct{}{}
		<-f.waiting
	}
	return canary, nil
}

func (f *fakeSecrets) Fresh(ref node.SecretRef) (string, bool) { return canary, ref.ID == "ok/cached" }

// fixture is a server with the example profiles. It checks every answer against
// the OpenAPI description.
type fixture struct {
	t       *testing.T
	server  *handlers.Server
	router  chi.Router
	clients atomic.Pointer[clients.Set]
	secrets fakeSecrets
	logs    bytes.Buffer
	token   string
	// auditErr, unless nil, is what writing an audit line gives.
	auditErr error
}

type auditLog struct{ *fixture }

func (f auditLog) Write(line []byte) (int, error) {
	if f.auditErr != nil {
		return 0, f.auditErr
	}
	return f.logs.Write(line)
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func example(t *testing.T, name string) string {
	content, err := os.ReadFile("../examples/" + name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// newFixture lets anyone render if there is no clients file.
func newFixture(t *testing.T, clientsYAML string) *fixture {
	f := &fixture{t: t, token: "autoscaler-token", secrets: fakeSecrets{waiting: make(chan struct{})}}
	set, profilesErr := profiles.Load("../examples/profiles")
	keys, keysErr := pointer.LoadKeys(write(t, strings.Repeat("A", 43)+"="))
	if err := errors.Join(profilesErr, keysErr); err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.NewJSONHandler(&f.logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	config := handlers.Config{
		MaxConcurrent: 1, Metrics: handlers.NewMetrics("test"), Log: log, Audit: auditLog{f}, Version: "test",
		Pipeline: pipeline.New(pipeline.Config{
			Profiles: func() *profiles.Set { return set }, Secrets: &f.secrets,
			Pointers: &pipeline.Pointers{Keys: func() *pointer.Keys { return keys }, PublicURL: "https://boot.example.com/", MaxTTL: time.Hour},
		}),
	}
	if clientsYAML != "" {
		f.setClients(clientsYAML)
		config.Clients = f.clients.Load
	}
	f.server = handlers.New(config)
	f.router = f.server.Handler(handlers.AllRoutes)
	return f
}

func (f *fixture) setClients(yaml string) {
	set, err := clients.Load(write(f.t, yaml))
	if err != nil {
		f.t.Fatal(err)
	}
	f.clients.Store(set)
}

func (f *fixture) serve(request *http.Request) *httptest.ResponseRecorder {
	f.t.Helper()
	if f.token != "" {
		request.Header.Set("Authorization", "Bearer "+f.token)
	}
	answer := httptest.NewRecorder()
	f.router.ServeHTTP(answer, request)
	checkAgainstOpenAPI(f.t, f.router, request, answer)
	return answer
}

func (f *fixture) get(path string) *httptest.ResponseRecorder {
	f.t.Helper()
	return f.serve(httptest.NewRequest(http.MethodGet, path, nil))
}

// post sends what curl sends by default.
func (f *fixture) post(familyAndQuery, body string) *httptest.ResponseRecorder {
	f.t.Helper()
	request := httptest.NewRequest(http.MethodPost, "/v1/userdata/"+familyAndQuery, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return f.serve(request)
}

// expect checks the status, and that the body has each text.
func expect(t *testing.T, answer *httptest.ResponseRecorder, status int, texts ...string) {
	t.Helper()
	if answer.Code != status {
		t.Fatalf("got %d, want %d: %s", answer.Code, status, answer.Body)
	}
	hasAll(t, answer.Body.String(), texts...)
}

func hasAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func decode[T any](t *testing.T, answer *httptest.ResponseRecorder) (value T) {
	t.Helper()
	if err := json.Unmarshal(answer.Body.Bytes(), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
