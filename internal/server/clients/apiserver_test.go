package clients

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

const podStatus = `{"authenticated": true, "audiences": ["userdata-server"], "user": {"username": "` + podUsername + `"}}`

// inCluster starts an API server that gives one answer to a well-formed review
// of podToken, and points the pod's variables at it.
func inCluster(t *testing.T, code int, status string) ReviewerConfig {
	t.Helper()
	const spec = `{"token":"` + podToken + `","audiences":["userdata-server"]}`
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.Header.Get("Authorization") != "Bearer own":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method != http.MethodPost || r.URL.Path != "/apis/authentication.k8s.io/v1/tokenreviews",
			string(body) != `{"apiVersion":"authentication.k8s.io/v1","kind":"TokenReview","spec":`+spec+`}`:
			t.Errorf("unexpected %s %s: %s", r.Method, r.URL, body)
		default:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
			_, _ = fmt.Fprintf(w, `{"spec": %s, "status": %s}`, spec, status)
		}
	}))
	ca := testpki.NewCA(t)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{ca.Server(t).TLS}}
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	host, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	t.Setenv("KUBERNETES_SERVICE_HOST", host)
	t.Setenv("KUBERNETES_SERVICE_PORT", port)
	return ReviewerConfig{CAFile: ca.CertFile, TokenFile: write(t, t.TempDir()+"/token", "own\n")}
}

func mustReviewer(t *testing.T, config ReviewerConfig) *TokenReviewer {
	t.Helper()
	reviewer, err := NewTokenReviewer(config)
	if err != nil {
		t.Fatal(err)
	}
	return reviewer
}

func expectReview(t *testing.T, reviewer *TokenReviewer, want error, text string) {
	t.Helper()
	client, err := mustLoad(t, everyKind).Authenticate(requestWith(t, "Bearer "+podToken), reviewer)
	if message := fmt.Sprint(err); !errors.Is(err, want) || !strings.Contains(message, text) || strings.Contains(message, "hunter2") {
		t.Fatalf("got %v, want %v: %s", err, want, text)
	}
	if err == nil && client.Name != "pod" {
		t.Errorf("got the client %s", client.Name)
	}
}

func TestAnswersOfTheAPIServer(t *testing.T) {
	for name, tt := range map[string]struct {
		code   int
		status string
		want   error
		text   string
	}{
		"listed account":    {201, podStatus, nil, ""},
		"unlisted account":  {201, strings.Replace(podStatus, "kube-system", "default", 1), ErrUnknown, ""},
		"no account":        {201, strings.Replace(podStatus, "system:serviceaccount:", "", 1), ErrUnknown, ""},
		"other audience":    {201, strings.Replace(podStatus, "userdata-server", "api", 1), ErrUnknown, ""},
		"no audience":       {201, strings.Replace(podStatus, `"userdata-server"`, "", 1), ErrUnknown, ""},
		"not authenticated": {201, strings.Replace(podStatus, "true", "false", 1), ErrUnknown, ""},
		"no permission":     {403, podStatus, ErrUnavailable, "system:auth-delegator"},
		"broken":            {500, podStatus, ErrUnavailable, "HTTP 500"},
		"redirect":          {307, podStatus, ErrUnavailable, "HTTP 307"},
		"not JSON":          {201, "hunter2", ErrUnavailable, "isn't a TokenReview"},
	} {
		t.Run(name, func(t *testing.T) {
			expectReview(t, mustReviewer(t, inCluster(t, tt.code, tt.status)), tt.want, tt.text)
		})
	}
}

func TestCAAndOwnTokenRotate(t *testing.T) {
	config := inCluster(t, http.StatusCreated, podStatus)
	reviewer := mustReviewer(t, config)
	rightCA, err := os.ReadFile(config.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	write(t, config.CAFile, string(testpki.NewCA(t).CertPEM))
	write(t, config.TokenFile, "expired")
	expectReview(t, reviewer, ErrUnavailable, "certificate")
	write(t, config.CAFile, string(rightCA))
	expectReview(t, reviewer, ErrUnavailable, "own ServiceAccount token")
	write(t, config.TokenFile, "own")
	expectReview(t, reviewer, nil, "")
}

func TestNewTokenReviewerRefusesBadSettings(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	const server = "https://127.0.0.1:1"
	ca := testpki.NewCA(t)
	for want, config := range map[string]ReviewerConfig{
		"KUBERNETES_SERVICE_HOST":  {},
		"https://":                 {Server: "http://127.0.0.1:1"},
		"no PEM certificate":       {Server: server, CAFile: ca.KeyFile, TokenFile: ca.KeyFile},
		"own ServiceAccount token": {Server: server, CAFile: ca.CertFile, TokenFile: t.TempDir() + "/absent"},
	} {
		if _, err := NewTokenReviewer(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
