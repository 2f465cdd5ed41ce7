package secrets

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

// The subtests share the servers, which are slow to start.
func TestFetchOnServer(t *testing.T) {
	t.Parallel()
	aws := startCloud(t)
	// STS has a port of its own, by which the proxy's log tells the two apart.
	sts := harness.StartMoto(t, aws.ca)
	sts.LoadSTS()
	f := serverFixture{
		aws: aws, sts: sts, lookups: aws.addLookups(),
		direct:  webIdentity(t, aws.ca, aws.URL, sts.URL),
		proxied: webIdentity(t, aws.ca, aws.ProxiedURL, sts.ProxiedURL),
	}
	t.Run("directly", f.testDirect)
	t.Run("through the proxy", f.testProxy)
	t.Run("NO_PROXY", f.testNoProxy)
	t.Run("SDK variables", f.testSDKVariables)
	t.Run("render command", f.testRenderCommand)
	t.Run("every field", f.testEveryField)
	t.Run("network failures", f.testNetworkFailures)
	t.Run("refusals and audit", f.testRefusalsAndAudit)
}

type serverFixture struct {
	aws     *cloud
	sts     *harness.Moto
	lookups map[string]lookup
	// proxied has endpoints that only a proxy can reach, but names none.
	direct, proxied settings
}

func (f serverFixture) wantEveryLookup(t *testing.T, server *service) {
	t.Helper()
	for name, lookup := range f.lookups {
		got := server.echo(t, lookup.ref)
		expect.Equal(t, name+": status", got.status, http.StatusOK)
		expect.Equal(t, name, got.body, lookup.want)
		expect.Equal(t, name+": Cache-Control", got.header.Get("Cache-Control"), "no-store")
	}
}

func (f serverFixture) testDirect(t *testing.T) {
	const stsCall = `"POST / HTTP/1.1" 200`
	before := strings.Count(f.sts.Log(), stsCall)
	f.wantEveryLookup(t, startService(t, clientsFile, f.direct))
	expect.Equal(t, "calls to STS", strings.Count(f.sts.Log(), stsCall)-before, 1)
}

func (f serverFixture) testProxy(t *testing.T) {
	for _, variable := range []string{"HTTPS_PROXY", "https_proxy"} {
		t.Run(variable, func(t *testing.T) {
			proxy := startProxy(t)
			server := startService(t, clientsFile, f.proxied.withEnv(variable+"="+proxy.URL))
			expect.Equal(t, "readiness", server.send(t, http.MethodGet, "/readyz", "", "").status, http.StatusOK)
			expect.Equal(t, "CONNECT targets before a secret is needed", targets(proxy), nil)

			f.wantEveryLookup(t, server)
			expect.Equal(t, "CONNECT targets", targets(proxy), []string{hostOf(f.sts.ProxiedURL), hostOf(f.aws.ProxiedURL)})
		})
	}
}

// In a Root with a hosts file of its own, the proxied name can be reached directly too.
func (f serverFixture) testNoProxy(t *testing.T) {
	proxy, root := startProxy(t), harness.NewRoot(t)
	root.WriteFile("/etc/hosts", "127.0.0.1 "+harness.ProxiedHost+"\n", 0o644)
	for _, path := range append([]string{harness.Binary(t)}, f.proxied.files...) {
		content, err := os.ReadFile(path)
		expect.NoError(t, err)
		root.WriteFile(path, string(content), 0o700)
	}
	for _, variable := range []string{"NO_PROXY", "no_proxy"} {
		from := f.proxied.withEnv("HTTPS_PROXY="+proxy.URL, variable+"="+hostOf(f.aws.ProxiedURL))
		result := root.Exec(renderCommand(t, "custom", echoRequest(t, object{"id": "test/text"}), from))

		expect.Equal(t, variable+": secret", result.Must(t), textValue)
		expect.Equal(t, variable+": CONNECT targets", targets(proxy), []string{hostOf(f.sts.ProxiedURL)})
	}
}

func (f serverFixture) testSDKVariables(t *testing.T) {
	proxy := startProxy(t)
	server := startService(t, clientsFile, settings{env: f.proxied.env}.withEnv(
		"HTTPS_PROXY="+proxy.URL, "AWS_CA_BUNDLE="+f.aws.ca.CertFile,
		"AWS_ENDPOINT_URL_SECRETS_MANAGER="+f.aws.ProxiedURL, "AWS_ENDPOINT_URL_STS="+f.sts.ProxiedURL))

	expect.Equal(t, "secret", server.echo(t, object{"id": "test/text"}).body, textValue)
	expect.Equal(t, "CONNECT targets", targets(proxy), []string{hostOf(f.sts.ProxiedURL), hostOf(f.aws.ProxiedURL)})
}

func (f serverFixture) testRenderCommand(t *testing.T) {
	proxy := startProxy(t)
	for route, from := range map[string]settings{"direct": f.direct, "proxied": f.proxied.withEnv("HTTPS_PROXY=" + proxy.URL)} {
		for name, lookup := range f.lookups {
			result := runRender(t, "custom", echoRequest(t, lookup.ref), from)
			expect.Equal(t, route+" "+name, result.Must(t), lookup.want)
			wantNoSecret(t, "stderr", result.Stderr)
		}
	}
	expect.Equal(t, "CONNECT targets", targets(proxy), []string{hostOf(f.sts.ProxiedURL), hostOf(f.aws.ProxiedURL)})
}

