package secrets

import (
	"net/http"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const serviceAccountClients = `clients:
  - name: autoscaler
    serviceAccount: kube-system/autoscaler
    secrets: ["test/*"]
`

func TestServiceAccounts(t *testing.T) {
	t.Parallel()
	const audience = "userdata.test"
	cluster := harness.StartControlPlane(t)
	cluster.Kubectl("create", "clusterrole", "review-tokens", "--verb=create", "--resource=tokenreviews.authentication.k8s.io")
	cluster.Kubectl("create", "clusterrolebinding", "review-tokens", "--clusterrole=review-tokens", "--serviceaccount=default:reviewer")
	start := func(t *testing.T, ownAccount string) *service {
		t.Helper()
		return startService(t, serviceAccountClients, settings{args: []string{
			"--kube-server", cluster.URL,
			"--kube-ca-file", cluster.CA.CertFile,
			"--kube-token-file", harness.TempFile(t, "token", cluster.ServiceAccountToken("default", ownAccount)),
			"--token-audience", audience,
		}})
	}
	// A dry run needs the client's grant, but no AWS.
	ask := func(t *testing.T, server *service, token string) answer {
		t.Helper()
		return server.render(t, "custom?dryRun=true", token, echoRequest(t, object{"id": "test/text"}))
	}
	// An account made again has a new UID, so the earlier token is void.
	voided := cluster.ServiceAccountToken("kube-system", "autoscaler", audience)
	cluster.Kubectl("delete", "serviceaccount", "autoscaler", "--namespace=kube-system")
	good := cluster.ServiceAccountToken("kube-system", "autoscaler", audience)

	t.Run("tokens", func(t *testing.T) {
		server := start(t, "reviewer")
		for name, token := range map[string]string{
			"no token":                  "",
			"another audience":          cluster.ServiceAccountToken("kube-system", "autoscaler", "elsewhere.test"),
			"the default audience":      cluster.ServiceAccountToken("kube-system", "autoscaler", "userdata-server"),
			"the API server's audience": cluster.ServiceAccountToken("kube-system", "autoscaler"),
			"another namespace":         cluster.ServiceAccountToken("default", "autoscaler", audience),
			"a deleted account":         voided,
		} {
			expect.Equal(t, "status for "+name, ask(t, server, token).status, http.StatusUnauthorized)
		}
		expect.Equal(t, "status for the listed account", ask(t, server, good).status, http.StatusOK)
		expect.Equal(t, "audit lines", auditLines(t, server.finish(t)), []auditLine{{"autoscaler", "dry-run", []string{"test/text"}}})
	})

	t.Run("the server may not review tokens", func(t *testing.T) {
		server := start(t, "powerless")
		expect.Equal(t, "status", ask(t, server, good).status, http.StatusServiceUnavailable)
		expect.Contains(t, "the server's log", server.finish(t), "TokenReview")
	})
}
