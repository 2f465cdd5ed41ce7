package harness

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

// BootstrapToken is the token in the requests that Render makes.
const BootstrapToken = "abcdef.0123456789abcdef"

// KubernetesVersion is that of the kubelet and kubeadm which "make tools" installs.
const KubernetesVersion = "1.34.3"

// Render returns a family's userdata for options in YAML or JSON. The cluster's
// fields that they leave out describe a cluster at which nothing listens.
func Render(t testing.TB, family, options string, flags ...string) []byte {
	t.Helper()
	return []byte(TryRender(t, family, options, flags...).Must(t))
}

// TryRender is Render for a request that may be refused. Warnings are in Stderr.
func TryRender(t testing.TB, family, options string, flags ...string) Result {
	t.Helper()
	request := map[string]any{
		"clusterName":     "test",
		"clusterEndpoint": "https://127.0.0.1:1",
		"caBundle":        string(testpki.NewCA(t).CertPEM),
		"clusterCIDR":     ServiceCIDR,
	}
	switch family {
	case "ignition":
		request["bootstrapToken"] = BootstrapToken
	case "kubeadm":
		request["bootstrapToken"], request["kubernetesVersion"] = BootstrapToken, KubernetesVersion
	}
	check(t, yaml.Unmarshal([]byte(options), &request))
	body, err := json.Marshal(request)
	check(t, err)
	return Exec(t, Command{Args: append([]string{Binary(t), "render", family}, flags...), Stdin: string(body)})
}
