package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// imageEntrypoint is the Dockerfile's, as TestImage checks.
const imageEntrypoint = "/usr/local/bin/userdata-server"

// pod does kubelet's part for a pod of one container: it gives a program the
// files, environment and user that the pod's spec asks for.
type pod struct {
	*release
	object[podSpec]
	container container
	root      *harness.Root
}

func (r *release) newPod(definition object[podSpec]) *pod {
	r.t.Helper()
	p := &pod{r, definition, definition.Spec.Containers[0], harness.NewRoot(r.t)}
	if p.Spec.AutomountServiceAccountToken {
		const dir = "/var/run/secrets/kubernetes.io/serviceaccount/"
		p.root.WriteFile(dir+"token", p.token(), 0o644)
		p.root.WriteFile(dir+"ca.crt", string(r.CA.CertPEM), 0o644)
	}
	p.syncVolumes()
	return p
}

// token, unlike the harness's, fails if the chart made no such account.
func (p *pod) token(flags ...string) string {
	p.t.Helper()
	return strings.TrimSpace(p.kubectl(append([]string{"create", "token", p.Spec.ServiceAccountName}, flags...)...))
}

// syncVolumes writes what the cluster's ConfigMaps and Secrets hold now.
func (p *pod) syncVolumes() {
	p.t.Helper()
	for _, mount := range p.container.VolumeMounts {
		v := p.Spec.Volumes[slices.IndexFunc(p.Spec.Volumes, func(v volume) bool { return v.Name == mount.Name })]
		p.root.Mkdir(mount.MountPath)
		for _, source := range append(v.Projected.Sources, volumeSource{ConfigMap: v.ConfigMap, Secret: v.Secret}) {
			for name, content := range p.filesOf(source) {
				p.root.WriteFile(path.Join(mount.MountPath, name), content, 0o644)
			}
		}
	}
}

func (p *pod) filesOf(source volumeSource) map[string]string {
	p.t.Helper()
	switch {
	case source.ConfigMap != nil:
		return p.pickItems(source.ConfigMap, p.configMap(source.ConfigMap.Name))
	case source.Secret != nil:
		return p.pickItems(source.Secret, p.secret(cmp.Or(source.Secret.SecretName, source.Secret.Name)))
	case source.ServiceAccountToken != nil:
		return map[string]string{source.ServiceAccountToken.Path: p.token("--audience", source.ServiceAccountToken.Audience)}
	}
	return nil
}

func (p *pod) pickItems(source *volumeObject, data map[string]string) map[string]string {
	p.t.Helper()
	if len(source.Items) == 0 {
		return data
	}
	files := map[string]string{}
	for _, item := range source.Items {
		if content, ok := data[item.Key]; ok {
			files[item.Path] = content
		} else if !source.Optional {
			p.t.Fatalf("the pod mounts the key %s, which isn't among %q", item.Key, slices.Sorted(maps.Keys(data)))
		}
	}
	return files
}

func (p *pod) env() []string {
	p.t.Helper()
	apiServer, err := url.Parse(p.URL)
	expect.NoError(p.t, err)
	env := []string{"KUBERNETES_SERVICE_HOST=" + apiServer.Hostname(), "KUBERNETES_SERVICE_PORT=" + apiServer.Port()}
	for _, variable := range p.container.Env {
		if variable.ValueFrom == nil {
			env = append(env, variable.Name+"="+variable.Value)
			continue
		}
		ref := variable.ValueFrom.SecretKeyRef
		if value, ok := p.secret(ref.Name)[ref.Key]; ok {
			env = append(env, variable.Name+"="+value)
		} else if !ref.Optional {
			p.t.Fatalf("the Secret %s has no key %s", ref.Name, ref.Key)
		}
	}
	return env
}

func (p *pod) command(entrypoint ...string) harness.Command {
	p.t.Helper()
	user := p.Spec.SecurityContext
	asUser := []string{
		"setpriv", fmt.Sprint("--reuid=", user.RunAsUser), fmt.Sprint("--regid=", user.RunAsGroup),
		"--clear-groups", "--no-new-privs", "--bounding-set=-all",
	}
	return harness.Command{Args: slices.Concat(asUser, entrypoint, p.container.Args), Env: p.env()}
}

// address returns where a named port of the container listens.
func (p *pod) address(portName string) string {
	p.t.Helper()
	for _, port := range p.container.Ports {
		if port.Name == portName {
			return fmt.Sprint("127.0.0.1:", port.ContainerPort)
		}
	}
	p.t.Fatalf("the container has no port named %q", portName)
	return ""
}

func (p *pod) passes(probe probe) bool {
	p.t.Helper()
	response, err := http.Get("http://" + p.address(probe.HTTPGet.Port) + probe.HTTPGet.Path)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// serverPod is one replica of the release's Deployment.
type serverPod struct {
	*pod
	process *harness.Process
}

// startServer returns once the readiness probe passes.
func (r *release) startServer() *serverPod {
	r.t.Helper()
	p := r.newPod(r.deployment().Spec.Template)
	p.root.WriteFile(imageEntrypoint, readFile(r.t, harness.Binary(r.t)), 0o755)
	process := p.root.Background(p.command(imageEntrypoint))
	process.WaitFor("the readiness probe to pass", func() bool { return p.passes(p.container.ReadinessProbe) })
	return &serverPod{p, process}
}
