package secrets

import (
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

const secretPath = "/etc/agent/it's secret"

// onNode makes the node fetch a reference. It always has an endpoint and a
// region, so that the script has no reason to ask the metadata service.
func onNode(ref object, endpoint string) object {
	fields := object{"fetchOn": "node", "endpoint": endpoint}
	if !strings.HasPrefix(ref["id"].(string), "arn:") {
		fields["region"] = harness.Region
	}
	maps.Copy(fields, ref)
	return secretRef(fields)
}

// amazonNode has the real AWS CLI, and records its calls.
type amazonNode struct {
	*harness.Machine
	t      *testing.T
	family string
}

func newAmazonNode(t *testing.T, family string) *amazonNode {
	t.Helper()
	n := &amazonNode{harness.NewMachine(t, harness.ImageFor(family)), t, family}
	n.StandIn("sleep")
	n.Run("mv", "/usr/bin/aws", "/opt/aws").Must(t)
	n.failFirst(0)
	return n
}

func (n *amazonNode) joined() bool { return len(n.Calls("bootstrap.sh", "nodeadm-run", "kubelet")) > 0 }

// failFirst makes the CLI's first calls fail, as while the node's role is still unknown.
func (n *amazonNode) failFirst(count int) {
	n.WriteFile("/run/failures", strings.Repeat("x", count), 0o644)
	// The CLI's own retries would only take time.
	n.StandInWith("aws", `if [[ -s /run/failures ]]; then truncate -s -1 /run/failures; exit 255; fi
AWS_MAX_ATTEMPTS=1 exec /opt/aws "$@"`)
}

// boot checks that no value gets into the userdata, the logs, a command line,
// an environment or a stray file. It returns the logs.
func (n *amazonNode) boot(options object) (console string) {
	n.t.Helper()
	userdata := runRender(n.t, n.family, request(n.t, options), settings{}).Must(n.t)
	n.Boot([]byte(userdata))
	console = n.Log()

	wantNoSecret(n.t, "the userdata", userdata)
	wantNoSecret(n.t, "the console", console)
	for _, call := range n.Calls() {
		wantNoSecret(n.t, "a call of "+call.Name, strings.Join(slices.AppendSeq(call.Args, maps.Values(call.Env)), " "))
	}
	nothingFound := harness.Result{ExitCode: 1}
	expect.Equal(n.t, "stray copies", n.Run("grep", "-rl", "--devices=skip", "--exclude-dir=.tools", canary, "/tmp", "/run", "/root", "/var/lib", "/var/log"), nothingFound)
	return console
}

func (n *amazonNode) wantFile(path, content string, mode fs.FileMode) {
	n.t.Helper()
	expect.Equal(n.t, path, n.ReadFile(path), content)
	expect.Equal(n.t, "mode of "+path, n.Mode(path), mode)
}

// startNodeProxy sets a password that isn't the canary, since the userdata holds it.
func startNodeProxy(t *testing.T) *harness.Tinyproxy {
	t.Helper()
	return harness.StartTinyproxy(t, url.UserPassword("node", "proxy-password"))
}

func TestFetchOnNode(t *testing.T) {
	t.Parallel()
	aws := startCloud(t)
	f := nodeFixture{aws}
	t.Run("every kind of reference", f.testEveryLookup)
	for _, family := range []string{"eks", "nodeadm"} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			t.Run("through the proxy after two failures", func(t *testing.T) { f.testProxyAndRetries(t, family) })
			t.Run("wrong CA", func(t *testing.T) { f.testWrongCA(t, family) })
		})
	}
	t.Run("unusable secret", f.testUnusableSecret)
	t.Run("the node's own region", f.testOwnRegion)
}

type nodeFixture struct{ aws *cloud }

// oneFile has the node fetch ref, directly, into secretPath.
func (f nodeFixture) oneFile(ref object) object {
	return object{
		"trustedCAs": []string{string(f.aws.ca.CertPEM)},
		"files":      []object{{"path": secretPath, "content": onNode(ref, f.aws.URL)}},
	}
}

