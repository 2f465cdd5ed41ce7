package controller

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/e2e/internal/management"
)

func (p *provider) testJoinToken(t *testing.T) {
	n := newTenant(t, p.Cluster, "token")
	n.addMachine("worker", "{family: bottlerocket}")
	token := tokenIn(t, n.userData("worker"))
	first := n.config("worker").Status.JoinToken
	harness.Eventually(t, "the token to work", func() bool { return n.mayJoin(token) })

	// The workload cluster deletes a token that lapsed while the controller was down.
	n.Kubectl("delete", "secret", "bootstrap-token-"+first.ID, "--namespace=kube-system")
	harness.Eventually(t, "the token to be made again", func() bool { return slices.Contains(n.joinTokens(), token) })
	harness.Eventually(t, "the token to be renewed", func() bool {
		return n.config("worker").Status.JoinToken.ExpiresAt.After(first.ExpiresAt) && n.mayJoin(token)
	})

	// Cluster API finds the node by its provider id.
	n.patch("standinmachine", "worker", "spec: {providerID: 'test:///worker'}\nstatus: {initialization: {provisioned: true}}")
	n.Create("---\n{apiVersion: v1, kind: Node, metadata: {name: worker}, spec: {providerID: 'test:///worker'}}")
	harness.Eventually(t, "the token to be dropped", func() bool { return n.config("worker").Status.JoinToken.ID == "" })
	expect.Equal(t, "the token is still stored", n.hasSecret("worker-join-token"), false)
	harness.Eventually(t, "the token to lapse", func() bool { return !n.mayJoin(token) })
	if strings.Contains(p.controller.Log(), token) {
		t.Error("the token is in the log")
	}

	n.create(machineManifests("iam", "{joinToken: Never, request: {family: bottlerocket}}"))
	n.addMachine("own", "{family: bottlerocket, bootstrapToken: abcdef.0123456789abcdef}")
	expect.Equal(t, "a token with joinToken: Never", tokenSetting.MatchString(n.userData("iam")), false)
	expect.Equal(t, "the request's token", tokenIn(t, n.userData("own")), "abcdef.0123456789abcdef")
	expect.Equal(t, "tokens", n.joinTokens(), []string{token})
}

func (n tenant) waitForPause(name string) {
	n.t.Helper()
	n.kubectl("wait", "userdataconfig/"+name, "--for=condition=Paused", "--timeout=2m")
}

// move does what clusterctl move does to objects, in order: it creates each
// anew, with no status and with its owners' new UIDs.
func move(from, to tenant, objects ...string) {
	from.t.Helper()
	var newUIDs []string
	for _, name := range objects {
		text := strings.NewReplacer(newUIDs...).Replace(from.kubectl("get", name, "--output=json"))
		var object map[string]any
		expect.NoError(from.t, json.Unmarshal([]byte(text), &object))
		meta := object["metadata"].(map[string]any)
		oldUID := meta["uid"].(string)
		for _, field := range []string{"namespace", "uid", "resourceVersion"} {
			delete(meta, field)
		}
		moved, err := json.Marshal(object)
		expect.NoError(from.t, err)
		to.create(string(moved))
		newUIDs = append(newUIDs, oldUID, to.kubectl("get", name, "--output=jsonpath={.metadata.uid}"))
	}
}

func (p *provider) testPauseAndMove(t *testing.T) {
	from := newTenant(t, p.Cluster, "source")
	from.create(strings.Replace(machineManifests("worker", "{request: {family: bottlerocket}}"),
		"metadata: {name: worker}", "metadata: {name: worker, annotations: {cluster.x-k8s.io/paused: ''}}", 1))
	from.waitForPause("worker")
	expect.Equal(t, "has a Secret while paused", from.hasSecret("worker"), false)
	from.kubectl("annotate", "userdataconfig", "worker", "cluster.x-k8s.io/paused-")
	userData := from.userData("worker")

	from.patch("cluster", "demo", "spec: {paused: true}")
	from.waitForPause("worker")
	to := emptyTenant(t, p.Cluster, "target")
	move(from, to, "cluster/demo", "standincontrolplane/demo", "secret/demo-ca", "secret/demo-kubeconfig",
		"machine/worker", "standinmachine/worker", "userdataconfig/worker", "secret/worker", "secret/worker-join-token")
	to.waitForPause("worker")
	moved := to.secret("worker")
	to.patch("cluster", "demo", "spec: {paused: false}")
	expect.Equal(t, "userdata", to.userData("worker"), userData)
	expect.Equal(t, "the Secret", to.secret("worker"), moved)
	status := to.config("worker").Status
	expect.Equal(t, "status", fmt.Sprint(status.DataSecretName, status.Initialization.DataSecretCreated), fmt.Sprint("worker", true))
	expect.Equal(t, "tokens that the target keeps valid", to.joinTokens(), []string{tokenIn(t, userData)})

	// A restore from a backup drops the owners.
	to.patch("secret", "worker", "metadata: {ownerReferences: null}")
	harness.Eventually(t, "the Secret to be adopted", func() bool { return len(to.secret("worker").Metadata.OwnerReferences) == 1 })

	for _, crd := range []string{"userdataconfigs", "userdataconfigtemplates"} {
		labels := management.Get[struct{ Metadata metadata }](p.Cluster, "crd", crd+".bootstrap.cluster.x-k8s.io").Metadata.Labels
		if _, ok := labels["clusterctl.cluster.x-k8s.io"]; !ok {
			t.Errorf("clusterctl move wouldn't find %s", crd)
		}
	}
}

const poolManifests = `---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: StandInMachinePool, metadata: {name: pool}, spec: {}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: pool, labels: {cluster.x-k8s.io/cluster-name: demo}}
spec:
  clusterName: demo
  replicas: 1
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: UserdataConfig, name: pool}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: StandInMachinePool, name: pool}
`

func (p *provider) testPoolAndOutage(t *testing.T) {
	n := newTenant(t, p.Cluster, "pool")
	n.create(configManifest("pool", "{request: {family: bottlerocket, profiles: [pool]}}") + poolManifests)
	n.kubectl("wait", "machinepool/pool", "--for=jsonpath={.spec.template.spec.bootstrap.dataSecretName}=pool", "--timeout=2m")
	firstToken := tokenIn(t, n.userData("pool"))

	p.server.Kill()
	n.waitFor("pool", "ServiceUnavailable")
	during, expiry := n.secret("pool"), n.config("pool").Status.JoinToken.ExpiresAt
	n.addMachine("delayed", "{family: nodeadm}")
	n.waitFor("delayed", "ServiceUnavailable")
	harness.Eventually(t, "the pool's token to be renewed in the outage", func() bool {
		return n.config("pool").Status.JoinToken.ExpiresAt.After(expiry) && n.mayJoin(tokenIn(t, string(during.Data["value"])))
	})
	expect.Equal(t, "the pool's Secret in the outage", n.secret("pool"), during)
	expect.Equal(t, "the pool may launch", n.config("pool").Status.Initialization.DataSecretCreated, true)

	p.Upgrade(p.values, "profiles: {pool: {options: {labels: {edition: second}}}}")
	p.server = p.StartServer()
	n.userData("delayed")
	harness.Eventually(t, "the pool to get the changed profile and a new token that works", func() bool {
		userData := n.userData("pool")
		token := tokenIn(t, userData)
		return strings.Contains(userData, "second") && token != firstToken && n.mayJoin(token)
	})
	harness.Eventually(t, "the pool's first token to lapse", func() bool { return !n.mayJoin(firstToken) })
}
