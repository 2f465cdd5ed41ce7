package deploy

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

// Every file here is the operator's, and AWS is behind a proxy and a private CA.
func TestServesWithOwnFilesInRestrictedNetwork(t *testing.T) {
	r := newRelease(t)
	awsCA, serverCA, clientCA := testpki.NewCA(t), testpki.NewCA(t), testpki.NewCA(t)
	moto := harness.StartMoto(t, awsCA)
	moto.AWS("secretsmanager", "create-secret", "--region=eu-west-1", "--name=prod/script", "--secret-string=echo from-aws")
	proxy := harness.StartTinyproxy(t, url.UserPassword("server", "password"))
	serving, ca := serverCA.Server(t, serviceHost, "boot.example.com"), string(serverCA.CertPEM)

	r.put("Secret", "own-tls", map[string]string{"tls.crt": string(serving.CertPEM), "tls.key": string(serving.KeyPEM), "ca.crt": ca})
	r.put("Secret", "own-keys", map[string]string{"keys": base64.StdEncoding.EncodeToString(make([]byte, 32))})
	r.put("Secret", "own-proxy", map[string]string{"HTTPS_PROXY": proxy.URL})
	r.put("Secret", "own-tokens", map[string]string{"token": "first-token", "other": "second-token"})
	r.put("ConfigMap", "own-cas", map[string]string{"aws": string(awsCA.CertPEM), "clients": string(clientCA.CertPEM)})
	r.put("ConfigMap", "own-profiles", map[string]string{"script.yaml": "options: {customUserData: {secretRef: {id: prod/script}}}"})
	r.deploy(readFile(t, "testdata/own-files.yaml"), fmt.Sprintf("aws: {serviceEndpoints: {eu-west-1: {secretsmanager: %q, sts: %[1]q}}}", moto.ProxiedURL))
	server := r.startServer()

	const request = "profiles: [script]"
	for name, client := range map[string]caller{
		"token":       server.caller(releaseName, ca, "first-token"),
		"certificate": server.caller(releaseName, ca, "", clientCA.Client(t, "capi").TLS),
		"account":     server.caller(releaseName, ca, r.ServiceAccountToken("default", "autoscaler", "own-audience")),
	} {
		expect.Equal(t, "userdata for the "+name, client.render(http.StatusOK, "custom", request), "echo from-aws")
	}
	api := server.caller(releaseName, ca, "second-token")
	api.render(http.StatusForbidden, "custom", request)
	expect.Equal(t, "tunnels", proxy.Connects(), []string{strings.TrimPrefix(moto.ProxiedURL, "https://")})
	expect.Contains(t, "output of the notes", server.runNotes(), "kind: NodeConfig")
	expect.Contains(t, "output of helm test", server.runHelmTest().Must(t), "kind: NodeConfig")

	node := server.caller(bootService, ca, "second-token")
	node.want(http.StatusOK, http.MethodGet, api.pointer(sampleRequest(t, "")), "")
	node.render(http.StatusNotFound, "nodeadm", sampleRequest(t, ""))
	for _, path := range []string{"/", "/metrics", "/v1/families"} {
		node.want(http.StatusNotFound, http.MethodGet, "https://boot.example.com"+path, "")
	}
}

func TestServesWithPublicCertificateForAnotherName(t *testing.T) {
	r := newRelease(t)
	publicCA := testpki.NewCA(t)
	serving := publicCA.Server(t, "userdata.example.com")
	r.put("Secret", "public", map[string]string{"tls.crt": string(serving.CertPEM), "tls.key": string(serving.KeyPEM)})
	r.deploy("{tls: {existingSecret: public}, test: {serverName: userdata.example.com}}")
	server := r.startServer()
	t.Setenv("CURL_CA_BUNDLE", publicCA.CertFile)
	expect.Contains(t, "output of the notes", server.runNotes(), "kind: NodeConfig")
}

func TestHelmTestFailsWhenTheServerRefuses(t *testing.T) {
	r := newRelease(t)
	r.deploy("rbac: {create: false}")
	result := r.startServer().runHelmTest()
	expect.Equal(t, "helm test passes", result.OK(), false)
	expect.Contains(t, "output of helm test", result.Stdout, "Service Unavailable")
}

func TestProfilesReachTheServerUnchanged(t *testing.T) {
	r := newRelease(t)
	r.deploy(`
profiles:
  map: {options: {customUserData: "{{ not a template }} <&> é\n\n"}}
  text: "options: {customUserData: as text}"
  number: {options: {kubeletConfig: {maxOpenFiles: 10000000}}}`)
	api := r.startServer().caller(releaseName, r.secret(tlsSecret)["ca.crt"], r.testToken())
	expect.Equal(t, "from a map", api.render(http.StatusOK, "custom", "profiles: [map]"), "{{ not a template }} <&> é\n\n")
	expect.Equal(t, "from text", api.render(http.StatusOK, "custom", "profiles: [text]"), "as text")
	expect.Contains(t, "a large number", api.render(http.StatusOK, "nodeadm", sampleRequest(t, "profiles: [number]")), "10000000")
}
