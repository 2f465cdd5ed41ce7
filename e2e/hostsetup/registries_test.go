package hostsetup

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

const (
	registryUser     = "nodes"
	registryPassword = `p"a\s:s é`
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

const (
	imageConfig   = `{"architecture": "amd64", "os": "linux", "rootfs": {"type": "layers", "diff_ids": []}}`
	manifestType  = "application/vnd.oci.image.manifest.v1+json"
	imageManifest = `{"schemaVersion": 2, "mediaType": %q, "layers": [],
		"config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": %q, "size": %d}}`
)

func digest(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// startMirror serves an image without layers, under one repository's API path
// and to one user. It returns its URL and the image's digest.
func startMirror(t *testing.T, ca *testpki.CA, repositoryPath string) (url, imageDigest string) {
	t.Helper()
	manifest := fmt.Sprintf(imageManifest, manifestType, digest(imageConfig), len(imageConfig))
	bodies := map[string]string{
		repositoryPath + "/manifests/1":                   manifest,
		repositoryPath + "/manifests/" + digest(manifest): manifest,
		repositoryPath + "/blobs/" + digest(imageConfig):  imageConfig,
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := bodies[r.URL.Path]
		switch {
		case r.Header.Get("Authorization") != "Basic "+registryAuth:
			w.Header().Set("WWW-Authenticate", `Basic realm="mirror"`)
			w.WriteHeader(http.StatusUnauthorized)
		case found:
			w.Header().Set("Content-Type", manifestType)
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = w.Write([]byte(body))
		case r.URL.Path != "/v2/":
			http.NotFound(w, r)
		}
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{ca.Server(t).TLS}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, digest(manifest)
}

// mirrored is a registry at which nothing listens, and its working mirror.
type mirrored struct {
	options            object
	image, imageDigest string
}

// newMirrored gives the mirror's URL a path, which must lead to repositoryPath.
func newMirrored(t *testing.T, path, repositoryPath string) mirrored {
	t.Helper()
	ca, registry := testpki.NewCA(t), harness.FreeAddress()
	url, imageDigest := startMirror(t, ca, repositoryPath)
	return mirrored{image: registry + "/team/app:1", imageDigest: imageDigest, options: object{
		"trustedCAs": []string{string(ca.CertPEM)},
		"registries": []object{{"name": registry, "mirrors": []string{url + path}, "username": registryUser, "password": registryPassword}},
	}}
}

// mirrorPaths maps the path of a mirror's URL to where it keeps team/app.
var mirrorPaths = map[string]string{"": "/v2/team/app", "/v2/cache": "/v2/cache/team/app"}

func TestContainerdPullsFromTheMirror(t *testing.T) {
	t.Parallel()
	for path, repositoryPath := range mirrorPaths {
		t.Run(strings.ReplaceAll("mirror"+path, "/", "-"), func(t *testing.T) {
			onEach(t, []image{al2, al2023, flatcarContainerd}, func(t *testing.T, node *linuxNode) {
				registry := newMirrored(t, path, repositoryPath)
				node.boot(registry.options, "")

				node.WriteFile("/run/containerd.toml", "version = 2\ndisabled_plugins = [\"io.containerd.grpc.v1.cri\"]\n", 0o644)
				node.Background(harness.Command{Args: []string{harness.Tool(t, "containerd"), "--config", "/run/containerd.toml"}}).
					WaitForLog("containerd successfully booted")
				ctr := harness.ToolsPath(t, "debian/usr/bin/ctr")
				node.Run(ctr, "content", "fetch", "--hosts-dir", "/etc/containerd/certs.d", registry.image).Must(t)
				expect.Contains(t, "images", node.Run(ctr, "images", "list").Must(t), registry.imageDigest)
			})
		})
	}
}

// buildah reads mirrors and logins with the same library as CRI-O.
func TestCRIOsLibraryPullsFromTheMirror(t *testing.T) {
	t.Parallel()
	for path, repositoryPath := range mirrorPaths {
		t.Run(strings.ReplaceAll("mirror"+path, "/", "-"), func(t *testing.T) {
			t.Parallel()
			node, registry := newLinuxNode(t, flatcarCRIO), newMirrored(t, path, repositoryPath)
			node.boot(registry.options, "")

			pulled := node.Run("buildah", "--storage-driver=vfs", "pull", "--quiet", "--authfile", kubeletLogins, registry.image).Must(t)
			expect.Equal(t, "image ID", "sha256:"+strings.TrimSpace(pulled), digest(imageConfig))
		})
	}
}
