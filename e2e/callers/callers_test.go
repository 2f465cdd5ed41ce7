// Package callers_test runs the recipes of docs/callers.md with the programs that they are for.
package callers_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	ignition "github.com/coreos/ignition/v2/config"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

func TestMain(m *testing.M) { harness.Main(m) }

func run(t *testing.T, args ...string) string {
	t.Helper()
	return harness.Exec(t, harness.Command{Args: args}).Must(t)
}

func example(name string) string { return harness.RepoPath("examples/" + name) }

// rendered returns base64 of what the render command makes of a request.
func rendered(t *testing.T, family, request string) string {
	t.Helper()
	return run(t, harness.Binary(t), "render", family, "-f", request, "--format", "base64", "--profiles", example("profiles"))
}

func TestLaunchTemplateExample(t *testing.T) {
	program := filepath.Join(t.TempDir(), "launch-template")
	run(t, "go", "build", "-C", example("launch-template"), "-o", program, ".")
	moto := harness.StartMoto(t, nil)
	moto.AWS("ec2", "create-launch-template", "--launch-template-name", "nodes", "--launch-template-data", "InstanceType=m7i.large")
	server := harness.Start(t, []string{"--profiles", example("profiles"), "--clients", example("clients.yaml")}, nil)
	token := harness.TempFile(t, "token", "replace-with-openssl-rand-hex-32\n")

	for _, step := range []struct{ team, version string }{{"a", "2"}, {"a", "2"}, {"b", "3"}} {
		version := harness.Exec(t, harness.Command{
			Args: []string{program, "-server", server.URL, "-token-file", token, "-template", "nodes", "-team", step.team},
			Env:  []string{"AWS_ENDPOINT_URL=" + moto.URL},
		}).Must(t)
		expect.Equal(t, "version for team "+step.team, version, step.version+"\n")
	}
	stored := moto.AWS("ec2", "describe-launch-template-versions", "--launch-template-name", "nodes", "--versions", "3",
		"--query", "LaunchTemplateVersions[0].LaunchTemplateData.UserData", "--output", "text")
	expect.Equal(t, "stored userdata", stored, rendered(t, "nodeadm", harness.TempFile(t, "request", "{profiles: [demo], labels: {team: b}}"))+"\n")
}

func TestTerraformExample(t *testing.T) {
	server, dir := harness.Start(t, nil, nil), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example("terraform"))); err != nil {
		t.Fatal(err)
	}
	terraform := func(args ...string) harness.Result {
		return harness.Exec(t, harness.Command{
			Args: append([]string{harness.Tool(t, "terraform"), "-chdir=" + dir}, args...),
			Env:  []string{"CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color", "TF_VAR_server=" + server.URL},
		})
	}
	terraform("init", "-plugin-dir", harness.TerraformPluginDir(t)).Must(t)
	terraform("apply", "-auto-approve", "-var", "request="+example("nodeadm.yaml")).Must(t)
	expect.Equal(t, "user_data", terraform("output", "-raw", "user_data").Must(t), rendered(t, "nodeadm", example("nodeadm.yaml")))

	refused := terraform("apply", "-auto-approve", "-var", "request="+harness.TempFile(t, "bad.yaml", "clusterName: a"))
	if refused.OK() || !strings.Contains(refused.Stderr, "answered 422") || !strings.Contains(refused.Stderr, "caBundle") {
		t.Errorf("want the postcondition to fail with the server's reasons: %s", refused)
	}
}

func TestClusterAPISecret(t *testing.T) {
	cluster, server := harness.StartControlPlane(t), harness.Start(t, nil, nil)
	for family, format := range map[string]string{"nodeadm": "cloud-config", "windows": "cloud-config", "ignition": "ignition"} {
		request := example(family + ".yaml")
		cluster.Apply(run(t, "curl", "-sS", "--fail-with-body", "--data-binary", "@"+request,
			server.URL+"/v1/userdata/"+family+"?format=capi&namespace=default&name="+family))
		stored := cluster.Kubectl("get", "secrets", "-n", "default", "-l", "cluster.x-k8s.io/cluster-name=demo", "--field-selector", "metadata.name="+family,
			"-o", "jsonpath={.items[0].type} {.items[0].data.format} {.items[0].data.value}")
		expect.Equal(t, family, stored, "cluster.x-k8s.io/secret "+base64.StdEncoding.EncodeToString([]byte(format))+" "+rendered(t, family, request))
	}
}

// The node trusts only what the pointer holds, and fetches from a replica that didn't make it.
func TestPointersThroughAPrivateCA(t *testing.T) {
	ca := testpki.NewCA(t)
	serving, boot := ca.Server(t, "127.0.0.1"), harness.FreeAddress()
	shared := []string{
		"--pointer-keys", harness.TempFile(t, "keys", strings.Repeat("A", 43)+"="), "--public-url", "https://" + boot, "--profiles", example("profiles"),
	}
	issuer := harness.Start(t, shared, nil)
	replica := harness.Start(t, append(shared, "--boot-listen", boot, "--tls-cert", serving.CertFile, "--tls-key", serving.KeyFile, "--log-level", "debug"), nil)
	request := harness.TempFile(t, "request", "profiles: [demo]\ntrustedCAs: ["+base64.StdEncoding.EncodeToString(ca.CertPEM)+"]")
	pointer := func(family string) []byte {
		return []byte(run(t, "curl", "-sS", "--fail-with-body", "--data-binary", "@"+request,
			issuer.URL+"/v1/userdata/"+family+"?delivery=pointer&expiresAt="+time.Now().Add(time.Hour).UTC().Format(time.RFC3339)))
	}
	fetch := func(family, url, caFile string) {
		got := run(t, "curl", "-sS", "--fail-with-body", "--cacert", caFile, url)
		expect.Equal(t, family, base64.StdEncoding.EncodeToString([]byte(got)), rendered(t, family, request))
		if strings.Contains(issuer.Log()+replica.Log(), url[len(url)-20:]) {
			t.Error("the token is in a log")
		}
	}

	config, report, err := ignition.Parse(pointer("ignition"))
	if err != nil || len(report.Entries) > 0 {
		t.Fatalf("%v: %s", err, report)
	}
	trusted := harness.Remote{}.Fetch(t, config.Ignition.Security.TLS.CertificateAuthorities[0])
	fetch("ignition", *config.Ignition.Config.Replace.Source, harness.TempFile(t, "ca.pem", string(trusted)))

	includes := strings.Join(harness.ParseCloudInit(t, pointer("eks")).Includes, "\n")
	fetch("eks", regexp.MustCompile(`https://\S+`).FindString(includes), ca.CertFile)
}
