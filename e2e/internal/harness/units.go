package harness

import (
	"path/filepath"
	"strings"
)

// StandInUnit adds services that a node's image would have, so that drop-ins
// and dependencies have something to refer to. Each runs a stand-in of its own
// name: containerd for containerd.service.
func (r *Root) StandInUnit(names ...string) {
	r.t.Helper()
	for _, name := range names {
		program := filepath.Join(harnessDir, "services", strings.TrimSuffix(name, ".service"))
		r.StandIn(program)
		r.WriteFile(filepath.Join("/usr/lib/systemd/system", name), "[Service]\nType=oneshot\nExecStart="+program+"\n[Install]\nWantedBy=multi-user.target\n", 0o644)
	}
}

// VerifyUnits fails the test if systemd-analyze has anything to say about the
// units or their drop-ins. The units that they require must exist, and so must
// the first program of each Exec setting.
func (r *Root) VerifyUnits(names ...string) {
	r.t.Helper()
	// The exit code is 0 for an unknown key, so any output counts as a failure.
	args := []string{Tool(r.t, "systemd-analyze"), "verify", "--man=no", "--"}
	if result := r.Run(append(args, names...)...); !result.OK() || result.Stderr != "" {
		r.t.Fatalf("systemd-analyze verify %s: %v", strings.Join(names, " "), result)
	}
}
