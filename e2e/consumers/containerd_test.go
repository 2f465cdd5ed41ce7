package consumers_test

import (
	"slices"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

func TestContainerdReadsItsConfig(t *testing.T) {
	t.Parallel()
	for driver, want := range map[string]string{"systemd": "SystemdCgroup = true", "cgroupfs": "SystemdCgroup = false"} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			node := startIgnition(t, minimal(t).with(object{"kubeletConfig": object{"cgroupDriver": driver}}))
			node.Wait()
			unitArgs := node.OnlyCall("containerd").Args

			dump := node.Run(slices.Concat([]string{harness.Tool(t, "containerd")}, unitArgs, []string{"config", "dump"})...)
			expect.Equal(t, "complaints", dump.Stderr, "")
			for _, setting := range []string{want, `config_path = "/etc/containerd/certs.d"`, `runtime_type = "io.containerd.runc.v2"`} {
				expect.Contains(t, "the config in effect", dump.Must(t), setting)
			}
		})
	}
}
