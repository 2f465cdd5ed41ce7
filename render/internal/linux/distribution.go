package linux

import "github.com/userdataserver/userdata-server/render/internal/report"

// Distribution is what differs between Linux images.
type Distribution struct {
	// Name is for messages.
	Name report.Known
	// CAAnchor is the path of a trusted CA, with %d for its number.
	CAAnchor string
	// UpdateTrust is the command that rebuilds CABundle from the anchors.
	UpdateTrust, CABundle string
	// EnvironmentUnits are the services that get the proxy from a drop-in each.
	EnvironmentUnits []string

	// ReadOnly are folders in which no file can be written, but for those in Writable.
	ReadOnly, Writable []string
	// RootFolders, unless empty, are the only names that may be in /, which is immutable.
	RootFolders []string
	// Hidden are folders that are mounted over after our files have been written.
	Hidden []string
	// Folders are those that the image has, beyond the usual ones of Linux.
	Folders []string
	// Essential maps the image's files that must not be replaced to what the node would lose.
	Essential map[string]report.Known
	// Rewritten maps the files that the bootstrap writes anew to what to use instead.
	Rewritten map[string]report.Known
	// RewrittenAtBoot does the same for files that last only until the next boot.
	RewrittenAtBoot map[string]report.Known
	// KubeletVariables are those in kubelet's unit that carry the node's settings.
	KubeletVariables []KubeletVariable
	// JoinUnits must run for the node to join, and NeededUnits must at least not be masked.
	JoinUnits, NeededUnits []string
}

// KubeletVariable is a variable that kubelet's unit puts on its command line.
type KubeletVariable struct {
	Name string
	// DropIn is the name of the drop-in that sets it. It is "" for a variable from an
	// EnvironmentFile, which beats every Environment line.
	DropIn string
	// Carries says what is lost with it.
	Carries report.Known
}

// AmazonLinux returns what Amazon Linux 2 and 2023 have in common.
func AmazonLinux(name report.Known) *Distribution {
	return &Distribution{
		Name:        name,
		CAAnchor:    "/etc/pki/ca-trust/source/anchors/userdata-%d.crt",
		UpdateTrust: "update-ca-trust extract",
		CABundle:    "/etc/pki/tls/certs/ca-bundle.crt",
		// cloud-config installs packages, and cloud-final runs the users' scripts.
		EnvironmentUnits: []string{"cloud-config", "cloud-final", "containerd", "docker", "kubelet", "nodeadm-run", "sandbox-image"},
	}
}
