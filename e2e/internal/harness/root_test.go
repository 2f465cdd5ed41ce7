package harness

import (
	"os"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func TestRootKeepsChangesToItself(t *testing.T) {
	t.Parallel()
	root, other := NewRoot(t), NewRoot(t)
	for _, dir := range []string{"/etc", "/opt", "/run", "/usr/bin", "/usr/local", "/var/cache", "/var/lib"} {
		path := dir + "/harness-self-test"
		root.Bash("umask 077; echo -n one >" + path).Must(t)
		root.Bash("echo -n two >>" + path).Must(t)

		expect.Equal(t, path, root.ReadFile(path), "onetwo")
		expect.Equal(t, "mode", root.Mode(path), 0o600)
		if _, err := os.Lstat(path); err == nil || other.Exists(path) {
			t.Errorf("%s is visible outside its Root", path)
		}
	}
}

func TestRootResolvesLinksInside(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	root := NewRoot(t)
	root.Mkdir(outside)
	root.Run("ln", "-s", outside, "/etc/link").Must(t)
	root.WriteFile("/etc/link/file", "inside", 0o644)

	expect.Equal(t, "content", root.ReadFile(outside+"/file"), "inside")
	if _, err := os.Stat(outside + "/file"); err == nil {
		t.Error("the link led out of the Root")
	}
}

func TestRootHidesTheMachine(t *testing.T) {
	t.Parallel()
	root := NewRoot(t)
	writable := root.Run("find", "/proc/sys/vm/swappiness", "/proc/sys/net/ipv4/ip_forward", "/sys/fs/cgroup", "-maxdepth", "2", "!", "-type", "l", "-writable")
	expect.Equal(t, "writable kernel files", writable.Must(t), "")
	expect.Equal(t, "disks", root.Run("find", "/dev", "-type", "b").Must(t), "")
	expect.Equal(t, "first process", root.Run("cat", "/proc/1/comm").Must(t), "sleep\n")
	expect.Equal(t, "host name", root.Run("uname", "-n").Must(t), root.Hostname+"\n")
}

func TestStandInsRecordCallsInOrder(t *testing.T) {
	t.Parallel()
	root := NewRoot(t)
	root.StandIn("/etc/eks/bootstrap.sh")
	root.StandInWith("systemctl", "exit 3")

	result := root.Exec(Command{
		Args: []string{"bash", "-c", `/etc/eks/bootstrap.sh "" --flag "$VALUE"; systemctl`},
		Env:  []string{"VALUE=" + awkward},
	})

	expect.Equal(t, "exit code", result.ExitCode, 3)
	expect.Equal(t, "calls", root.CallLines(), []string{"bootstrap.sh  --flag " + awkward, "systemctl"})
	call := root.OnlyCall("bootstrap.sh")
	expect.Equal(t, "arguments", call.Args, []string{"", "--flag", awkward})
	expect.Equal(t, "variable", call.Env["VALUE"], awkward)
}
