package render_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// rendersOrRefuses checks that any input gives either findings, or userdata that
// the node's parsers read, the same each time.
func rendersOrRefuses(t *testing.T, renderer *render.Renderer, family string, o *node.Options) {
	result, err := renderer.Render(family, o, unlimited)
	if invalid, ok := errors.AsType[*node.InvalidError](err); ok && len(invalid.Findings) > 0 {
		return
	}
	check(t, err)
	for range untilCached - 1 {
		equal(t, "a later rendering", must[*render.Result](t)(renderer.Render(family, o, unlimited)), result)
	}
	// These may replace the files that boot reads.
	if strings.Contains(o.CustomUserData.Text, "/etc/") || len(o.Files) > 0 && family == "ignition" {
		return
	}
	equal(t, "cluster", boot(t, family, result.UserData).name, o.ClusterName)
}

func fuzzCustomData(f *testing.F, family string, seeds ...string) {
	for _, seed := range append(seeds, ownCustomData[family], b64(gzipped(ownCustomData[family]))) {
		f.Add(seed)
	}
	renderer := render.New()
	f.Fuzz(func(t *testing.T, custom string) {
		rendersOrRefuses(t, renderer, family, withCustom(t, family, "labels: {a: b}\ntaints: ['a:NoSchedule']", custom))
	})
}

func FuzzMIME(f *testing.F) {
	fuzzCustomData(f, "eks", script, "#cloud-config\na: &a [b]\nc: *a\n",
		multi("Content-Type: multipart/mixed; boundary=C\n\n--C\nContent-Disposition: attachment;\n filename=a\n"+scriptPart+"\n--C--"),
		multi("Content-Type: application/gzip\nContent-Transfer-Encoding: base64\n\n"+b64(gzipped(script))),
		multi("Content-Transfer-Encoding: quoted-printable\n\n#!/bin/sh\n--node-labels=3Da=3Db"))
}

func FuzzNodeConfig(f *testing.F) {
	fuzzCustomData(f, "nodeadm", nodeConfig+"  kubelet:\n    config: {maxPods: 1, kubeReserved: {cpu: '1'}}\n    flags: ['--eviction-hard=memory.available<1%']\n---\n"+
		nodeConfig+"  containerd: {config: 'a = 1'}\n  instance: {environment: {default: {A: b}}}\n")
}

func FuzzTOML(f *testing.F) {
	fuzzCustomData(f, "bottlerocket", "[settings.kubernetes]\nmax-pods = 1\ncluster-dns-ip = ['1.1.1.1']\nnode-taints.a = ':NoExecute'\nx = 1979-05-27\n"+
		"[settings.kubernetes.memory-manager-reserved-memory.0]\nenabled = true\n[[settings.container-registry.mirrors]]\nregistry = 'a'\n")
}

func FuzzLaunchTags(f *testing.F) {
	fuzzCustomData(f, "windows", "dir\n<persist>true</persist>", "<script>a</script>\n<PowerShell>'</powershell>'</powershell><detach>true</detach>")
}

func FuzzButane(f *testing.F) {
	fuzzCustomData(f, "ignition", flatcar+"systemd: {units: [{name: kubelet.service, mask: true, dropins: [{name: a.conf}]}]}\nstorage: {links: [{path: /a, target: /b}]}",
		`{"ignition": {"version": "3.2.0", "proxy": {"httpProxy": "http://a"}}, "storage": {"files": [{"path": "/a", "append": [{"source": "data:,a"}]}]}}`)
}

func FuzzRequest(f *testing.F) {
	for _, use := range uses {
		f.Add([]byte(use.yaml))
	}
	f.Add([]byte(`{"kubeletFlags": ["--v 2", "--node-labels=\"a=b\"", "--kube-reserved=cpu=1"], "kubeletConfig": {"evictionHard": {"memory.available": "1%"}}}`))
	f.Add([]byte("ignition: {units: [{name: a.service, contents: a}], staticPods: {a: '{kind: Pod, apiVersion: v1}'}, reportProgress: true}"))
	renderer := render.New()
	f.Fuzz(func(t *testing.T, request []byte) {
		for _, family := range joining {
			if o, err := render.Parse(request); err == nil {
				complete(family, o)
				rendersOrRefuses(t, renderer, family, o)
			}
		}
	})
}
