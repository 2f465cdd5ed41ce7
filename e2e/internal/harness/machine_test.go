package harness

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

// bootUnit is a config whose one unit runs commands at every boot.
func bootUnit(commands string) []byte {
	return ignition(`"systemd": {"units": [{"name": "test.service", "enabled": true, "contents":
		"[Service]\nType=oneshot\nExecStart=bash -c '` + commands + `'\n[Install]\nWantedBy=multi-user.target"}]}`)
}

func TestMachineOfEachFamilyStartsKubelet(t *testing.T) {
	t.Parallel()
	for family, want := range map[string][]string{
		"eks":      {"pre", "bootstrap.sh", "kubelet"},
		"nodeadm":  {"nodeadm-config", "pre", "nodeadm-run", "kubelet"},
		"ignition": {"pre", "kubelet"},
	} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			m := NewMachine(t, ImageFor(family))
			m.Boot(Render(t, family, "preBootstrap: [mark pre]"))

			expect.Equal(t, "steps", m.Steps("bootstrap.sh", "nodeadm-config", "nodeadm-run", "kubelet"), want)
			expect.Equal(t, "failed units", m.FailedUnits(), nil)
			expect.Equal(t, "kubelet", m.State("kubelet"), "active")
			expect.Equal(t, "the metadata service is off", m.OnlyCall("mark").Env["AWS_EC2_METADATA_DISABLED"], "true")
			expect.Equal(t, "systemd broke a cycle", strings.Contains(m.Log(), "ordering cycle"), false)
		})
	}
}

func TestMachineComesBackAfterAReboot(t *testing.T) {
	t.Parallel()
	m := NewMachine(t, Flatcar)
	m.Boot(bootUnit("xargs mark </proc/sys/kernel/random/boot_id; mkdir /run/once || exit; if mkdir /rebooted; then reboot; sleep 100; fi"))
	expect.Equal(t, "boots", m.Boots(), 2)
	// A command that is still running must not hold the shutdown up.
	m.Bash("trap '' TERM; systemctl reboot; sleep 2")
	m.WaitFor("the third boot", func() bool { return m.Boots() == 3 })
	m.Wait()
	m.Reboot()

	expect.Equal(t, "different boot ids", len(slices.Compact(m.Steps())), 4)
	expect.Equal(t, "failed units", m.FailedUnits(), nil)
}

func TestMachineFailsInARebootLoop(t *testing.T) {
	t.Parallel()
	wantFailure(t, "reboot loop", func(t testing.TB) { NewMachine(t, Flatcar).Boot(bootUnit("reboot; sleep 100")) })
}

func TestMachineDownloadsWhatIsServed(t *testing.T) {
	t.Parallel()
	download := func(name string) []byte {
		return ignition(`"storage": {"files": [{"path": "/a", "contents": {"source": "https://files.test/` + name + `"}}]}`)
	}
	for name, found := range map[string]bool{"served": true, "other": false} {
		m := NewMachine(t, FedoraCoreOS)
		m.Serve(Remote{"https://files.test/served": "content"})
		expect.Equal(t, name+": Ignition succeeded", m.Provision(download(name)).OK(), found)
		expect.Equal(t, name+": the file exists", m.Exists("/a"), found)
	}
}

func TestMachineSharesNoDeviceNodeWithTheHost(t *testing.T) {
	t.Parallel()
	m := NewMachine(t, Flatcar)
	for _, path := range m.Glob("/dev/*") {
		hosts, err := os.Lstat(path)
		expect.Equal(t, path+" is the host's", err == nil && os.SameFile(hosts, query(m.Root, os.Lstat, path)), false)
	}
	// A service that writes to the console takes it over.
	m.Boot(bootUnit("systemd-run --property=StandardOutput=journal+console true"))
	expect.Equal(t, "permissions of /dev/null", m.Mode("/dev/null").Perm(), 0o666)
}
