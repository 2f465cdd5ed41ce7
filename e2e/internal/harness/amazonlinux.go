package harness

import (
	"slices"
	"strings"
	"testing"
)

const (
	// runningUnits holds a file for each unit that systemctl reports as active.
	runningUnits = harnessDir + "/running"
	// loadedUnits lists the unit files that systemd saw at its last reload.
	loadedUnits   = harnessDir + "/loaded"
	listUnitFiles = "find " + adminUnitDir + " -type f | sort"

	amazonSystemctl = `case $1 in
daemon-reload) ` + listUnitFiles + ` >` + loadedUnits + ` ;;
is-active) [[ -e ` + runningUnits + `/${!#} ]] ;;
esac`

	userScripts = "/var/lib/cloud/instance/scripts"
	// As in cloud-init, a failing script doesn't stop the later ones.
	cloudFinal = `for script in $(LC_ALL=C ls ` + userScripts + `); do ` + userScripts + `/$script; done; exit 0`
)

// AmazonLinux is a Root with stand-ins for what userdata uses of an EKS image.
type AmazonLinux struct {
	*Root
	// Bootstrap names, in Calls, the step that makes the node join.
	Bootstrap string
}

// NewAmazonLinux makes a node for the eks or the nodeadm family.
func NewAmazonLinux(t testing.TB, family string) *AmazonLinux {
	t.Helper()
	n := &AmazonLinux{Root: NewRoot(t), Bootstrap: "nodeadm-run"}
	if family == "eks" {
		n.Bootstrap = "bootstrap.sh"
		n.StandIn("/etc/eks/bootstrap.sh")
	} else {
		n.StandInUnit("nodeadm-run.service")
	}
	n.StandInUnit("cloud-final.service", "containerd.service", "kubelet.service")
	n.StandInWith(harnessDir+"/services/cloud-final", cloudFinal)
	n.StandInWith("systemctl", amazonSystemctl)
	n.StandInWith("update-ca-trust", "cat /etc/pki/ca-trust/source/anchors/* >/etc/pki/tls/certs/ca-bundle.crt")
	n.WriteFile(loadedUnits, "", 0o644)
	n.Mkdir(userScripts, "/etc/pki/tls/certs")
	return n
}

// MarkRunning makes systemctl report a unit as active.
func (n *AmazonLinux) MarkRunning(unit string) {
	n.t.Helper()
	n.WriteFile(runningUnits+"/"+unit, "", 0o644)
}

// Joined reports whether the bootstrap step ran.
func (n *AmazonLinux) Joined() bool {
	n.t.Helper()
	return len(n.Calls(n.Bootstrap)) > 0
}

// Boot goes through a first boot, and returns all that it wrote to the logs.
// Unlike in RunCloudInit, scripts run in cloud-final.service, with its drop-ins.
func (n *AmazonLinux) Boot(userdata []byte) (console string) {
	n.t.Helper()
	var boothooks CloudInit
	for _, part := range ParseCloudInit(n.t, userdata).Parts {
		switch part.Type {
		case "text/cloud-boothook":
			boothooks.Parts = append(boothooks.Parts, part)
		case "text/x-shellscript":
			n.writePart(userScripts, part)
		}
	}
	for _, run := range n.RunCloudInit(boothooks) {
		console += run.Stdout + run.Stderr
	}
	if n.Bash(listUnitFiles).Must(n.t) != n.ReadFile(loadedUnits) {
		n.t.Fatalf("systemd wouldn't know of units written after the last daemon-reload: %q", n.CallLines("systemctl"))
	}
	console += n.RunUnit("cloud-final.service").Log
	if n.Bootstrap == "nodeadm-run" {
		console += n.RunUnit("nodeadm-run.service").Log
	}
	if n.Joined() {
		console += n.RunUnit("containerd.service").Log + n.RunUnit("kubelet.service").Log
	}
	return console + n.runQueuedUnits()
}

// runQueuedUnits runs the units that scripts started without waiting for them.
func (n *AmazonLinux) runQueuedUnits() (console string) {
	n.t.Helper()
	for _, line := range n.CallLines("systemctl") {
		unit, queued := strings.CutPrefix(line, "systemctl start --no-block ")
		if queued && (n.Joined() || !slices.Contains(n.Unit(unit).Words("Unit.Requires"), "nodeadm-run.service")) {
			console += n.RunUnit(unit).Log
		}
	}
	return console
}
