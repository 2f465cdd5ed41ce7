package secrets

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

const (
	// nowhere is a loopback address that refuses connections.
	nowhere = "127.0.0.1:1"
	// canary stands wherever a value or a password would. No error may hold it.
	canary = "hunter2"
)

// isolate hides the machine's AWS and proxy settings, so that no test can leave loopback.
func isolate(t *testing.T) {
	t.Helper()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			t.Setenv(name, "") // restores it afterwards
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_ENDPOINT_URL", "http://"+nowhere)
	t.Setenv("HTTPS_PROXY", nowhere) // catches a request that ignores the endpoints
	t.Setenv("AWS_ACCESS_KEY_ID", "STATICKEY")
	t.Setenv("AWS_SECRET_ACCESS_KEY", canary)
	t.Setenv("AWS_REGION", "eu-west-1")
}

func useWebIdentity(t *testing.T) {
	t.Helper()
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_ROLE_ARN", "arn:aws:iam::111111111111:role/userdata")
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", tempFile(t, canary))
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func newStore(t *testing.T, config Config) *Store {
	t.Helper()
	store, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// record is a list that handlers append to.
type record[T any] struct {
	mu    sync.Mutex
	items []T
}

func (r *record[T]) add(item T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
}

func (r *record[T]) all() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.items
}

// call is a GetSecretValue request, and the key and region that signed it.
type call struct {
	SecretID, VersionStage, VersionID string
	Key, Region                       string
}

// fakeAWS serves Secrets Manager and STS with a private CA.
type fakeAWS struct {
	url         string
	ca          *testpki.CA
	config      Config
	secret, sts http.HandlerFunc
	calls       record[call]
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func apiError(status int, code string) http.HandlerFunc {
	return reply(status, fmt.Sprintf(`{"__type": %q, "message": %q}`, code, canary))
}

// silence answers nothing until the test ends. A handler that returned when the client
// began to close would send an empty 200, which the client may still read.
func silence(t *testing.T) http.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }
}

const roleCredentials = `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
	<AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>
	<Expiration>2100-01-01T00:00:00Z</Expiration>
	</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`

func newFakeAWS(t *testing.T) *fakeAWS {
	t.Helper()
	isolate(t)
	f := &fakeAWS{
		ca:     testpki.NewCA(t),
		secret: reply(http.StatusOK, `{"SecretString": "`+canary+`"}`),
		sts:    reply(http.StatusOK, roleCredentials),
	}
	server := httptest.NewUnstartedServer(f)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{f.ca.Server(t, "secrets.test", "sts.test").TLS}}
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	f.url = server.URL
	f.config = Config{
		CABundle:         f.ca.CertFile,
		ServiceEndpoints: fmt.Sprintf("eu-west-1:secretsmanager=%[1]s,sts=%[1]s;us-iso-east-1:secretsmanager=%[1]s;snow:secretsmanager=%[1]s", f.url),
		TTL:              time.Hour,
	}
	return f
}

func (f *fakeAWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("X-Amz-Target") == "" {
		f.sts(w, r)
		return
	}
	var c call
	if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/")
	c.Key, c.Region = scope[0], scope[2]
	f.calls.add(c)
	f.secret(w, r)
}

// behindProxy gives the services names that only the proxy at address knows.
func (f *fakeAWS) behindProxy(t *testing.T, variable, address string) {
	t.Helper()
	t.Setenv("HTTPS_PROXY", "")
	t.Setenv(variable, "http://user:"+canary+"@"+address)
	f.config.ServiceEndpoints = "eu-west-1:secretsmanager=https://secrets.test,sts=https://sts.test"
}

// tunnel is a CONNECT proxy that wants a password and leads to f whatever the host.
func (f *fakeAWS) tunnel(hosts *record[string]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		if _, password, _ := r.BasicAuth(); password != canary {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		hosts.add(r.Host)
		upstream, err := new(net.Dialer).DialContext(r.Context(), "tcp", strings.TrimPrefix(f.url, "https://"))
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		client, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(upstream, client) }()
			_, _ = io.Copy(client, upstream)
			_ = client.Close()
		}
		_ = upstream.Close()
	}
}

// serve starts a plain HTTP server and returns its address.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
