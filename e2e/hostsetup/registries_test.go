package hostsetup

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

const (
	registryUser     = harness.MirrorUser
	registryPassword = harness.MirrorPassword
	kubeletLogins    = "/var/lib/kubelet/config.json"
)

var (
	registryAuth     = encode(registryUser + ":" + registryPassword)
	registriesOption = object{"registries": []object{
		{"name": "docker.io", "mirrors": []string{"https://mirror.test"}, "username": registryUser, "password": registryPassword},
		{"name": "public.test:5000", "mirrors": []string{"https://cache.test/v2/public", "http://plain.test"}},
	}}
	privateHosts = `server = "https://registry-1.docker.io"

[host."https://mirror.test"]
capabilities = ["pull", "resolve"]
header = {Authorization = "Basic ` + registryAuth + `"}
`
)

const publicHosts = `server = "https://public.test:5000"

[host."https://cache.test/v2/public"]
capabilities = ["pull", "resolve"]
override_path = true

[host."http://plain.test"]
capabilities = ["pull", "resolve"]
`

const crioMirrors = `[[registry]]
prefix = "docker.io"
location = "docker.io"
[[registry.mirror]]
location = "mirror.test"
[[registry]]
prefix = "public.test:5000"
location = "public.test:5000"
[[registry.mirror]]
location = "cache.test/public"
[[registry.mirror]]
location = "plain.test"
insecure = true
`

func wantLogins(t *testing.T, config string) {
	t.Helper()
	type login struct{ Auth string }
	var parsed struct{ Auths map[string]login }
	expect.NoError(t, json.Unmarshal([]byte(config), &parsed))
	expect.Equal(t, "logins", parsed.Auths, map[string]login{
		"docker.io": {registryAuth}, "https://index.docker.io/v1/": {registryAuth}, "mirror.test": {registryAuth},
	})
}

func TestRegistryConfigLands(t *testing.T) {
	onEach(t, linuxImages, func(t *testing.T, node *linuxNode) {
		node.boot(registriesOption, "")

		wantLogins(t, node.ReadFile(kubeletLogins))
		expect.Equal(t, "mode of the logins", node.Mode(kubeletLogins), 0o600)
		if node.runtime == "crio" {
			wantFile(t, node.Root, file{"/etc/containers/registries.conf.d/50-userdata.conf", crioMirrors, 0o644})
			expect.Contains(t, "CRI-O's config", node.ReadFile("/etc/crio/crio.conf.d/50-userdata.conf"),
				"[crio.image]\nglobal_auth_file = "+strconv.Quote(kubeletLogins))
			return
		}
		wantFile(t, node.Root, file{"/etc/containerd/certs.d/docker.io/hosts.toml", privateHosts, 0o600})
		wantFile(t, node.Root, file{"/etc/containerd/certs.d/public.test:5000/hosts.toml", publicHosts, 0o644})
	})
}

// The Amazon images come with this setting.
func TestContainerdOfIgnitionReadsTheHostsDirectory(t *testing.T) {
	onEach(t, []image{flatcarContainerd, fedoraContainerd}, func(t *testing.T, node *linuxNode) {
		node.boot(registriesOption, "")

		config := node.OnlyCall("containerd").Option("--config")
		effective := node.Run(harness.Tool(t, "containerd"), "--config", config, "config", "dump").Must(t)
		expect.Contains(t, "containerd's config", effective, `config_path = "/etc/containerd/certs.d"`)
	})
}

// mirrored is a registry at which nothing listens, and its working mirror.
type mirrored struct {
	harness.Mirror
	options object
	image   string
}

// newMirrored gives the mirror's URL a path, which must lead to repository.
func newMirrored(t *testing.T, path, repository string) mirrored {
	t.Helper()
	ca, registry := testpki.NewCA(t), harness.FreeAddress()
	mirror := harness.StartMirror(t, ca, repository)
	return mirrored{Mirror: mirror, image: registry + "/team/app:1", options: object{
		"trustedCAs": []string{string(ca.CertPEM)},
		"registries": []object{{"name": registry, "mirrors": []string{mirror.URL + path}, "username": registryUser, "password": registryPassword}},
	}}
}

// mirrorPaths maps the path of a mirror's URL to where it keeps team/app.
var mirrorPaths = map[string]string{"": "team/app", "/v2/cache": "cache/team/app"}

func TestContainerdPullsFromTheMirror(t *testing.T) {
	t.Parallel()
	for path, repository := range mirrorPaths {
		t.Run(strings.ReplaceAll("mirror"+path, "/", "-"), func(t *testing.T) {
			onEach(t, []image{al2, al2023, flatcarContainerd}, func(t *testing.T, node *linuxNode) {
				registry := newMirrored(t, path, repository)
				node.boot(registry.options, "")

				node.WriteFile("/run/containerd.toml", "version = 2\ndisabled_plugins = [\"io.containerd.grpc.v1.cri\"]\n", 0o644)
				node.Background(harness.Command{Args: []string{harness.Tool(t, "containerd"), "--config", "/run/containerd.toml"}}).
					WaitForLog("containerd successfully booted")
				ctr := harness.ToolsPath(t, "debian/usr/bin/ctr")
				node.Run(ctr, "content", "fetch", "--hosts-dir", "/etc/containerd/certs.d", registry.image).Must(t)
				expect.Contains(t, "images", node.Run(ctr, "images", "list").Must(t), registry.ImageDigest)
			})
		})
	}
}

// buildah reads mirrors and logins with the same library as CRI-O.
func TestCRIOsLibraryPullsFromTheMirror(t *testing.T) {
	t.Parallel()
	for path, repository := range mirrorPaths {
		t.Run(strings.ReplaceAll("mirror"+path, "/", "-"), func(t *testing.T) {
			t.Parallel()
			node, registry := newLinuxNode(t, flatcarCRIO), newMirrored(t, path, repository)
			node.boot(registry.options, "")

			// The node has no buildah, so its files go to a Root that has.
			root := harness.NewRoot(t)
			for _, path := range append(node.Glob("/etc/containers/registries.conf.d/*"), kubeletLogins, node.trust.Bundle) {
				root.WriteFile(path, node.ReadFile(path), 0o600)
			}
			pulled := root.Run("buildah", "--storage-driver=vfs", "pull", "--quiet", "--authfile", kubeletLogins, registry.image).Must(t)
			expect.Equal(t, "image ID", "sha256:"+strings.TrimSpace(pulled), registry.ImageID)
		})
	}
}
