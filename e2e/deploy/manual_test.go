package deploy

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

func manual(t *testing.T) string {
	t.Helper()
	return readFile(t, harness.RepoPath("docs/deploying.md"))
}

// manualBlock returns the code block that starts with prefix.
func manualBlock(t *testing.T, prefix string) string {
	t.Helper()
	for _, block := range matches("(?s)```\\w+\n(.*?)```", manual(t)) {
		if strings.HasPrefix(block, prefix) {
			return block
		}
	}
	t.Fatalf("no code block of the manual starts with %q", prefix)
	return ""
}

// matches returns what the pattern's one group captures, sorted and without repeats.
func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// sampleRequest is a whole request, with more lines of YAML.
func sampleRequest(t *testing.T, more string) string {
	t.Helper()
	return readFile(t, chartPath()+"/files/sample-request.yaml") + more
}

func TestManualFromInstallToOwnCaller(t *testing.T) {
	r := newRelease(t)
	r.shell(manualBlock(t, "helm install"), "")
	server := r.startServer()
	expect.Contains(t, "output of the notes", server.runNotes(), "kind: NodeConfig")
	expect.Contains(t, "output of helm test", server.runHelmTest().Must(t), "kind: NodeConfig")

	ca := r.secret(releaseName + "-tls")["ca.crt"]
	autoscaler := server.caller(releaseName, ca, r.ServiceAccountToken("kube-system", "autoscaler", "userdata-server"))
	request := sampleRequest(t, "profiles: [prod]")
	autoscaler.render(http.StatusUnauthorized, "nodeadm", request)
	server.caller(releaseName, ca, "").render(http.StatusUnauthorized, "nodeadm", sampleRequest(t, ""))
	server.process.Kill()

	for _, values := range []string{"clients:", "pointers:", "monitoring:"} {
		r.shell(manualBlock(t, "helm upgrade"), manualBlock(t, values))
	}
	server = r.startServer()
	expect.Equal(t, "image", server.Container.Image, ownImage+":v0.1.0")
	expect.Contains(t, "userdata", autoscaler.render(http.StatusOK, "nodeadm", request), "environment=prod")
	expect.Equal(t, "type of the boot Service", get[object[serviceSpec]](r, "service", releaseName+"-boot").Spec.Type, "LoadBalancer")
	expect.Equal(t, "role", get[object[any]](r, "serviceaccount", server.Spec.ServiceAccountName).Metadata.Annotations["eks.amazonaws.com/role-arn"],
		"arn:aws:iam::111122223333:role/userdata-server")
}

func TestManualListsEveryFlag(t *testing.T) {
	help := try(t, harness.Binary(t), "serve", "--help").Must(t)
	_, section, _ := strings.Cut(manual(t), "## Flags of `serve`")
	firstColumn := strings.Join(matches(`(?m)^\|([^|]+)\|`, section), "")
	expect.Equal(t, "flags", matches(`(--[a-z][a-z-]+)`, firstColumn), matches(`(?m)^ {6}(--[a-z-]+)`, help))
}

func TestManualListsEveryAlert(t *testing.T) {
	alerts := readFile(t, chartPath()+"/files/alerts.yaml") + readFile(t, chartPath()+"/files/controller-alerts.yaml")
	expect.Equal(t, "alerts", matches(alertName, manual(t)), matches(alertName, alerts))
}
