package hostsetup

import (
	"fmt"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const roleFormat = `apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s, namespace: %[2]s}
rules: [{apiGroups: [%[3]q], resources: [events], verbs: [%[4]s]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s, namespace: %[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: default}]
`

func TestPermissionToReportProgress(t *testing.T) {
	t.Parallel()
	cluster := harness.StartControlPlane(t)

	for _, role := range []struct {
		name, namespace, group, verbs string
		suffices                      bool
	}{
		{"create-events-in-kube-system", "kube-system", "", "create", true},
		{"other-namespace", "default", "", "create", false},
		{"other-group", "kube-system", "events.k8s.io", "create", false},
		{"other-verbs", "kube-system", "", "get, list, patch, update", false},
	} {
		t.Run(role.name, func(t *testing.T) {
			cluster.Apply(fmt.Sprintf(roleFormat, role.name, role.namespace, role.group, role.verbs))
			node := newLinuxNode(t, flatcarContainerd)
			node.installKubectl()
			// The script would try for ever, so it is ended at its second wait of two seconds.
			node.StandInWith("sleep", `[[ $1 == 2 ]] || exit 0; if [[ -e /run/slept ]]; then kill $PPID; fi; touch /run/slept`)
			node.WriteFile(adminKubeconfig, cluster.TokenKubeconfig(cluster.ServiceAccountToken("default", role.name)), 0o600)
			node.boot(object{"ignition": object{
				"reportProgress": true, "manifests": object{"kubeconfig": adminKubeconfig},
			}}, "")

			var want []event
			if role.suffices {
				want = []event{bootstrapComplete(node.Hostname)}
				expect.Equal(t, "state", node.outcome(progressUnit), "started")
			} else {
				expect.Contains(t, "log", node.Log(), "Forbidden")
				expect.Equal(t, "a look for the Node, and the tries", len(node.Calls("kubectl")), 3)
			}
			expect.Equal(t, "Events", reportedEvents(t, cluster, node.Hostname), want)
		})
	}

	// With no kubeconfig named, the script waits for the one that kubelet writes.
	t.Run("credentials of a real kubelet", func(t *testing.T) {
		cluster.AllowBootstrap(harness.BootstrapToken)
		node := newLinuxNode(t, flatcarContainerd)
		node.installKubectl()
		node.WriteFile("/run/systemd/resolve/resolv.conf", "", 0o644)
		node.StandInWith("kubelet", harness.KeepRunning)
		node.Start(node.render(t, object{
			"clusterEndpoint": cluster.URL,
			"caBundle":        string(cluster.CA.CertPEM),
			"ignition":        object{"reportProgress": true},
		}, ""))

		node.StartKubelet(node.KubeletCommand())
		node.Wait()
		expect.Equal(t, "state", node.outcome(progressUnit), "started")
		expect.Equal(t, "Events", reportedEvents(t, cluster, node.Hostname), []event{bootstrapComplete(node.Hostname)})
		identity := node.Run("/opt/bin/kubectl", "--kubeconfig=/etc/kubernetes/kubelet.conf", "auth", "whoami").Must(t)
		expect.Contains(t, "identity", identity, "system:node:"+node.Hostname)
	})
}
