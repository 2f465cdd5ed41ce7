package harness

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

// Moto imitates AWS, Secrets Manager, STS and EC2 among it, at one address. It
// checks no signature.
type Moto struct {
	*Process
	URL string
	// ProxiedURL is the same server under a name that only a Tinyproxy resolves.
	ProxiedURL string

	client *http.Client
	cliEnv []string
}

// StartMoto serves TLS with a certificate from ca, or plain HTTP if ca is nil.
func StartMoto(t testing.TB, ca *testpki.CA) *Moto {
	t.Helper()
	port, scheme, client := FreePort(), "http", newClient(nil)
	args := []string{Tool(t, "moto_server"), "--host", "127.0.0.1", "--port", port}
	var cliEnv []string
	if ca != nil {
		cliEnv = []string{"AWS_CA_BUNDLE=" + ca.CertFile}
		serving := ca.Server(t, ProxiedHost)
		args = append(args, "--ssl-cert", serving.CertFile, "--ssl-key", serving.KeyFile)
		scheme, client = "https", newClient(&tls.Config{RootCAs: ca.Pool()})
	}
	m := &Moto{
		Process:    Background(t, Command{Args: args}),
		URL:        scheme + "://127.0.0.1:" + port,
		ProxiedURL: scheme + "://" + ProxiedHost + ":" + port,
		client:     client,
		cliEnv:     cliEnv,
	}
	m.WaitFor("moto to answer", func() bool { return answersOK(client, m.URL+"/moto-api/") })
	return m
}

// LoadSTS has moto load its code for STS, which it otherwise does within the
// first call. On a busy machine that can outlast the server's timeout.
func (m *Moto) LoadSTS() {
	m.t.Helper()
	m.AWS("sts", "assume-role-with-web-identity",
		"--role-arn=arn:aws:iam::123456789012:role/first", "--role-session-name=first", "--web-identity-token=first")
}

// CreateSecret stores a string in Region, and returns the secret's ARN.
func (m *Moto) CreateSecret(name, value string) string {
	m.t.Helper()
	return m.createSecret(createSecretInput{Name: name, SecretString: value})
}

// CreateBinarySecret stores bytes in Region, and returns the secret's ARN.
func (m *Moto) CreateBinarySecret(name string, value []byte) string {
	m.t.Helper()
	return m.createSecret(createSecretInput{Name: name, SecretBinary: value})
}

// AWS runs the real CLI against the server, for any other set-up or check.
func (m *Moto) AWS(args ...string) string {
	m.t.Helper()
	// This version of the CLI doesn't know AWS_ENDPOINT_URL.
	cli := []string{Tool(m.t, "aws"), "--endpoint-url", m.URL}
	return Exec(m.t, Command{Args: append(cli, args...), Env: m.cliEnv}).Must(m.t)
}

type createSecretInput struct {
	Name         string
	SecretString string `json:",omitempty"`
	SecretBinary []byte `json:",omitempty"`
}

// createSecret does without the CLI, which takes a second to start.
func (m *Moto) createSecret(input createSecretInput) (arn string) {
	m.t.Helper()
	body, err := json.Marshal(input)
	check(m.t, err)
	request, err := http.NewRequest(http.MethodPost, m.URL, bytes.NewReader(body))
	check(m.t, err)
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", "secretsmanager.CreateSecret")
	// moto takes the service and region from the credential scope.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20200101/"+Region+
		"/secretsmanager/aws4_request, SignedHeaders=host, Signature=0")
	response, err := m.client.Do(request)
	check(m.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err = io.ReadAll(response.Body)
	check(m.t, err)
	if response.StatusCode != http.StatusOK {
		m.t.Fatalf("creating secret %s: %s: %s", input.Name, response.Status, body)
	}
	var output struct{ ARN string }
	check(m.t, json.Unmarshal(body, &output))
	return output.ARN
}
