package consumers_test

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// judge gives the same settings, which are request fields in YAML, to us and to
// kubelet. It uses the ignition family, whose image adds no settings of its own.
func judge(t *testing.T, settings string) (ours harness.Result, kubelets harness.KubeletVerdict) {
	t.Helper()
	r := minimal(t).with(object{"kubernetesVersion": kubeletVersion, "bootstrapToken": bootstrapToken}).with(parseYAML(t, settings))
	asked := r.kubeletSettings(t)
	config := toJSON(t, request(parseYAML(t, harness.KubeletConfigHeader)).with(asked.KubeletConfig))
	kubelets = harness.KubeletCheck(t, asked.commandLine(), config)
	if kubelets.Outcome == harness.KubeletAccepted {
		kubelets = harness.KubeletCheckLive(t, asked.commandLine(), config)
	}
	return r.tryRender(t, "ignition"), kubelets
}

func withConfig(yaml string) string { return "kubeletConfig: {" + yaml + "}" }
func withFlags(yaml string) string  { return "kubeletFlags: [" + yaml + "]" }

// refusals pairs settings with words from kubelet's reason, in any letter case.
// They are of the kinds that the generated configs lack.
var refusals = []struct{ settings, reason string }{
	// Labels and taints.
	{"labels: {node-role.kubernetes.io/edge: ''}", "node-role.kubernetes.io/edge"},
	{"labels: {node-restriction.kubernetes.io/a: b}", "node-restriction.kubernetes.io/a"},
	{"labels: {kubernetes.io/role: edge}", "kubernetes.io/role"},
	{"labels: {sub.k8s.io/a: b}", "sub.k8s.io/a"},
	{"labels: {Example.com/a: b}", "invalid node labels"},
	{"labels: {a/b/c: d}", "invalid node labels"},
	{"labels: {a: b-}", "invalid node labels"},
	{"labels: {a: " + strings.Repeat("b", 64) + "}", "invalid node labels"},
	{"labels: {" + strings.Repeat("a", 64) + ": b}", "invalid node labels"},
	{"taints: [a=b]", "invalid taint"},
	{"taints: ['a=b:noschedule']", "invalid taint effect"},
	{"taints: ['-a:NoSchedule']", "invalid taint"},
	{"taints: ['a=b/c:NoSchedule']", "invalid taint"},
	{"taints: ['a=b:NoSchedule', 'a=c:NoSchedule']", "duplicated taints"},
	{withConfig("registerWithTaints: [{key: a, effect: NoExecute, timeAdded: '2026-01-01T00:00:00Z'}]"), "timeAdded"},

	// Flags.
	{withFlags("--max-podz=1"), "unknown flag"},
	{withFlags("--network-plugin=cni"), "unknown flag"},
	{withFlags("--container-runtime=remote"), "unknown flag"},
	{withFlags("word"), "unknown command"},
	{withFlags("--max-pods"), "max-pods"},
	{withFlags("--cpu-cfs-quota, 'false'"), "unknown command"},
	{withFlags("--eviction-hard=memory.available=1Mi"), "eviction-hard"},
	{withFlags("--kube-reserved=cpu"), "kube-reserved"},
	{withFlags("--enforce-node-allocatable=pods, --enforce-node-allocatable=pods"), "duplicated"},
	{withConfig("cpuManagerPolicy: static, reservedSystemCPUs: '0'") + "\n" +
		withFlags("'--cpu-manager-policy-options=full-pcpus-only=true,strict-cpu-reservation=true'"), "bad value"},
}

func TestKubeletRefusesWhatWeRefuse(t *testing.T) {
	t.Parallel()
	for _, refusal := range refusals {
		settings, reason := refusal.settings, refusal.reason
		t.Run(settings[:min(len(settings), 80)], func(t *testing.T) {
			t.Parallel()
			ours, kubelets := judge(t, settings)
			if ours.OK() {
				t.Errorf("we accept %s; kubelet: %.400s", settings, kubelets)
			}
			if kubelets.Outcome != harness.KubeletRefused || !strings.Contains(strings.ToLower(kubelets.Message), strings.ToLower(reason)) {
				t.Errorf("kubelet: %.600s\nwant it to refuse %s, naming %q; we say: %s", kubelets, settings, reason, ours.Stderr)
			}
		})
	}
}

// These lie just inside the limits that refusals cross.
func TestKubeletAcceptsWhatWeAccept(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"labels": `labels: {node.kubernetes.io/a: b, a.kubelet.kubernetes.io/b: c, kubernetes.io/os: linux, topology.kubernetes.io/zone: a,
			x-k8s.io/a: "", notkubernetes.io/a: b, kubernetes.io: a, ` + strings.Repeat("a", 63) + ": " + strings.Repeat("B", 63) + "}",
		"taints": "taints: ['a:NoSchedule', 'a=:NoExecute', 'node-role.kubernetes.io/edge=b:PreferNoSchedule']",
		"flags": withFlags(`--max-pods, '5', -v=2, --max_open_files=10000, --cpu-cfs-quota=F, --seccomp-default, --cloud-provider=external,
			--pod-infra-container-image=pause, --node-labels=a=, '--eviction-hard=memory.available<1%', --kube-reserved=, --cluster-dns=`),
		"label without =": withFlags("--node-labels=a"),
	}, func(t *testing.T, settings string) {
		ours, kubelets := judge(t, strings.ReplaceAll(settings, "\t", " "))
		if !ours.OK() || kubelets.Outcome != harness.KubeletAccepted {
			t.Errorf("kubelet: %.600s\nwe say: %s", kubelets, ours.Stderr)
		}
	})
}

// kubelet starts with these, but they can't be what was meant.
func TestWeRefuseNonsenseThatKubeletLetsBy(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"clusterDNS":   withConfig("clusterDNS: [dns.example]"),
		"cgroupDriver": withConfig("cgroupDriver: none"),
	}, func(t *testing.T, settings string) {
		ours, kubelets := judge(t, settings)
		expect.Equal(t, "we accept", ours.OK(), false)
		expect.Equal(t, "kubelet's verdict", kubelets.Outcome, harness.KubeletAccepted)
	})
}
