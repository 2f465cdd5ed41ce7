package harness

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func TestSandboxHasOnlyLoopback(t *testing.T) {
	interfaces, err := net.Interfaces()
	check(t, err)
	var up []string
	for _, device := range interfaces {
		if device.Flags&net.FlagUp != 0 {
			up = append(up, device.Name)
		}
	}
	expect.Equal(t, "interfaces", up, []string{"lo"})
	expect.Equal(t, "routes in a Root", NewRoot(t).Run("ip", "route").Must(t), "")
}

func TestSandboxEnvironmentIsOffline(t *testing.T) {
	for _, env := range []string{strings.Join(os.Environ(), "\n"), NewRoot(t).Run("env").Must(t)} {
		expect.Contains(t, "environment", env, "AWS_EC2_METADATA_DISABLED=true")
		expect.Contains(t, "environment", env, "AWS_ENDPOINT_URL=http://127.0.0.1:")
		if strings.Contains(strings.ToLower(env), "_proxy=") {
			t.Errorf("a proxy variable got in:\n%s", env)
		}
	}
}

func TestMissingToolFails(t *testing.T) {
	wantFailure(t, "run make tools", func(t testing.TB) { Tool(t, "no-such-tool") })
}
