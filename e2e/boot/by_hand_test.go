package boot

import (
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

func TestMakeBootOpensAShellInTheNode(t *testing.T) {
	t.Parallel()
	output := harness.Exec(t, harness.Command{
		Args:  []string{"make", "--directory", harness.RepoPath("."), "boot", "FAMILY=ignition"},
		Env:   []string{"E2E_SERVER_BINARY=" + harness.Binary(t)},
		Stdin: "systemctl is-system-running --wait; echo kubelet is $(systemctl is-active kubelet); exit\n",
	}).Must(t)

	expect.Contains(t, "output", output, "Left out, as the node has no network: https://dl.k8s.io/", "kubelet is active")
}
