package controller

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/management"
)

func (p *provider) testSchema(t *testing.T) {
	for request, complaint := range map[string]string{
		`{family: nodeadm, lables: {a: b}}`:                                           "lables",
		`{family: nodeadm, proxy: {htpProxy: a}}`:                                     "htpProxy",
		`{family: nodeadm, files: [{path: /a, content: {secretRef: {id: a, k: b}}}]}`: "content.secretRef",
		`{family: nodeadm, caBundle: {secretRef: {id: a}, jsonKey: b}}`:               "caBundle",
		`{family: nodeadm, taints: [{key: a, valeu: b, effect: NoSchedule}]}`:         "taints[0]",
		`{family: nodeadm, kubernetesVersion: 1.30}`:                                  "kubernetesVersion",
		`{family: nodadm}`: "family",
		`{labels: {a: b}}`: "family",
		`{family: nodeadm, taints: ["a=b:NoSchedule", {key: c, effect: NoExecute}, {key: d, value: e, effect: NoExecute}], caBundle: text,
		  files: [{path: /a, content: {secretRef: {id: a}}}], kubeletConfig: {maxPods: 58, evictionHard: {memory.available: 5%}}}`: "",
	} {
		template := "{apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1, kind: UserdataConfigTemplate, metadata: {name: a}, spec: {template: {spec: {request: " + request + "}}}}"
		for _, manifest := range []string{configManifest("a", "{request: "+request+"}"), "---\n" + template} {
			result := p.TryKubectl(manifest, "apply", "--server-side", "--dry-run=server", "--filename=-", "--output=yaml")
			expect.Equal(t, request+" is accepted ("+result.Stderr+")", result.OK(), complaint == "")
			expect.Contains(t, "the complaint", result.Stderr, complaint)
			if complaint == "" {
				expect.Contains(t, "the stored object", result.Stdout, "a=b:NoSchedule", "value: e", "id: a", "memory.available: 5%")
			}
		}
	}
	p.Create(manualBlock(t, "kind: UserdataConfigTemplate"))
	expect.Contains(t, "kubectl explain", p.Kubectl("explain", "userdataconfigtemplate.spec.template.spec.request.clusterCIDR"), "service range")
	expect.Contains(t, "kubectl explain", p.Kubectl("explain", "userdataconfig.spec.request.caBundle.secretRef"), "jsonKey")
}

func (p *provider) testPermissions(t *testing.T) {
	for action, want := range map[string]bool{
		"create serviceaccounts/userdata --subresource=token": true,
		"create serviceaccounts/default --subresource=token":  false,
		"list secrets":           false,
		"create serviceaccounts": false,
		"patch machines":         false,
		"patch userdataconfigs":  false,
	} {
		expect.Equal(t, "the controller may "+action, controllerMay(p.Cluster, action), want)
	}
}

func controllerMay(c *management.Cluster, action string) bool {
	account := "--as=system:serviceaccount:" + management.Namespace + ":" + management.ControllerName
	return c.TryKubectl("", append([]string{"auth", "can-i", account, "--namespace=kube-system"}, strings.Fields(action)...)...).OK()
}
