package harness

import (
	"fmt"
	"slices"
)

const runtimeSocket = harnessDir + "/containerd.sock"

// sandboxKubeletFlags is everything in which kubelet is set up differently
// from a node. Flags beat the config file, so that is used as it is. The rest
// of the guards are those of every Root.
//
// cgroupDriver: systemd needs no override. With no cgroups to create, kubelet
// never calls systemd.
func sandboxKubeletFlags(port string) []string {
	return []string{
		// Several kubelets may share the sandbox's loopback. This comes first, as
		// a preceding flag that lacks its value would swallow it.
		"--port=" + port,
		"--address=127.0.0.1",
		// Leave the machine's cgroups, sysctls and firewall alone.
		"--cgroups-per-qos=false",
		"--enforce-node-allocatable=",
		"--protect-kernel-defaults=true",
		"--make-iptables-util-chains=false",
		"--oom-score-adj=0",
		"--fail-swap-on=false",
		// containerd also stands in for CRI-O.
		"--container-runtime-endpoint=unix://" + runtimeSocket,
	}
}

// The native snapshotter works on any file system.
const containerdConfig = `version = 2
[grpc]
address = %q
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
`

// StartKubelet starts containerd and the real kubelet, in place of the program
// that command names. Its Node registers, but runs no pod and stays NotReady.
func (r *Root) StartKubelet(command Command) *Process {
	r.t.Helper()
	if !r.Exists(runtimeSocket) {
		r.startContainerd()
	}
	return r.startGuardedKubelet(command)
}

func (r *Root) startContainerd() {
	r.t.Helper()
	const config = harnessDir + "/containerd.toml"
	r.WriteFile(config, fmt.Sprintf(containerdConfig, runtimeSocket), 0o644)
	r.Background(Command{
		Args: []string{Tool(r.t, "containerd"), "--config", config},
		Env:  []string{"PATH=" + ToolsPath(r.t, "bin") + ":" + systemPath},
	}).WaitForLog("containerd successfully booted")
}

func (r *Root) startGuardedKubelet(command Command) *Process {
	r.t.Helper()
	if slices.Contains(command.Args, "--") {
		r.t.Fatalf("%q would turn the sandbox's flags into arguments", command.Args)
	}
	command.Args = slices.Concat([]string{Tool(r.t, "kubelet")}, command.Args[1:], sandboxKubeletFlags(FreePort()))
	return r.Background(command)
}
