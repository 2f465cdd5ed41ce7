package hostsetup

import (
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// systemd drops a whole Environment= line that has %40, and a shell expands $.
const (
	httpProxy  = "http://user:plain%25n@proxy.test:3128"
	httpsProxy = "http://user%40corp:p%40$s;&(word@proxy.test:3129"
	noProxy    = ".corp.test,localhost,127.0.0.1,::1,169.254.169.254,fd00:ec2::254,169.254.170.23,fd00:ec2::23," +
		harness.ServiceCIDR + ",.svc,.cluster.local"
)

var (
	proxyOption    = object{"proxy": object{"httpProxy": httpProxy, "httpsProxy": httpsProxy, "noProxy": []string{".corp.test"}}}
	proxyVariables = map[string]string{"HTTP_PROXY": httpProxy, "HTTPS_PROXY": httpsProxy, "NO_PROXY": noProxy}
)

func TestProxyReachesEveryStep(t *testing.T) {
	onEach(t, linuxImages, func(t *testing.T, node *linuxNode) {
		node.boot(proxyOption.with(object{
			"customUserData": node.customData("mark custom"),
			"preBootstrap":   []string{"mark pre"},
			"postBootstrap":  []string{"mark post"},
		}), "")

		calls := node.Calls("mark")
		expect.Equal(t, "scripts", steps(node.Root), []string{"custom", "pre", "post"})
		for _, name := range []string{node.bootstrap, node.runtime, "kubelet"} {
			calls = append(calls, node.OnlyCall(name))
		}
		for _, call := range calls {
			for name, want := range proxyVariables {
				expect.Equal(t, call.String()+": "+name, call.Env[name], want)
				expect.Equal(t, call.String()+": "+name+" in lower case", call.Env[strings.ToLower(name)], want)
			}
		}
		expect.Equal(t, "mode of the file with the password", node.Mode("/etc/userdata-server/node.env"), 0o600)
		node.VerifyUnits(node.runtime+".service", "kubelet.service")
	})
}

func TestProxyReachesOtherUnitsOfAmazonLinux(t *testing.T) {
	onEach(t, amazonImages, func(t *testing.T, node *linuxNode) {
		node.boot(proxyOption, "")

		// The first installs packages, and the last pulls the pause image.
		for _, name := range []string{"cloud-config", "docker", "sandbox-image"} {
			node.StandInUnit(name + ".service")
			node.RunUnit(name + ".service")
			expect.Equal(t, name+": HTTPS_PROXY", node.OnlyCall(name).Env["HTTPS_PROXY"], httpsProxy)
		}
	})
}

func TestOnlyARunningRuntimeIsRestarted(t *testing.T) {
	t.Parallel()
	node := harness.NewAmazonLinux(t, al2.family)
	node.MarkRunning("containerd")
	node.Boot(al2.render(t, proxyOption, ""))

	restarts := slices.DeleteFunc(node.CallLines("systemctl"), func(line string) bool { return !strings.Contains(line, "restart") })
	expect.Equal(t, "restarts", restarts, []string{"systemctl restart containerd"})
}

func TestIgnitionFetchesThroughProxyAndCAs(t *testing.T) {
	t.Parallel()
	cas := newCAs(t, 1)
	own := harness.ParseIgnition(t, flatcarContainerd.render(t, proxyOption.with(object{"trustedCAs": cas}), ""), nil).Ignition

	var direct, trusted []string
	for _, item := range own.Proxy.NoProxy {
		direct = append(direct, string(item))
	}
	for _, ca := range own.Security.TLS.CertificateAuthorities {
		trusted = append(trusted, string(harness.Remote{}.Fetch(t, ca)))
	}
	expect.Equal(t, "httpProxy", own.Proxy.HTTPProxy, new(httpProxy))
	expect.Equal(t, "httpsProxy", own.Proxy.HTTPSProxy, new(httpsProxy))
	expect.Equal(t, "noProxy", strings.Join(direct, ","), noProxy)
	expect.Equal(t, "CAs", trusted, cas)
}
