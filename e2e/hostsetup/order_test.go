package hostsetup

import (
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

// everyStep has a step of each kind. The custom data reports the file's content.
func everyStep(t *testing.T, i image) object {
	t.Helper()
	return proxyOption.with(object{
		"trustedCAs":     newCAs(t, 1),
		"files":          []object{{"path": "/etc/test/file", "content": "sees-the-file"}},
		"customUserData": i.customData("xargs mark custom </etc/test/file"),
		"preBootstrap":   []string{"mark pre 1", "#!/bin/sh\nmark pre 2"},
		"postBootstrap":  []string{"mark post 1", "mark post 2"},
	})
}

func TestStepsRunInOrder(t *testing.T) {
	onEach(t, linuxImages, func(t *testing.T, node *linuxNode) {
		node.boot(everyStep(t, node.image), "")

		expect.Equal(t, "steps", node.Steps(node.trust.Update, node.bootstrap), []string{
			node.trust.Update, "custom sees-the-file", "pre 1", "pre 2", node.bootstrap, "post 1", "post 2",
		})
	})
}

func TestFailingCustomDataDoesNotStopTheJoin(t *testing.T) {
	onEach(t, linuxImages, func(t *testing.T, node *linuxNode) {
		node.boot(everyStep(t, node.image).with(object{"customUserData": node.customData("mark custom; exit 1")}), "")

		expect.Equal(t, "steps", node.Steps(node.bootstrap), []string{"custom", "pre 1", "pre 2", node.bootstrap, "post 1", "post 2"})
	})
}

func TestFailingPreBootstrapStopsTheJoin(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"exit status":         "#!/bin/sh\nmark failing\nexit 3",
		"command in the body": "mark failing\nfalse\nmark carried on",
		"start of a pipeline": "mark failing\nfalse | cat",
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, []image{al2, al2023, flatcarContainerd, fedoraCRIO}, func(t *testing.T, node *linuxNode) {
				// Nothing else is set, so the scripts alone must bring the gate.
				node.boot(object{"preBootstrap": []string{script, "mark later"}, "postBootstrap": []string{"mark post"}}, "")

				expect.Equal(t, "steps", node.Steps(node.bootstrap), []string{"failing"})
			})
		})
	}
}

func TestFailingTrustUpdateStopsTheJoin(t *testing.T) {
	onEach(t, linuxImages, func(t *testing.T, node *linuxNode) {
		node.StandInWith(node.trust.Update, "exit 1")
		node.boot(everyStep(t, node.image).with(object{"customUserData": ""}), "")

		expect.Equal(t, "steps", node.Steps(node.trust.Update, node.bootstrap), []string{node.trust.Update})
	})
}

// Ignition itself stops the boot when it can't write a file.
func TestUnwritableFileStopsTheJoin(t *testing.T) {
	onEach(t, amazonImages, func(t *testing.T, node *linuxNode) {
		node.WriteFile("/etc/test", "a file where a directory is needed", 0o644)
		node.boot(everyStep(t, node.image).with(object{"customUserData": node.customData("mark custom")}), "")

		expect.Equal(t, "steps", node.Steps(node.bootstrap), []string{"custom"})
	})
}

func TestFailingBootstrapSkipsPostBootstrap(t *testing.T) {
	onEach(t, amazonImages, func(t *testing.T, node *linuxNode) {
		node.StandInWith("/etc/eks/bootstrap.sh", "exit 1")
		node.StandInWith("nodeadm-run", "exit 1")
		node.boot(object{"postBootstrap": []string{"mark post"}}, "")

		expect.Equal(t, "steps", node.Steps(node.bootstrap), []string{node.bootstrap})
	})
}

func TestNodeadmGate(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{"true": "started", "false": "failed"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			node := newLinuxNode(t, al2023)
			// An image made from a node that had joined still has its marker.
			node.WriteFile("/var/lib/userdata-server/ready", "", 0o644)
			node.boot(object{"preBootstrap": []string{script}}, "")
			expect.Equal(t, "nodeadm-run", node.outcome("nodeadm-run.service"), want)

			node.Reboot()
			expect.Equal(t, "nodeadm-run after a reboot", node.outcome("nodeadm-run.service"), want)
		})
	}
}

func TestNodeadmPostBootstrapWaitsForKubelet(t *testing.T) {
	t.Parallel()
	node := newLinuxNode(t, al2023)
	node.addDropIn("kubelet.service", "[Service]\nExecStartPost=sleep 1\nExecStartPost=mark kubelet is up\n")
	node.boot(object{"postBootstrap": []string{"mark post"}}, "")

	expect.Equal(t, "steps", node.Steps(node.bootstrap), []string{node.bootstrap, "kubelet is up", "post"})
	node.VerifyUnits(postUnit, "nodeadm-run.service")
}

// A unit that waited for a kubelet that can't start would hold up the boot for ever.
func TestFailedStepBlocksTheLaterUnits(t *testing.T) {
	t.Parallel()
	for failed, options := range map[string]object{
		trustUnit: {"trustedCAs": newCAs(t, 1)},
		preUnit:   {"preBootstrap": []string{"false"}},
	} {
		t.Run(failed, func(t *testing.T) {
			t.Parallel()
			node := newLinuxNode(t, fedoraCRIO)
			node.StandInWith(node.trust.Update, "exit 1")
			node.StandIn("kubectl")
			node.boot(options.with(object{
				"postBootstrap": []string{"mark post"},
				"ignition": object{
					"manifests":      object{"kubeconfig": adminKubeconfig, "items": object{"namespace": namespaceManifest}},
					"reportProgress": true,
				},
			}), "")

			expect.Equal(t, failed, node.outcome(failed), "failed")
			for _, unit := range []string{"kubelet.service", postUnit, manifestsUnit, progressUnit} {
				expect.Equal(t, unit, node.outcome(unit), "never tried")
			}
		})
	}
}

func TestIgnitionScriptsRunUntilTheySucceedOnce(t *testing.T) {
	t.Parallel()
	node := newLinuxNode(t, flatcarContainerd)
	node.boot(object{
		"preBootstrap":  []string{"mark pre; test -e /etc/repaired"},
		"postBootstrap": []string{"mark post"},
	}, "")
	node.WriteFile("/etc/repaired", "", 0o644)
	node.Reboot()
	node.Reboot()

	expect.Equal(t, "steps of three boots", node.Steps("kubelet"), []string{"pre", "pre", "kubelet", "post", "kubelet"})
}
