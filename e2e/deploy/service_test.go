package deploy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

// endpoint returns the port of a Service and the address in the pod that it leads to.
func (s *serverPod) endpoint(service string) (port int, address string) {
	s.t.Helper()
	spec := get[object[serviceSpec]](s.release, "service", service).Spec
	if !selects(spec.Selector, s.Metadata.Labels) {
		s.t.Fatalf("the Service %s selects %v, but the pod has %v", service, spec.Selector, s.Metadata.Labels)
	}
	expect.Equal(s.t, "ports of "+service, len(spec.Ports), 1)
	return spec.Ports[0].Port, s.Address(spec.Ports[0].TargetPort)
}

// forward relays connections until it is stopped, as kube-proxy or port-forward would.
func forward(t *testing.T, from, to string) (stop func()) {
	t.Helper()
	listener, err := net.Listen("tcp", from)
	expect.NoError(t, err)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, to)
		}
	}()
	return func() { expect.NoError(t, listener.Close()) }
}

func relay(client net.Conn, to string) {
	defer client.Close()
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

// caller reaches one Service, whatever host a URL names. It verifies that name.
type caller struct {
	t      *testing.T
	client *http.Client
	token  string
}

func (s *serverPod) caller(service, caPEM, token string, certificates ...tls.Certificate) caller {
	s.t.Helper()
	_, address := s.endpoint(service)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(caPEM))
	return caller{s.t, &http.Client{Transport: &http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: roots, Certificates: certificates},
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}}, token}
}

// try gives status 0 and the error if there is no answer.
func (c caller) try(method, url, body string) (status int, answer string) {
	c.t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	expect.NoError(c.t, err)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	expect.NoError(c.t, err)
	return response.StatusCode, string(data)
}

func (c caller) want(status int, method, url, body string) string {
	c.t.Helper()
	got, answer := c.try(method, url, body)
	if got != status {
		c.t.Fatalf("%s %s: status %d, want %d: %s", method, url, got, status, answer)
	}
	return answer
}

const renderURL = "https://" + serviceHost + "/v1/userdata/"

// render posts a request for a family, which may have a query.
func (c caller) render(status int, family, request string) string {
	c.t.Helper()
	return c.want(status, http.MethodPost, renderURL+family, request)
}