func (f serverFixture) testEveryField(t *testing.T) {
	clusterCA, trustedCA := string(testpki.NewCA(t).CertPEM), string(testpki.NewCA(t).CertPEM)
	const butane = "variant: flatcar\nversion: 1.0.0\npasswd: {users: [{name: " + canary + "}]}\n"
	options := func(value func(name, text string) any) object {
		return object{
			"caBundle":       value("cluster-ca", clusterCA),
			"bootstrapToken": value("token", "abcdef.0123456789abcdef"),
			"customUserData": value("butane", butane),
			"trustedCAs":     []any{value("trusted-ca", trustedCA)},
			"files":          []object{{"path": "/etc/secret", "mode": "0600", "content": value("file", textValue)}},
			"registries":     []object{{"name": "registry.test", "username": "nodes", "password": value("password", canary)}},
		}
	}
	server := startService(t, clientsFile, f.direct)

	inline := server.render(t, "ignition", clientToken, request(t, options(func(_, text string) any { return text })))
	fetched := server.render(t, "ignition", clientToken, request(t, options(func(name, text string) any {
		f.aws.CreateSecret("test/fields/"+name, text)
		return secretRef(object{"id": "test/fields/" + name})
	})))

	expect.Equal(t, "status", fetched.status, http.StatusOK)
	expect.Equal(t, "userdata from references, against that from the values", fetched.body, inline.body)
}

func (f serverFixture) testNetworkFailures(t *testing.T) {
	otherCA, proxy := testpki.NewCA(t), startProxy(t)
	wrongCA := webIdentity(t, otherCA, f.aws.URL, f.sts.URL)
	for name, test := range map[string]struct {
		with settings
		want []string
	}{
		"wrong CA for STS": {wrongCA, []string{"untrusted certificate", "STS at " + hostOf(f.sts.URL), "--aws-ca-bundle"}},
		"wrong CA for Secrets Manager": {
			settings{args: wrongCA.args}, // The sandbox's static keys need no STS.
			[]string{"untrusted certificate", "Secrets Manager at " + hostOf(f.aws.URL), "--aws-ca-bundle"},
		},
		"wrong CA behind the proxy": {
			webIdentity(t, otherCA, f.aws.ProxiedURL, f.sts.ProxiedURL).withEnv("HTTPS_PROXY=" + proxy.URL),
			[]string{"untrusted certificate", "STS at " + hostOf(f.sts.ProxiedURL)},
		},
		"wrong proxy password": {
			f.proxied.withEnv("HTTPS_PROXY=" + strings.Replace(proxy.URL, canary, canary+"x", 1)),
			[]string{"the proxy", "password in HTTPS_PROXY"},
		},
		"proxy down": {
			f.proxied.withEnv("HTTPS_PROXY=http://user:" + canary + "@" + harness.FreeAddress()),
			[]string{"the proxy", "can't be reached"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ref := object{"id": "test/text"}
			server := startService(t, clientsFile, test.with)
			got := server.echo(t, ref)
			expect.Equal(t, "status", got.status, http.StatusServiceUnavailable)
			expect.Equal(t, "has Retry-After", got.header.Get("Retry-After") != "", true)
			expect.Contains(t, "answer", got.body, test.want...)
			wantNoSecret(t, "the answer", got.body)
			expect.Contains(t, "the server's log", server.finish(t), test.want...)

			result := runRender(t, "custom", echoRequest(t, ref), test.with)
			expect.Equal(t, "render succeeded", result.OK(), false)
			expect.Equal(t, "render's output", result.Stdout, "")
			expect.Contains(t, "render's error", result.Stderr, test.want...)
			wantNoSecret(t, "render's error", result.Stderr)
		})
	}
}

func (f serverFixture) testRefusalsAndAudit(t *testing.T) {
	f.aws.CreateSecret("other/text", textValue)
	f.aws.CreateSecret("test/broken-butane", "variant: flatcar\nversion: 1.0.0\n"+canary+": [\"\n")
	server := startService(t, clientsFile, f.direct)
	var wantAudit []auditLine
	for _, test := range []struct {
		route            string
		ref              object
		status           int
		message, outcome string
	}{
		{"custom?dryRun=true", object{"id": "test/text"}, http.StatusOK, "test/text", "dry-run"},
		{"custom", object{"id": "other/text"}, http.StatusForbidden, "may not read", "denied"},
		{"custom", object{"id": "test/none"}, http.StatusUnprocessableEntity, "doesn't exist", "failed"},
		{"custom", object{"id": "test/json", "jsonKey": "none"}, http.StatusUnprocessableEntity, "no value for the key", "failed"},
		{"custom", object{"id": "test/text", "jsonKey": "a"}, http.StatusUnprocessableEntity, "isn't a JSON object", "failed"},
		{"ignition", object{"id": "test/broken-butane"}, http.StatusUnprocessableEntity, "customUserData", "failed"},
	} {
		id := test.ref["id"].(string)
		got := server.render(t, test.route, clientToken, request(t, object{"customUserData": secretRef(test.ref)}))
		expect.Equal(t, id+": status", got.status, test.status)
		expect.Contains(t, id+": answer", got.body, test.message)
		wantNoSecret(t, id+": the answer", got.body+strings.Join(got.header.Values("Warning"), "\n"))
		wantAudit = append(wantAudit, auditLine{"autoscaler", test.outcome, []string{id}})
	}

	// A request without secrets leaves no line, and one with two leaves one.
	expect.Equal(t, "status with no secret", server.render(t, "eks", clientToken, request(t, nil)).status, http.StatusOK)
	expect.Equal(t, "status with two", server.render(t, "eks", clientToken, request(t, object{"files": []object{
		{"path": "/etc/a", "content": secretRef(object{"id": "test/text"})},
		{"path": "/etc/b", "content": secretRef(object{"id": "test/binary"})},
	}})).status, http.StatusOK)
	wantAudit = append(wantAudit, auditLine{"autoscaler", "served", []string{"test/text", "test/binary"}})
	expect.Equal(t, "audit lines", auditLines(t, server.finish(t)), wantAudit)
}
