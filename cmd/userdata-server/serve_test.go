package main

import (
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

var plain = http.DefaultClient

func TestProfilesFollowTheirFiles(t *testing.T) {
	t.Parallel()
	dir := mount(t, t.TempDir(), map[string]string{"p.yaml": "options: {customUserData: one}"})
	s := start(t, 2, nil, "--profiles", dir, "--metrics-listen", "127.0.0.1:0")
	serves := func(text string) func() bool {
		return answers(plain, "http://"+s.addresses["listen"]+"/v1/userdata/custom", "", "profiles: [p]", 200, text)
	}
	metrics := "http://" + s.addresses["metrics-listen"] + "/metrics"
	now(t, "the first version", serves("one"))
	now(t, "metrics off the main listener", answers(plain, "http://"+s.addresses["listen"]+"/metrics", "", "", 404, ""))

	mount(t, dir, map[string]string{"p.yaml": "options: ["})
	eventually(t, "the metric", answers(plain, metrics, "", "", 200, `userdata_config_valid{config="profiles"} 0`))
	eventually(t, "the log line", func() bool { return s.logged("p.yaml: line 1") })
	now(t, "the last good version", serves("one"))

	mount(t, dir, map[string]string{"p.yaml": "options: {customUserData: two}"})
	eventually(t, "the second version", serves("two"))
	eventually(t, "the metric", answers(plain, metrics, "", "", 200, `userdata_config_valid{config="profiles"} 1`))
}

func TestCredentialsRotate(t *testing.T) {
	t.Parallel()
	const clients = "clients: [{name: a, tokenFile: token}, {name: b, commonName: autoscaler}]"
	dir := t.TempDir()
	rotate := func(token string) *testpki.CA {
		ca := testpki.NewCA(t)
		cert := ca.Server(t, "127.0.0.1")
		mount(t, dir, map[string]string{"tls.crt": string(cert.CertPEM), "tls.key": string(cert.KeyPEM), "ca.crt": string(ca.CertPEM), "clients": clients, "token": token})
		return ca
	}
	trusting := func(ca *testpki.CA, certificates ...tls.Certificate) *http.Client {
		return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: ca.Pool(), Certificates: certificates}}}
	}
	first := rotate("one")
	s := start(t, 1, nil, "--tls-cert", dir+"/tls.crt", "--tls-key", dir+"/tls.key", "--tls-client-ca", dir+"/ca.crt", "--clients", dir+"/clients")
	gets := func(client *http.Client, token string, status int) func() bool {
		return answers(client, "https://"+s.addresses["listen"]+"/v1/userdata/custom", token, "customUserData: a", status, "")
	}
	now(t, "the token to work", gets(trusting(first), "one", 200))
	now(t, "no credentials to fail", gets(trusting(first), "", 401))
	now(t, "the certificate to work", gets(trusting(first, first.Client(t, "autoscaler").TLS), "", 200))
	now(t, "another name to fail", gets(trusting(first, first.Client(t, "other").TLS), "", 401))

	second := rotate("two")
	eventually(t, "the new certificate and token", gets(trusting(second), "two", 200))
	now(t, "the old token to fail", gets(trusting(second), "one", 401))
	now(t, "the new client CA to work", gets(trusting(second, second.Client(t, "autoscaler").TLS), "", 200))
	if gets(trusting(second, first.Client(t, "autoscaler").TLS), "", 200)() {
		t.Error("a certificate from the old CA still works")
	}

	mount(t, dir, map[string]string{"tls.crt": "bad", "tls.key": "bad", "ca.crt": "bad", "clients": "bad", "token": "three"})
	eventually(t, "both failures", func() bool { return s.logged(`use","config":"tls"`) && s.logged(`use","config":"clients"`) })
	now(t, "the last good ones", gets(trusting(second), "two", 200))
}

func TestAPointerFromTheCommandIsServedOnTheBootListener(t *testing.T) {
	t.Parallel()
	keys := mount(t, t.TempDir(), map[string]string{"keys": strings.Repeat("A", 43) + "="}) + "/keys"
	shared := []string{"--pointer-keys", keys, "--public-url", "https://boot.example.com", "--profiles", example("profiles")}
	s := start(t, 2, nil, append(shared, "--boot-listen", "127.0.0.1:0", "--clients", example("clients.yaml"))...)
	pointer, stderr, _ := run(t, "profiles: [demo]", append(
		[]string{"render", "eks", "--client", "autoscaler", "--delivery", "pointer", "--expires-at", time.Now().Add(time.Hour).Format(time.RFC3339)}, shared...)...)
	path := regexp.MustCompile(`/v1/boot/\S+`).FindString(pointer)
	now(t, "the userdata; render said: "+stderr, answers(plain, "http://"+s.addresses["boot-listen"]+path, "", "", 200, "bootstrap.sh demo"))
	now(t, "no pointers on the main listener", answers(plain, "http://"+s.addresses["listen"]+path, "", "", 404, ""))
	now(t, "no rendering on the boot listener", answers(plain, "http://"+s.addresses["boot-listen"]+"/v1/userdata/eks", "", "{}", 404, ""))
}

func TestSignals(t *testing.T) {
	t.Parallel()
	stop := func(s *server, signal os.Signal) {
		if err := errors.Join(s.Process.Signal(signal), s.wait()); err != nil {
			t.Errorf("after %v: %v", signal, err)
		}
	}
	// Neither would end within the test's time if it waited for the delay.
	stop(start(t, 1, nil, "--drain-delay", "1h"), os.Interrupt)
	s := start(t, 1, nil, "--drain-delay", "1h")
	url := "http://" + s.addresses["listen"]
	now(t, "readiness", answers(plain, url+"/readyz", "", "", 200, ""))
	_ = s.Process.Signal(syscall.SIGTERM)
	eventually(t, "readiness to fail", answers(plain, url+"/readyz", "", "", 503, ""))
	now(t, "requests to be served", answers(plain, url+"/v1/userdata/custom", "", "customUserData: a", 200, ""))
	stop(s, syscall.SIGTERM)

	stop(start(t, 1, nil, "--drain-delay", "10ms"), syscall.SIGTERM)
}
