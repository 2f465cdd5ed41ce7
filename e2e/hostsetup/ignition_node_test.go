package hostsetup

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// unitBlocked is the state of a unit that wasn't tried, as one that it requires failed.
const unitBlocked harness.UnitState = "blocked"

const networkOnline = "network-online.target"

// ignitionNode imitates Flatcar or Fedora CoreOS.
type ignitionNode struct {
	*harness.Root
	t *testing.T
	// enabled are the units that start at boot.
	enabled []string
}

func newIgnitionNode(t *testing.T, i image) *ignitionNode {
	t.Helper()
	n := &ignitionNode{Root: harness.NewRoot(t), t: t}
	n.StandInUnit(i.runtime + ".service")
	n.StandIn("mark", "containerd")
	n.StandInWith("kubelet", "touch /run/kubelet-started")
	// Ending the caller turns an endless wait for kubelet into a failure.
	n.StandInWith("systemctl", `[[ $1 == is-active && -e /run/kubelet-started ]] || kill $PPID`)
	n.Remove("/etc/ssl/certs")
	n.Mkdir(filepath.Dir(i.trust.bundle))
	n.StandInWith(i.trust.update, fmt.Sprintf("cat %s >%s", i.trust.anchors, i.trust.bundle))
	return n
}

// provision does Ignition's part of a first boot.
func (n *ignitionNode) provision(userdata []byte, remote harness.Remote) {
	n.t.Helper()
	config := n.ApplyIgnition(userdata, remote)
	for _, unit := range config.Systemd.Units {
		if unit.Enabled == nil || !*unit.Enabled {
			continue
		}
		// systemd has nothing to enable without an [Install] section.
		if unit.Contents == nil || slices.Contains(n.Unit(unit.Name).Words("Install.WantedBy"), "multi-user.target") {
			n.enabled = append(n.enabled, unit.Name)
		}
	}
	n.VerifyUnits(n.enabled...)
}

// startup is one boot's way through the enabled units.
type startup struct {
	node    *ignitionNode
	units   map[string]harness.Unit
	states  map[string]harness.UnitState
	console string
}

// boot starts the enabled units. It takes those that belong last first, so that
// only the units' own dependencies can put them in the right order.
func (n *ignitionNode) boot() *startup {
	n.t.Helper()
	s := &startup{node: n, units: map[string]harness.Unit{networkOnline: {}}, states: map[string]harness.UnitState{}}
	for _, name := range n.enabled {
		s.units[name] = n.Unit(name)
	}
	lastFirst := []string{progressUnit, manifestsUnit, postUnit, "kubelet.service", "containerd.service", "crio.service", preUnit}
	for _, name := range append(lastFirst, n.enabled...) {
		s.start(name)
	}
	return s
}

func (s *startup) start(name string) {
	unit, known := s.units[name]
	if !known || s.states[name] != "" {
		return
	}
	s.states[name] = harness.UnitStarted
	for _, other := range append(slices.Clone(s.node.enabled), networkOnline) {
		if slices.Contains(unit.Words("Unit.After"), other) || slices.Contains(s.units[other].Words("Unit.Before"), name) {
			s.start(other)
		}
	}
	for _, required := range unit.Words("Unit.Requires") {
		if state := s.states[required]; state == harness.UnitFailed || state == unitBlocked {
			s.states[name] = unitBlocked
			return
		}
	}
	if name != networkOnline {
		run := s.node.StartUnit(name, func(main harness.Command) { s.node.Exec(main) })
		s.states[name], s.console = run.State, s.console+run.Log
	}
}

// The units that userdata adds.
const (
	trustUnit     = "userdata-trust.service"
	preUnit       = "userdata-pre-bootstrap.service"
	postUnit      = "userdata-post-bootstrap.service"
	manifestsUnit = "userdata-manifests.service"
	progressUnit  = "userdata-report-progress.service"
)
