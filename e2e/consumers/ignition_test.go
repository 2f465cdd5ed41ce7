package consumers_test

import (
	"encoding/json"
	"testing"

	"github.com/coreos/ignition/v2/config"
	ignitionerrors "github.com/coreos/ignition/v2/config/shared/errors"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// oldestButane is the version of each variant that fits every spec.
var oldestButane = map[string]string{"flatcar": "1.0.0", "fcos": "1.4.0"}

func TestIgnitionHasNoFindings(t *testing.T) {
	t.Parallel()
	each(t, ignitionSpread(t), func(t *testing.T, r request) {
		wantValidIgnition(t, r, "3.4.0")
	})
}

func TestIgnitionHasNoFindingsInAnySpec(t *testing.T) {
	t.Parallel()
	all := ignitionSpread(t)
	for _, name := range []string{"minimal", "every option", "every option with IAM"} {
		for variant, version := range oldestButane {
			for _, spec := range []string{"3.3.0", "3.4.0", "3.5.0", "3.6.0"} {
				t.Run(name+" "+variant+" "+spec, func(t *testing.T) {
					t.Parallel()
					block := request{"variant": variant, "specVersion": spec}
					if given, ok := all[name]["ignition"].(object); ok {
						block = request(given).with(block)
					}
					r := all[name].with(object{"ignition": block})
					if name != "minimal" {
						r["customUserData"] = "variant: " + variant + "\nversion: " + version +
							"\nstorage: {files: [{path: /etc/motd, contents: {inline: grüße}}]}\n"
					}
					wantValidIgnition(t, r, spec)
				})
			}
		}
	}
}

// wantValidIgnition checks that a config has no findings and means the same when compressed.
func wantValidIgnition(t *testing.T, r request, spec string) {
	t.Helper()
	plain, compressed := r.render(t, "ignition"), r.render(t, "ignition", "--compress=always")
	expect.Equal(t, "compressed config", harness.ParseIgnition(t, compressed, nil), harness.ParseIgnition(t, plain, nil))
	for _, userdata := range [][]byte{plain, compressed} {
		var header struct{ Ignition struct{ Version string } }
		expect.NoError(t, json.Unmarshal(userdata, &header))
		expect.Equal(t, "spec", header.Ignition.Version, spec)
	}
}

// Most proxies take HTTPS traffic at an http:// address. Ignition warns, and uses it.
func TestIgnitionWarnsOnlyOfAPlaintextProxy(t *testing.T) {
	t.Parallel()
	_, report, err := config.Parse(load(t, "examples/restricted-network.yaml").render(t, "ignition"))
	expect.NoError(t, err)
	var findings []string
	for _, entry := range report.Entries {
		findings = append(findings, entry.Kind.String()+": "+entry.Message)
	}
	expect.Equal(t, "findings", findings, []string{"warning: " + ignitionerrors.ErrInsecureProxy.Error()})
}

// newIgnitionNode returns a Machine of the request's variant that can download what the examples fetch.
func newIgnitionNode(t *testing.T, r request) *harness.Machine {
	t.Helper()
	image := harness.Flatcar
	if block, _ := r["ignition"].(object); block["variant"] == "fcos" {
		image = harness.FedoraCoreOS
	}
	node := harness.NewMachine(t, image)
	node.Serve(downloads)
	// The usual stand-in would write a kubeconfig, which keeps a real kubelet from asking for one.
	node.StandInWith("kubelet", harness.KeepRunning)
	return node
}

// startIgnition doesn't wait for the end of the boot, which may need a cluster.
func startIgnition(t *testing.T, r request) *harness.Machine {
	t.Helper()
	node := newIgnitionNode(t, r)
	node.Start(r.render(t, "ignition"))
	return node
}
