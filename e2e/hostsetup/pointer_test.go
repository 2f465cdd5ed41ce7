package hostsetup

import (
	"strings"
	"testing"
	"time"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

// pointerServer serves what pointers name, with a certificate from a private CA.
type pointerServer struct {
	*harness.Server
	ca *testpki.CA
	// flags make the render command return a pointer to this server.
	flags []string
}

// startPointerServer is known to nodes by the name host.
func startPointerServer(t *testing.T, host string) pointerServer {
	t.Helper()
	ca, port := testpki.NewCA(t), harness.FreePort()
	serving := ca.Server(t, host)
	shared := []string{"--pointer-keys", harness.TempFile(t, "keys", strings.Repeat("A", 43)+"="), "--public-url", "https://" + host + ":" + port}
	server := harness.Start(t, append(shared, "--boot-listen", "127.0.0.1:"+port, "--tls-cert", serving.CertFile, "--tls-key", serving.KeyFile), nil)
	return pointerServer{server, ca, append(shared, "--delivery=pointer", "--expires-at", time.Now().Add(time.Hour).Format(time.RFC3339))}
}

func TestIgnitionFollowsAPointerThroughTheProxyAndAPrivateCA(t *testing.T) {
	t.Parallel()
	server, proxy := startPointerServer(t, harness.ProxiedHost), harness.StartTinyproxy(t, nil)
	node := newLinuxNode(t, flatcarContainerd)
	node.Boot(harness.Render(t, "ignition", toJSON(t, object{
		"proxy":        object{"httpsProxy": proxy.URL},
		"trustedCAs":   []string{string(server.ca.CertPEM)},
		"preBootstrap": []string{"mark pre"},
	}), server.flags...))

	expect.Equal(t, "steps", node.Steps("kubelet"), []string{"pre", "kubelet"})
	expect.Contains(t, "CONNECT targets", strings.Join(proxy.Connects(), " "), harness.ProxiedHost)
}

func TestCloudInitFollowsAPointer(t *testing.T) {
	t.Parallel()
	server, node := startPointerServer(t, "localhost"), newLinuxNode(t, al2)
	// On eks the image itself must trust the server.
	node.WriteFile("/etc/ssl/certs/ca-certificates.crt", string(server.ca.CertPEM), 0o644)
	node.Boot(harness.Render(t, "eks", "preBootstrap: [mark pre]", server.flags...))

	expect.Equal(t, "steps", node.Steps(node.bootstrap), []string{"pre", node.bootstrap})
}
