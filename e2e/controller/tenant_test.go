package controller

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/e2e/internal/management"
	"github.com/userdataserver/userdata-server/e2e/internal/pods"
)

const endpoint = "api.demo.example.com:6443"

// tenant is a namespace of the management cluster.
type tenant struct {
	*management.Cluster
	t         *testing.T
	namespace string
}

type condition struct{ Type, Status, Reason, Message string }

type config struct {
	Metadata metadata
	Status   struct {
		Conditions     []condition
		DataSecretName string
		Initialization struct{ DataSecretCreated bool }
		JoinToken      struct {
			ID        string
			ExpiresAt time.Time
		}
	}
}

func conditionOf(conditions []condition, conditionType string) condition {
	for _, c := range conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return condition{}
}

type secret struct {
	Metadata metadata
	Type     string
	Data     map[string][]byte
}

// emptyTenant makes a namespace. Its Cluster is paused after the test, so the controllers stop working on it.
func emptyTenant(t *testing.T, c *management.Cluster, namespace string) tenant {
	t.Helper()
	c.Kubectl("create", "namespace", namespace)
	n := tenant{c, t, namespace}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(n.kubectl("get", "userdataconfigs", "--output=jsonpath={.items[*].status}"))
		}
		c.TryKubectl("", "patch", "cluster", "demo", "--namespace", namespace, "--type=merge", "--patch=spec: {paused: true}")
	})
	return n
}

// newTenant makes a namespace with the Cluster demo.
func newTenant(t *testing.T, c *management.Cluster, namespace string) tenant {
	t.Helper()
	n := emptyTenant(t, c, namespace)
	c.Create(c.ClusterManifests(namespace, endpoint))
	return n
}

func (n tenant) kubectl(args ...string) string {
	n.t.Helper()
	return n.TryKubectl("", append(args, "--namespace", n.namespace)...).Must(n.t)
}

func (n tenant) create(manifests string) {
	n.t.Helper()
	n.TryKubectl(manifests, "create", "--filename=-", "--namespace", n.namespace).Must(n.t)
}

func (n tenant) patch(kind, name, patch string) {
	n.t.Helper()
	n.kubectl("patch", kind, name, "--type=merge", "--patch", patch)
}

func configManifest(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1, kind: UserdataConfig, metadata: {name: %s}, spec: %s}\n", name, spec)
}

// machineManifests describes a Machine and its config, which Cluster API then gives an owner.
func machineManifests(name, spec string) string {
	return configManifest(name, spec) + fmt.Sprintf(`---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: StandInMachine, metadata: {name: %[1]s}, spec: {}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: %[1]s, labels: {cluster.x-k8s.io/cluster-name: demo}}
spec:
  clusterName: demo
  version: v1.32.3
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: UserdataConfig, name: %[1]s}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: StandInMachine, name: %[1]s}
`, name)
}

func (n tenant) addMachine(name, request string) {
	n.t.Helper()
	n.create(machineManifests(name, "{request: "+request+"}"))
}

func (n tenant) config(name string) config {
	n.t.Helper()
	return management.Get[config](n.Cluster, "userdataconfig", name, "--namespace", n.namespace)
}

// waitFor returns the message of the config's Ready condition once it has a reason.
func (n tenant) waitFor(name, reason string) string {
	n.t.Helper()
	var ready condition
	harness.Eventually(n.t, "the config "+name+" to be "+reason, func() bool {
		ready = conditionOf(n.config(name).Status.Conditions, "Ready")
		// Only a missing profile can appear later, so any other refusal is final.
		if reason == "Ready" && ready.Reason == "Refused" && !strings.Contains(ready.Message, "profile") {
			n.t.Fatalf("%s was refused: %s", name, ready.Message)
		}
		return ready.Reason == reason
	})
	return ready.Message
}

// userData waits for it.
func (n tenant) userData(name string) string {
	n.t.Helper()
	n.waitFor(name, "Ready")
	return pods.Secret(n.t, n.ControlPlane, n.namespace, name)["value"]
}

func (n tenant) secret(name string) secret {
	n.t.Helper()
	return management.Get[secret](n.Cluster, "secret", name, "--namespace", n.namespace)
}

func (n tenant) hasSecret(name string) bool {
	return n.kubectl("get", "secret", name, "--ignore-not-found", "--output=name") != ""
}

func (n tenant) dataSecrets() []secret {
	n.t.Helper()
	return management.Get[list[secret]](n.Cluster, "secrets", "--namespace", n.namespace, "--field-selector=type=cluster.x-k8s.io/secret").Items
}

// joinTokens returns the tokens that were made in the workload cluster for the namespace's configs.
func (n tenant) joinTokens() []string {
	n.t.Helper()
	var tokens []string
	for _, token := range management.Get[list[secret]](n.Cluster, "secrets", "--namespace=kube-system").Items {
		if strings.Contains(string(token.Data["description"]), " "+n.namespace+"/") {
			tokens = append(tokens, string(token.Data["token-id"])+"."+string(token.Data["token-secret"]))
		}
	}
	return tokens
}

// mayJoin reports whether the workload cluster's API server takes a token as that of a new node.
func (n tenant) mayJoin(token string) bool {
	n.t.Helper()
	kubeconfig := harness.TempFile(n.t, "kubeconfig", n.TokenKubeconfig(token))
	return strings.Contains(n.TryKubectl("", "auth", "whoami", "--kubeconfig", kubeconfig).Stdout, "system:bootstrappers:kubeadm:default-node-token")
}

var tokenSetting = regexp.MustCompile(`bootstrap-token = ['"]([a-z0-9]{6}\.[a-z0-9]{16})['"]`)

// tokenIn returns the token in Bottlerocket's userdata.
func tokenIn(t *testing.T, userData string) string {
	t.Helper()
	match := tokenSetting.FindStringSubmatch(userData)
	if match == nil {
		t.Fatalf("no token in:\n%s", userData)
	}
	return match[1]
}
