package hostsetup

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const (
	adminKubeconfig = "/etc/kubernetes/admin.conf"
	cniURL          = "https://files.test/cni.yaml"

	namespaceManifest = "{apiVersion: v1, kind: Namespace, metadata: {name: network}}"
	settingsManifest  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: network}, data: {mtu: '9001'}}"
	// Like a CNI's, this has a CRD and an object of its kind.
	cniManifest = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.cni.test}
spec:
  group: cni.test
  scope: Cluster
  names: {kind: Pool, plural: pools}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: cni.test/v1, kind: Pool, metadata: {name: default}}
`
	podManifest = "apiVersion: v1\nkind: Pod\nmetadata: {name: etcd}\nspec: {containers: [{name: etcd, image: etcd}]}\n"
)

// installKubectl puts the real program where Flatcar keeps it, and records its calls.
func (n *linuxNode) installKubectl() {
	n.t.Helper()
	n.StandInWith("/opt/bin/kubectl", `exec `+harness.Tool(n.t, "kubectl")+` "$@"`)
}

// event holds what users select and read of an Event.
type event struct {
	Type, Reason   string
	Count          int
	InvolvedObject struct{ Kind, Name string }
}

func bootstrapComplete(node string) event {
	e := event{Type: "Normal", Reason: "BootstrapComplete", Count: 1}
	e.InvolvedObject.Kind, e.InvolvedObject.Name = "Node", node
	return e
}

func reportedEvents(t *testing.T, cluster *harness.ControlPlane, node string) []event {
	t.Helper()
	var list struct{ Items []event }
	expect.NoError(t, json.Unmarshal([]byte(cluster.Kubectl("get", "events", "--namespace=kube-system", "--output=json",
		"--field-selector=source=userdata-server,involvedObject.name="+node)), &list))
	return list.Items
}

func TestManifestsAreAppliedOnceTheAPIServerAnswers(t *testing.T) {
	t.Parallel()
	cluster, node := harness.NewControlPlane(t), newLinuxNode(t, flatcarContainerd)
	node.installKubectl()
	node.Serve(harness.Remote{cniURL: cniManifest})
	node.Start(node.render(t, object{"ignition": object{
		"reportProgress": true,
		"manifests": object{"kubeconfig": adminKubeconfig, "items": object{
			"10-needs-a-later-one": settingsManifest,
			"20-cni":               object{"url": cniURL, "sha256": strings.TrimPrefix(harness.Digest(cniManifest), "sha256:")},
			"30-namespace":         namespaceManifest,
		}},
	}}, ""))

	// The kubeconfig comes late too, as when kubeadm writes it.
	waitForMoreTries := func() {
		before := len(node.Calls("kubectl"))
		harness.Eventually(t, "another try", func() bool { return len(node.Calls("kubectl")) >= before+2 })
	}
	waitForMoreTries()
	node.WriteFile(adminKubeconfig, cluster.AdminKubeconfig, 0o600)
	waitForMoreTries()
	cluster.Start()
	cluster.Apply("{apiVersion: v1, kind: Node, metadata: {name: " + node.Hostname + "}}") // as a real kubelet would
	node.Wait()

	expect.Equal(t, "manifests", node.outcome(manifestsUnit), "started")
	expect.Equal(t, "progress", node.outcome(progressUnit), "started")
	expect.Equal(t, "ConfigMap", cluster.Kubectl("get", "configmap", "settings", "--namespace=network", "--output=jsonpath={.data.mtu}"), "9001")
	expect.Equal(t, "custom objects", cluster.Kubectl("get", "pools", "--output=name"), "pool.cni.test/default\n")
	expect.Equal(t, "Events", reportedEvents(t, cluster, node.Hostname), []event{bootstrapComplete(node.Hostname)})
	calls := node.CallLines("kubectl")
	expect.Contains(t, "kubectl's last call, which should post the Event", calls[len(calls)-1], " create ")
	expect.Equal(t, "applies of the manifest that never failed", strings.Count(strings.Join(calls, "\n"), "30-namespace"), 1)
	expect.Equal(t, "kubectl's cache is in /", node.Exists("/.kube"), false)

	// What an administrator has since removed must not come back.
	cluster.Kubectl("delete", "configmap", "settings", "--namespace=network")
	node.Reboot()
	expect.Equal(t, "manifests at the second boot", node.outcome(manifestsUnit), "skipped")
	expect.Equal(t, "progress at the second boot", node.outcome(progressUnit), "skipped")
	expect.Equal(t, "kubectl's calls after the second boot", node.CallLines("kubectl"), calls)
	expect.Equal(t, "the ConfigMap is back", cluster.TryKubectl("", "get", "configmap", "settings", "--namespace=network").OK(), false)

	// As when the power failed between the Event and its marker.
	node.Remove("/var/lib/userdata-server/report-progress.done")
	node.Reboot()
	expect.Equal(t, "progress without its marker", node.outcome(progressUnit), "started")
	expect.Equal(t, "Events after a second report", reportedEvents(t, cluster, node.Hostname), []event{bootstrapComplete(node.Hostname)})
}

func TestManifestURLCarriesItsChecksum(t *testing.T) {
	t.Parallel()
	checksum := strings.TrimPrefix(harness.Digest(cniManifest), "sha256:")
	config := harness.ParseIgnition(t, fedoraCRIO.render(t, object{"ignition": object{
		"manifests": object{"kubeconfig": adminKubeconfig, "items": object{"cni": object{"url": cniURL, "sha256": checksum}}},
	}}, ""), nil)

	var hashes []*string
	for _, file := range config.Storage.Files {
		if source := file.Contents.Source; source != nil && *source == cniURL {
			hashes = append(hashes, file.Contents.Verification.Hash)
		}
	}
	expect.Equal(t, "hashes that Ignition checks", hashes, []*string{new("sha256-" + checksum)})
}

func TestUnitsAndStaticPodsLand(t *testing.T) {
	const unit = "[Service]\nExecStart=/usr/bin/mark %N\n[Install]\nWantedBy=multi-user.target\n"
	onEach(t, ignitionImages, func(t *testing.T, node *linuxNode) {
		node.boot(object{"ignition": object{
			"staticPods": object{"etcd": podManifest},
			"units":      []object{{"name": "on.service", "contents": unit, "enabled": true}, {"name": "off.service", "contents": unit}},
		}}, "")

		expect.Equal(t, "units that ran", node.Steps(), []string{"on"})
		wantFile(t, node.Root, file{"/etc/systemd/system/off.service", unit, 0o644})
		wantFile(t, node.Root, file{"/etc/kubernetes/manifests/etcd.yaml", podManifest, 0o600})
		expect.Contains(t, "kubelet's config", node.ReadFile("/etc/kubernetes/kubelet.yaml"), "staticPodPath: /etc/kubernetes/manifests\n")
	})
}
