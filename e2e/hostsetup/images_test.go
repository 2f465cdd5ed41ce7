package hostsetup

import (
	"fmt"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// The units that Ignition output adds.
const (
	trustUnit     = "userdata-trust.service"
	preUnit       = "userdata-pre-bootstrap.service"
	postUnit      = "userdata-post-bootstrap.service"
	manifestsUnit = "userdata-manifests.service"
	progressUnit  = "userdata-report-progress.service"
)

// image is a kind of Linux node.
type image struct {
	base                     harness.Image
	family, variant, runtime string
	// bootstrap is the stand-in whose call makes the node join.
	bootstrap string
}

var (
	al2               = image{harness.AL2, "eks", "", "containerd", "bootstrap.sh"}
	al2023            = image{harness.AL2023, "nodeadm", "", "containerd", "nodeadm-run"}
	flatcarContainerd = image{harness.Flatcar, "ignition", "flatcar", "containerd", "kubelet"}
	flatcarCRIO       = image{harness.Flatcar, "ignition", "flatcar", "crio", "kubelet"}
	fedoraContainerd  = image{harness.FedoraCoreOS, "ignition", "fcos", "containerd", "kubelet"}
	fedoraCRIO        = image{harness.FedoraCoreOS, "ignition", "fcos", "crio", "kubelet"}

	amazonImages   = []image{al2, al2023}
	ignitionImages = []image{flatcarContainerd, flatcarCRIO, fedoraContainerd, fedoraCRIO}
	linuxImages    = append(amazonImages, ignitionImages...)
)

func (i image) String() string {
	if i.variant == "" {
		return i.family
	}
	return i.variant + "-" + i.runtime
}

func (i image) render(t *testing.T, options object, profile string) []byte {
	t.Helper()
	if i.family == "ignition" {
		options = object{
			"bootstrapToken":   harness.BootstrapToken,
			"containerRuntime": i.runtime,
			"ignition":         object{"variant": i.variant},
		}.with(options)
	}
	return render(t, i.family, options, profile)
}

// customData runs one shell command, in the family's own format.
func (i image) customData(command string) string {
	if i.family != "ignition" {
		return "#!/bin/bash\n" + command + "\n"
	}
	return fmt.Sprintf(`variant: %s
version: %s
systemd:
  units:
    - name: custom.service
      enabled: true
      contents: |
        [Unit]
        After=network-online.target
        Before=userdata-pre-bootstrap.service kubelet.service
        [Service]
        Type=oneshot
        ExecStart=/bin/bash -c '%s'
        [Install]
        WantedBy=multi-user.target
`, i.variant, map[string]string{"flatcar": "1.0.0", "fcos": "1.4.0"}[i.variant], command)
}

// linuxNode is a machine of any image, which has yet to boot.
type linuxNode struct {
	*harness.Machine
	image
	trust harness.TrustStore
	t     *testing.T
}

func newLinuxNode(t *testing.T, i image) *linuxNode {
	t.Helper()
	return &linuxNode{harness.NewMachine(t, i.base), i, i.base.Trust(), t}
}

// boot renders the options and boots with them. On Ignition, whose units are
// all the userdata's, it also verifies those.
func (n *linuxNode) boot(options object, profile string) {
	n.t.Helper()
	n.Boot(n.render(n.t, options, profile))
	if n.family == "ignition" {
		n.VerifyUnits(n.Glob("/etc/systemd/system/*.service")...)
	}
}

// addDropIn changes one of the image's units.
func (n *linuxNode) addDropIn(unit, content string) {
	n.t.Helper()
	n.WriteFile("/usr/lib/systemd/system/"+unit+".d/test.conf", content, 0o644)
}

// outcome tells how a unit's start went in this boot.
func (n *linuxNode) outcome(unit string) string {
	n.t.Helper()
	switch {
	case n.Property(unit, "LoadState") != "loaded":
		return "missing"
	case n.Property(unit, "ConditionTimestampMonotonic") == "0":
		return "never tried"
	case n.Property(unit, "ConditionResult") == "no":
		return "skipped"
	case n.State(unit) == "failed":
		return "failed"
	default:
		return "started"
	}
}

// onEach runs a test on a new node of each image.
func onEach(t *testing.T, images []image, test func(t *testing.T, node *linuxNode)) {
	t.Parallel()
	for _, i := range images {
		t.Run(i.String(), func(t *testing.T) {
			t.Parallel()
			test(t, newLinuxNode(t, i))
		})
	}
}
