package secrets

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func TestANodeFollowsARotatedRegistryPassword(t *testing.T) {
	t.Parallel()
	aws := startCloud(t)
	for _, family := range []string{"eks", "nodeadm"} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			id, first := "test/registry-"+family, canary+` it's "$(false)" %s`
			aws.CreateSecret(id, first+"\n")
			node := newAmazonNode(t, family)
			node.boot(object{
				"trustedCAs": []string{string(aws.ca.CertPEM)},
				"registries": []object{{
					"name": "docker.io", "mirrors": []string{"https://mirror.test"}, "username": "o'neil", "password": onNode(object{"id": id}, aws.URL),
				}},
			})
			wantLogin := func(password string) {
				t.Helper()
				auth := base64.StdEncoding.EncodeToString([]byte("o'neil:" + password))
				for _, path := range []string{"/var/lib/kubelet/config.json", "/etc/containerd/certs.d/docker.io/hosts.toml"} {
					expect.Equal(t, "has the login: "+path, strings.Contains(node.ReadFile(path), auth+`"`), true)
					expect.Equal(t, "mode of "+path, node.Mode(path), 0o600)
				}
			}
			wantLogin(first)
			expect.Equal(t, "joined", node.joined(), true)
			expect.Equal(t, "the timer", node.State("userdata-registry-logins.timer"), "active")

			aws.AWS("secretsmanager", "put-secret-value", "--secret-id", id, "--secret-string", newValue)
			node.Run("systemctl", "start", "userdata-registry-logins").Must(t)
			wantLogin(newValue)

			node.failFirst(8)
			expect.Equal(t, "failed in an outage", node.Run("systemctl", "start", "userdata-registry-logins").ExitCode, 1)
			wantLogin(newValue)
			wantNoSecret(t, "the journal", node.Log())
		})
	}
}
