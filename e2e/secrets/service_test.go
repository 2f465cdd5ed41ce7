package secrets

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

const (
	clientToken = canary + "-0123456789abcdef0123456789abcdef"
	clientsFile = `clients:
  - name: autoscaler
    token: ` + clientToken + `
    secrets: ["test/*", "arn:*:secretsmanager:*:*:secret:test/*"]
`
)

// service is a userdata-server that serves TLS and logs all it can.
type service struct {
	*harness.Server
	client *http.Client
}

// startService also checks, when the test ends, that nothing secret was disclosed.
func startService(t *testing.T, clients string, with settings) *service {
	t.Helper()
	ca := testpki.NewCA(t)
	serving := ca.Server(t)
	s := &service{
		Server: harness.Start(t, slices.Concat(with.args, []string{
			"--clients", harness.TempFile(t, "clients.yaml", clients), "--log-level=debug",
			"--tls-cert", serving.CertFile, "--tls-key", serving.KeyFile,
		}), with.env),
		client: &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: ca.Pool()}}},
	}
	t.Cleanup(func() { wantNoSecret(t, "the server's log", s.finish(t)) })
	return s
}

// finish checks the metrics, stops the server, and returns its whole log.
func (s *service) finish(t *testing.T) string {
	t.Helper()
	if s.Running() {
		metrics := s.send(t, http.MethodGet, "/metrics", "", "").body
		expect.Contains(t, "metrics", metrics, "userdata_requests_total")
		wantNoSecret(t, "the metrics", metrics)
		s.client.CloseIdleConnections()
	}
	expect.Equal(t, "the server's exit code", s.Stop(), 0)
	return s.Log()
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (s *service) send(t *testing.T, method, path, token, body string) answer {
	t.Helper()
	req, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	expect.NoError(t, err)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.client.Do(req)
	expect.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	expect.NoError(t, err)
	return answer{response.StatusCode, response.Header, string(content)}
}

func (s *service) render(t *testing.T, family, token, body string) answer {
	t.Helper()
	return s.send(t, http.MethodPost, "/v1/userdata/"+family, token, body)
}

// echo asks for a secret's bytes.
func (s *service) echo(t *testing.T, ref object) answer {
	t.Helper()
	return s.render(t, "custom", clientToken, echoRequest(t, ref))
}

// auditLine holds the fields of an audit line that don't vary between runs.
type auditLine struct {
	Client, Outcome string
	Secrets         []string
}

func auditLines(t *testing.T, log string) []auditLine {
	t.Helper()
	var lines []auditLine
	for text := range strings.Lines(log) {
		if strings.Contains(text, `"msg":"audit"`) {
			var line auditLine
			expect.NoError(t, json.Unmarshal([]byte(text), &line))
			lines = append(lines, line)
		}
	}
	return lines
}
