package consumers_test

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// verifyTogether also starts the units in one transaction, which shows an ordering cycle.
func verifyTogether(root *harness.Root, units ...string) {
	root.WriteFile("/etc/systemd/system/all.target", "[Unit]\nWants="+strings.Join(units, " ")+"\n", 0o644)
	root.VerifyUnits(append(units, "all.target")...)
}

func TestSystemdVerifiesIgnitionUnits(t *testing.T) {
	t.Parallel()
	each(t, ignitionSpread(t), func(t *testing.T, r request) {
		node, userdata := newIgnitionNode(t, r), r.render(t, "ignition")
		node.Provision(userdata).Must(t)
		units := []string{"kubelet.service"}
		for _, unit := range harness.ParseIgnition(t, userdata, downloads).Systemd.Units {
			if unit.Mask == nil && unit.Name != units[0] {
				units = append(units, unit.Name)
			}
		}
		verifyTogether(node.Root, units...)
	})
}

func TestSystemdVerifiesNodeadmUnits(t *testing.T) {
	t.Parallel()
	const run, post = "nodeadm-run.service", "userdata-post-bootstrap.service"
	imageUnits := []string{run, "kubelet.service", "containerd.service", "cloud-final.service"}
	node := newAmazonLinux(t, "nodeadm")
	bootQuietly(t, node, everyHostOption(t, "nodeadm").render(t, "nodeadm"))

	if node.Property(run, "ExecStartPre") == "" {
		t.Errorf("%s has no drop-in to hold it back", run)
	}
	verifyTogether(node.Root, append(imageUnits, post)...)
}
