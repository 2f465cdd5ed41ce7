package render_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

func Example() {
	renderer := render.New() // keep one, and share it
	result, err := renderer.Render("nodeadm", &node.Options{
		ClusterName:     "demo",
		ClusterEndpoint: "https://api.example.com",
		CABundle:        node.Text(caPEM),
		ClusterCIDR:     "10.100.0.0/16",
		Labels:          map[string]string{"team": "payments"},
		Taints:          []node.Taint{{Key: "spot", Effect: node.NoSchedule}},
		KubeletConfig:   node.KubeletConfig{"maxPods": 58},
	}, render.Params{})
	if err != nil {
		log.Fatal(err)
	}
	_, kubelet, _ := strings.Cut(string(result.UserData), "  kubelet:\n")
	fmt.Print(kubelet)
	// Output:
	//     config:
	//       clusterDNS:
	//         - "10.100.0.10"
	//       maxPods: 58
	//     flags:
	//       - --node-labels=team=payments
	//       - --register-with-taints=spot:NoSchedule
	//
	// --==userdata==--
}

func ExampleRenderer_Render_faults() {
	options, err := render.Parse([]byte("clusterName: demo\nlabels: {node-role.kubernetes.io/edge: ''}\n"))
	if err != nil {
		log.Fatal(err)
	}
	_, err = render.New().Render("eks", options, render.Params{})
	if invalid, ok := errors.AsType[*node.InvalidError](err); ok {
		for _, finding := range invalid.Findings {
			fmt.Println(finding.Code, finding.Field)
		}
	}
	// Output:
	// required caBundle
	// required clusterEndpoint
	// restricted-label labels[node-role.kubernetes.io/edge]
}
