// Command boot renders a request, boots it as the tests do, and opens a shell
// in the node. Arguments after the flags go to "userdata-server render".
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

var (
	family      = flag.String("family", "ignition", "eks, nodeadm, ignition or kubeadm")
	requestFile = flag.String("request", "", "the request's file, in YAML or JSON")
	inQEMU      = flag.Bool("qemu", false, "boot in qemu, and join a real control plane (ignition and kubeadm)")
)

// object is a request or an Ignition config, or a part of one.
type object = map[string]any

// session runs boot as a test, since that is what the harness reports to.
type session struct{}

func (session) Run() int {
	matchAll := func(_, _ string) (bool, error) { return true, nil }
	testing.Main(matchAll, []testing.InternalTest{{Name: "boot", F: boot}}, nil, nil)
	return 0
}

func main() { harness.Main(session{}) }

func boot(t *testing.T) {
	content, err := os.ReadFile(*requestFile)
	expect.NoError(t, err)
	request := object{}
	expect.NoError(t, yaml.Unmarshal(content, &request))

	image := harness.ImageFor(*family)
	if image == "" {
		t.Fatalf("there is no image for %s", *family)
	}
	if block, _ := request["ignition"].(object); block["variant"] == "fcos" {
		image = harness.FedoraCoreOS
	}
	if *inQEMU {
		bootGuest(t, image, request)
		return
	}
	machine := harness.NewMachine(t, image)
	machine.Start(render(t, request))
	fmt.Println("The node is booting. Try: systemctl is-system-running --wait; journalctl. Leave the shell to end it.")
	machine.Shell()
}

func bootGuest(t *testing.T, image harness.Image, request object) {
	guest := harness.NewGuest(t, image)
	guest.Disk.StandInForMetadata()
	cluster := harness.StartControlPlane(t)
	if image == harness.KubeadmImage {
		cluster.InitKubeadm(harness.BootstrapToken)
	} else {
		cluster.AllowBootstrap(harness.BootstrapToken)
	}
	request["clusterEndpoint"], request["caBundle"] = cluster.GuestURL, string(cluster.CA.CertPEM)
	request["bootstrapToken"] = harness.BootstrapToken
	guest.Disk.WriteFile("/root/.kube/config", harness.FromGuest(cluster.AdminKubeconfig), 0o600)
	guest.Start(render(t, request))
	fmt.Println("The node is booting. Try: journalctl --follow; kubectl get nodes. Leave the shell to end it.")
	guest.Shell()
}

func render(t *testing.T, request object) []byte {
	body, err := json.Marshal(request)
	expect.NoError(t, err)
	flags := append([]string{"--compress=never", "--max-size=0"}, flag.Args()...)
	result := harness.TryRender(t, *family, string(body), flags...)
	userdata := []byte(result.Must(t))
	fmt.Print(result.Stderr)
	if *family == "ignition" {
		return withoutDownloads(t, userdata)
	}
	return userdata
}

// withoutDownloads drops the files that Ignition would try for ever to fetch.
func withoutDownloads(t *testing.T, userdata []byte) []byte {
	var config object
	expect.NoError(t, json.Unmarshal(userdata, &config))
	if storage, ok := config["storage"].(object); ok {
		files, _ := storage["files"].([]any)
		storage["files"] = slices.DeleteFunc(files, func(file any) bool {
			contents, _ := file.(object)["contents"].(object)
			source, _ := contents["source"].(string)
			remote := source != "" && !strings.HasPrefix(source, "data:")
			if remote {
				fmt.Printf("Left out, as the node has no network: %s\n", source)
			}
			return remote
		})
	}
	userdata, err := json.Marshal(config)
	expect.NoError(t, err)
	return userdata
}
