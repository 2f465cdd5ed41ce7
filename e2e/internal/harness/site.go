package harness

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

var sitesStarted atomic.Int32

// Serve lets the Machine download each https URL, as from a public site: the
// host resolves, and Ignition trusts its certificate. Call it once.
func (m *Machine) Serve(remote Remote) {
	m.t.Helper()
	var hosts []string
	for address := range remote {
		parsed, err := url.Parse(address)
		check(m.t, err)
		hosts = append(hosts, parsed.Hostname())
	}
	// Each site has a loopback address of its own, as all need the same port.
	count := sitesStarted.Add(1)
	ip := fmt.Sprintf("127.1.%d.%d", count/256, count%256)
	listener, err := net.Listen("tcp", ip+":443")
	check(m.t, err)

	ca := testpki.NewCA(m.t)
	server := &httptest.Server{
		Listener: listener,
		TLS:      &tls.Config{Certificates: []tls.Certificate{ca.Server(m.t, hosts...).TLS}},
		Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, found := remote["https://"+r.Host+r.RequestURI]; found {
				_, _ = io.WriteString(w, body)
			} else {
				http.NotFound(w, r)
			}
		})},
	}
	server.StartTLS()
	m.t.Cleanup(server.Close)

	const bundle = "/etc/ssl/certs/ca-certificates.crt"
	m.WriteFile(bundle, m.ReadFile(bundle)+string(ca.CertPEM), 0o644)
	m.WriteFile("/etc/hosts", m.ReadFile("/etc/hosts")+ip+" "+strings.Join(hosts, " ")+"\n", 0o644)
}
