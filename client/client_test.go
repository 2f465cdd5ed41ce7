package client_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/userdataserver/userdata-server/client"
	"github.com/userdataserver/userdata-server/handlers"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

func newClient(t *testing.T, config client.Config) *client.Client {
	t.Helper()
	c, err := client.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAgainstTheServer(t *testing.T) {
	ca, log := testpki.NewCA(t), slog.New(slog.DiscardHandler)
	server := httptest.NewUnstartedServer(handlers.New(handlers.Config{
		Pipeline: pipeline.New(pipeline.Config{}), MaxConcurrent: 1, Metrics: handlers.NewMetrics("test"), Log: log,
	}).Handler(handlers.AllRoutes))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{ca.Server(t, "127.0.0.1").TLS}}
	server.Config.ErrorLog = slog.NewLogLogger(log.Handler(), slog.LevelDebug)
	server.StartTLS()
	defer server.Close()
	c := newClient(t, client.Config{URL: server.URL + "/", CAFile: ca.CertFile})

	request, err := os.ReadFile("../examples/ignition-bootstrap-node.yaml")
	if err != nil {
		t.Fatal(err)
	}
	options, _ := render.Parse(request)
	options.Taints, options.KubeletConfig = []node.Taint{{Key: "a", Effect: node.NoExecute}}, node.KubeletConfig{"maxPods": 9}
	want, err := render.New().Render("ignition", options, render.Params{Compress: render.CompressAlways})
	if err != nil {
		t.Fatal(err)
	}
	got, err := c.Render(t.Context(), "ignition", options, client.Params{Compress: client.CompressAlways, MaxSize: client.NoLimit})
	if err != nil || got.UserData != string(want.UserData) || !cmp.Equal(got.Warnings, want.Warnings) {
		t.Errorf("got %+v, %v; want what the library renders", got, err)
	}

	for field, params := range map[string]client.Params{
		"maxSize": {MaxSize: 10}, "containerRuntime": {Strict: true}, "delivery": {PointerExpiresAt: time.Now().Add(time.Hour)},
	} {
		_, err = c.Render(t.Context(), "ignition", options, params)
		if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Status != 422 || refusal.Errors[0].Field != field || refusal.Temporary() {
			t.Errorf("want a 422 for %s, got %v", field, err)
		}
	}

	_, err = newClient(t, client.Config{URL: server.URL, CAFile: testpki.NewCA(t).CertFile, Attempts: 1000}).Render(t.Context(), "eks", options, client.Params{})
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted {
		t.Errorf("want a certificate error with no retries, got %v", err)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func answer(status int, retryAfter, body string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

const envelope = `{"userDataBase64": "YQ=="}`

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		status, failures int
		retryAfter       string
		timeout          time.Duration
		wantCalls        int
		wantWait         time.Duration
		wantStatus       int
	}{
		"Retry-After in seconds":   {status: 503, failures: 2, retryAfter: "7", wantCalls: 3, wantWait: 14 * time.Second},
		"Retry-After as a date":    {status: 503, failures: 1, retryAfter: "Sat, 01 Jan 2000 00:00:30 GMT", wantCalls: 2, wantWait: 30 * time.Second},
		"a dropped connection":     {failures: 2, wantCalls: 3},
		"gives up":                 {status: 502, failures: 99, wantCalls: 5, wantStatus: 502},
		"a refusal":                {status: 403, failures: 99, wantCalls: 1, wantStatus: 403},
		"a wait past the deadline": {status: 503, failures: 99, retryAfter: "7", timeout: 5 * time.Second, wantCalls: 1, wantStatus: 503},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // its clock starts in the year 2000, and moves only in waits
				calls, start, ctx := 0, time.Now(), t.Context()
				if c.timeout > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, c.timeout)
					defer cancel()
				}
				_, err := newClient(t, client.Config{URL: "http://127.0.0.1:9", HTTPClient: &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) {
					switch calls++; {
					case calls > c.failures:
						return answer(200, "", envelope)
					case c.status == 0:
						return nil, io.ErrUnexpectedEOF
					}
					return answer(c.status, c.retryAfter, "<html>")
				})}}).Render(ctx, "eks", &node.Options{}, client.Params{})

				status := 0
				if refusal, ok := errors.AsType[*client.Error](err); ok {
					status = refusal.Status
				} else if err != nil {
					t.Fatal(err)
				}
				if waited := time.Since(start); calls != c.wantCalls || status != c.wantStatus || waited < c.wantWait || waited > c.wantWait+2*time.Second {
					t.Errorf("%d calls in %v ended in %d; want %d in about %v, and %d", calls, waited, status, c.wantCalls, c.wantWait, c.wantStatus)
				}
			})
		})
	}
}

func TestTokenFileRotates(t *testing.T) {
	path, sent := filepath.Join(t.TempDir(), "token"), ""
	c := newClient(t, client.Config{URL: "http://127.0.0.1:9", TokenFile: path, HTTPClient: &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		sent = r.Header.Get("Authorization")
		return answer(200, "", envelope)
	})}})
	for _, token := range []string{"one", "two"} {
		if err := os.WriteFile(path, []byte(token+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := c.Render(t.Context(), "eks", &node.Options{}, client.Params{}); err != nil || sent != "Bearer "+token {
			t.Errorf("sent %q, %v; want the token %s", sent, err, token)
		}
	}
}

func TestImports(t *testing.T) {
	for pkg, unwanted := range map[string][]string{
		".":         {"butane", "ignition", "aws-sdk", "k8s.io", "prometheus"},
		"../render": {"aws-sdk-go-v2/service", "prometheus/client_golang/prometheus/promhttp", "userdata-server/secrets"},
	} {
		deps, err := exec.Command("go", "list", "-deps", pkg).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range unwanted {
			if strings.Contains(string(deps), name) {
				t.Errorf("%s compiles in %s", pkg, name)
			}
		}
	}
}

func TestExplainInspectAndImport(t *testing.T) {
	server := httptest.NewServer(handlers.New(handlers.Config{
		Pipeline: pipeline.New(pipeline.Config{}), MaxConcurrent: 1, Metrics: handlers.NewMetrics("test"), Log: slog.New(slog.DiscardHandler),
	}).Handler(handlers.AllRoutes))
	defer server.Close()
	c := newClient(t, client.Config{URL: server.URL})
	request, err := os.ReadFile("../examples/eks.yaml")
	if err != nil {
		t.Fatal(err)
	}
	options, _ := render.Parse(request)
	options.Family, options.Labels = "eks", map[string]string{"team": "payments"}
	expectLabel := func(report *node.Report, err error) {
		t.Helper()
		if err != nil || !slices.ContainsFunc(report.Settings, func(s node.Setting) bool { return s.Path == "labels[team]" && s.Value == "payments" }) {
			t.Errorf("got %+v, %v", report, err)
		}
	}
	expectLabel(c.Explain(t.Context(), "", options, client.Params{}))
	envelope, err := c.Render(t.Context(), "", options, client.Params{})
	if err != nil {
		t.Fatal(err)
	}
	expectLabel(c.Inspect(t.Context(), "", []byte(envelope.UserData)))
	imported, err := c.Import(t.Context(), []byte(envelope.UserDataBase64), client.ImportParams{})
	if err != nil || len(imported.Requests) != 1 {
		t.Fatalf("got %+v, %v", imported, err)
	}
	expectLabel(c.Explain(t.Context(), "", imported.Requests[0].Request, client.Params{}))
}
