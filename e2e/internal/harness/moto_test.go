package harness

import (
	"net/url"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

func TestSecretThroughProxy(t *testing.T) {
	t.Parallel()
	ca := testpki.NewCA(t)
	moto := StartMoto(t, ca)
	proxy := StartTinyproxy(t, url.UserPassword("user", "password"))
	arn := moto.CreateSecret("token", "hunter2")
	root := NewRoot(t)
	root.WriteFile("/etc/ca.pem", string(ca.CertPEM), 0o644)
	fetch := func(proxyURL string) Result {
		return root.Exec(Command{
			Args: []string{
				"aws", "secretsmanager", "get-secret-value", "--secret-id", arn,
				"--endpoint-url", moto.ProxiedURL, "--query", "SecretString", "--output", "text",
			},
			Env: []string{"AWS_CA_BUNDLE=/etc/ca.pem", "AWS_MAX_ATTEMPTS=1", "HTTPS_PROXY=" + proxyURL},
		})
	}

	expect.Equal(t, "secret", fetch(proxy.URL).Must(t), "hunter2\n")
	expect.Equal(t, "CONNECT targets", proxy.Connects(), []string{strings.TrimPrefix(moto.ProxiedURL, "https://")})
	expect.Contains(t, "with a wrong password", fetch(strings.Replace(proxy.URL, "password", "wrong", 1)).Stderr, "proxy")
	expect.Contains(t, "without the proxy", fetch("").Stderr, "Could not connect")
	expect.Contains(t, "identity", moto.AWS("sts", "get-caller-identity"), "123456789012")
}