// The script is the same for both families, and each fetch takes a second.
func (f nodeFixture) testEveryLookup(t *testing.T) {
	lookups := f.aws.addLookups()
	lookups["json-empty"] = lookup{object{"id": "test/json", "jsonKey": "empty"}, ""}
	var files []object
	for name, lookup := range lookups {
		files = append(files, object{"path": "/etc/agent/" + name, "content": onNode(lookup.ref, f.aws.URL)})
	}
	node := newAmazonNode(t, "eks")
	node.boot(object{"trustedCAs": []string{string(f.aws.ca.CertPEM)}, "files": files})

	for name, lookup := range lookups {
		node.wantFile("/etc/agent/"+name, lookup.want, 0o600)
	}
	expect.Equal(t, "joined", node.joined(), true)
}

func (f nodeFixture) testProxyAndRetries(t *testing.T, family string) {
	node, proxy := newAmazonNode(t, family), startNodeProxy(t)
	node.failFirst(2)
	node.WriteFile(secretPath, "the image's file, which anyone may read", 0o644)
	node.boot(object{
		// The CLI must decode the password before it sends it.
		"proxy":      object{"httpsProxy": strings.Replace(proxy.URL, "-", "%2D", 1)},
		"trustedCAs": []string{string(f.aws.ca.CertPEM)},
		"files": []object{
			{"path": secretPath, "content": onNode(object{"id": "test/binary"}, f.aws.ProxiedURL)},
			{"path": "/etc/shared", "mode": "0640", "content": onNode(object{"id": "test/text"}, f.aws.ProxiedURL)},
		},
		"preBootstrap": []string{"test -s /etc/shared"},
	})

	node.wantFile(secretPath, binaryValue, 0o600)
	node.wantFile("/etc/shared", textValue, 0o640)
	expect.Equal(t, "waits", node.CallLines("sleep"), []string{"sleep 2", "sleep 4"})
	expect.Equal(t, "CONNECT targets", targets(proxy), []string{hostOf(f.aws.ProxiedURL)})
	expect.Equal(t, "joined", node.joined(), true)
}

func (f nodeFixture) testWrongCA(t *testing.T, family string) {
	const tries = 8
	node := newAmazonNode(t, family)
	node.failFirst(tries - 1) // One real try shows the error.
	options := f.oneFile(object{"id": "test/text"})
	options["trustedCAs"] = []string{string(testpki.NewCA(t).CertPEM)}
	console := node.boot(options)

	expect.Contains(t, "console", console, "CERTIFICATE_VERIFY_FAILED", "can't fetch the secret for "+secretPath, "won't join")
	expect.Equal(t, "tries", len(node.Calls("aws")), tries)
	expect.Equal(t, "the file exists", node.Exists(secretPath), false)
	expect.Equal(t, "joined", node.joined(), false)
}

func (f nodeFixture) testUnusableSecret(t *testing.T) {
	for name, ref := range map[string]object{
		"missing key": {"id": "test/json", "jsonKey": "absent"},
		"null":        {"id": "test/json", "jsonKey": "none"},
		"not JSON":    {"id": "test/text", "jsonKey": "password"},
	} {
		t.Run(name, func(t *testing.T) {
			node := newAmazonNode(t, "nodeadm")
			console := node.boot(f.oneFile(ref))

			expect.Contains(t, "console", console, "no JSON key "+ref["jsonKey"].(string))
			expect.Equal(t, "the file exists", node.Exists(secretPath), false)
			expect.Equal(t, "joined", node.joined(), false)
		})
	}
}

// A Machine's curl plays the metadata service, in eu-west-1.
func (f nodeFixture) testOwnRegion(t *testing.T) {
	f.aws.AWS("secretsmanager", "create-secret", "--name=test/text", "--secret-string", canary+" at home", "--region=eu-west-1")
	node := newAmazonNode(t, "eks")
	node.WriteFile("/etc/systemd/system/cloud-final.service.d/no-region.conf", "[Service]\nUnsetEnvironment=AWS_REGION AWS_DEFAULT_REGION\n", 0o644)
	node.boot(f.oneFile(object{"id": "test/text", "region": ""}))

	node.wantFile(secretPath, canary+" at home", 0o600)
}
