package hostsetup

import (
	"fmt"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const bootstrapToken = "abcdef.0123456789abcdef"

// trustStore is how a distribution takes CAs.
type trustStore struct{ anchors, update, bundle string }

var (
	amazonTrust  = trustStore{"/etc/pki/ca-trust/source/anchors/*", "update-ca-trust", "/etc/pki/tls/certs/ca-bundle.crt"}
	fedoraTrust  = trustStore{"/etc/pki/ca-trust/source/anchors/*", "update-ca-trust", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"}
	flatcarTrust = trustStore{"/etc/ssl/certs/*.pem", "update-ca-certificates", "/etc/ssl/certs/ca-certificates.crt"}
)

// image is a kind of Linux node.
type image struct {
	family, variant, runtime string
	// bootstrap is the stand-in whose call makes the node join.
	bootstrap string
	trust     trustStore
}

var (
	al2               = image{"eks", "", "containerd", "bootstrap.sh", amazonTrust}
	al2023            = image{"nodeadm", "", "containerd", "nodeadm-run", amazonTrust}
	flatcarContainerd = image{"ignition", "flatcar", "containerd", "kubelet", flatcarTrust}
	flatcarCRIO       = image{"ignition", "flatcar", "crio", "kubelet", flatcarTrust}
	fedoraContainerd  = image{"ignition", "fcos", "containerd", "kubelet", fedoraTrust}
	fedoraCRIO        = image{"ignition", "fcos", "crio", "kubelet", fedoraTrust}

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
			"bootstrapToken":   bootstrapToken,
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
	*harness.Root
	image
	t     *testing.T
	start func(userdata []byte) (console string)
}

func newLinuxNode(t *testing.T, i image) *linuxNode {
	t.Helper()
	n := &linuxNode{image: i, t: t}
	if i.family == "ignition" {
		machine := newIgnitionNode(t, i)
		n.Root, n.start = machine.Root, func(userdata []byte) string {
			machine.provision(userdata, nil)
			return machine.boot().console
		}
	} else {
		machine := harness.NewAmazonLinux(t, i.family)
		n.Root, n.start = machine.Root, machine.Boot
		n.StandIn("mark")
	}
	return n
}

// boot renders the options and boots with them.
func (n *linuxNode) boot(options object, profile string) {
	n.t.Helper()
	n.t.Log("console: ", n.start(n.render(n.t, options, profile)))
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
