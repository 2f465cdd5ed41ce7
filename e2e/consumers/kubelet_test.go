package consumers_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const (
	// kubeletVersion is that of the kubelet which "make tools" installs.
	kubeletVersion = "1.34"
	// logConfig makes kubelet log the config that it ends up with.
	logConfig = "--v=5"
	// kubeletStarted is logged once the last part that can refuse a setting runs.
	kubeletStarted = "Starting Kubelet Plugin Manager"
	deadEndpoint   = "https://127.0.0.1:1"
)

// withoutAPIServer turns off what a kubelet with no kubeconfig refuses.
var withoutAPIServer = []string{"--authentication-token-webhook=false", "--authorization-mode=AlwaysAllow"}

// amazonBooter boots a family's image, and takes the command line that systemd gave kubelet.
func amazonBooter(family string) booter {
	return func(t *testing.T, r request) (*harness.Root, harness.Command) {
		node := newAmazonLinux(t, family)
		bootQuietly(t, node, r.render(t, family))
		command := node.KubeletCommand()
		command.Args = slices.Concat(command.Args, []string{noReadOnlyPort}, withoutAPIServer)
		return node.Root, command
	}
}

// windowsKubeletFlags returns what the bootstrap script adds to kubelet's command line.
func windowsKubeletFlags(t *testing.T, r request) []string {
	t.Helper()
	call := runWindows(t, r.render(t, "windows")).OnlyCall(harness.WindowsBootstrap)
	return append(strings.Fields(call.Option("-KubeletExtraArgs")), "--cluster-dns="+call.Option("-DNSClusterIP"))
}

// A booter takes a node of one family up to the start of kubelet.
type booter func(*testing.T, request) (*harness.Root, harness.Command)

// With drop-ins, or no config file, kubelet opens a fixed port that parallel tests would fight over.
const noReadOnlyPort = "--read-only-port=0"

var booters = map[string]booter{
	"eks":     amazonBooter("eks"),
	"nodeadm": amazonBooter("nodeadm"),
	"windows": func(t *testing.T, r request) (*harness.Root, harness.Command) {
		args := slices.Concat([]string{"kubelet", noReadOnlyPort}, windowsKubeletFlags(t, r), withoutAPIServer)
		return harness.NewRoot(t), harness.Command{Args: args}
	},
	"ignition": func(t *testing.T, r request) (*harness.Root, harness.Command) {
		node := startIgnition(t, r.with(object{"clusterEndpoint": deadEndpoint}))
		return node.Root, node.KubeletCommand()
	},
}

// loggedConfig returns the config in the log of a kubelet that ran with logConfig.
// It is of kubelet's internal type, whose field names have other capitals.
func loggedConfig(t *testing.T, log string) object {
	t.Helper()
	_, text, found := strings.Cut(log, `"KubeletConfiguration" configuration=<`)
	if !found {
		t.Fatalf("kubelet logged no config:\n%s", log)
	}
	var logged object
	expect.NoError(t, json.NewDecoder(strings.NewReader(text)).Decode(&logged))
	config := object{}
	for field, value := range logged {
		config[strings.ToLower(field)] = value
	}
	return config
}

// runKubelet takes kubelet through all of its start, and returns the config in effect.
func runKubelet(t *testing.T, root *harness.Root, command harness.Command) object {
	t.Helper()
	command.Args = append(slices.Clip(command.Args), logConfig)
	kubelet := root.StartKubelet(command)
	kubelet.WaitForLog(kubeletStarted)
	kubelet.Kill()
	if strings.Contains(kubelet.Log(), "lenient decoding") {
		t.Error("kubelet ignored a field of its config")
	}
	return loggedConfig(t, kubelet.Log())
}

func taintsIn(t *testing.T, config object) []taint {
	t.Helper()
	var taints []taint
	expect.NoError(t, json.Unmarshal([]byte(toJSON(t, config["registerwithtaints"])), &taints))
	return slices.Sorted(slices.Values(taints))
}

func labelsIn(args []string) map[string]string {
	labels := map[string]string{}
	for _, arg := range args {
		if list, ok := strings.CutPrefix(arg, "--node-labels="); ok {
			for label := range strings.SplitSeq(list, ",") {
				key, value, _ := strings.Cut(label, "=")
				labels[key] = value
			}
		}
	}
	return labels
}

func TestKubeletRunsWithTheSettingsAskedFor(t *testing.T) {
	t.Parallel()
	for family, boot := range booters {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			requests := spread(t, family)
			// These give kubelet nothing that the others don't.
			delete(requests, "example")
			delete(requests, "instance store")
			each(t, requests, func(t *testing.T, r request) {
				root, command := boot(t, r)
				config := runKubelet(t, root, command)

				want := r.kubeletSettings(t)
				expect.Equal(t, "labels", labelsIn(command.Args), want.Labels)
				expect.Equal(t, "taints", taintsIn(t, config), slices.Sorted(slices.Values(want.Taints)))
				for _, flag := range want.KubeletFlags {
					expect.Equal(t, "kubelet has "+flag, slices.Contains(command.Args, flag), true)
				}
				for field, value := range want.KubeletConfig {
					switch {
					case family == "windows" && field == "clusterDNS":
						value = []any{r.firstDNS(t)} // it takes one, and we warn
					case family == "eks" && field == "systemReserved":
						value = object(request(value.(object)).with(object{"pid": "100"})) // the image's own entry
					}
					expect.Equal(t, field, config[strings.ToLower(field)], value)
				}
				if family != "nodeadm" { // it derives the address itself
					expect.Equal(t, "first DNS address", config["clusterdns"].([]any)[0], any(r.firstDNS(t)))
				}
			})
		})
	}
}

// kubelet keeps only the last taints flag, and lets a flag hide the config's taints or map.
func TestKubeletUnitesCustomNodeConfigsWithTheRequest(t *testing.T) {
	t.Parallel()
	nodeConfig := func(kubelet string) string {
		return mimePart(nodeConfigType, "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: "+kubelet+"}\n")
	}
	root, command := booters["nodeadm"](t, minimal(t).with(object{
		"labels":        object{"request": "1"},
		"taints":        []string{"request:NoSchedule"},
		"kubeletConfig": object{"maxPods": 58, "systemReserved": object{"cpu": "10m"}},
		"customUserData": multipartOf("B",
			nodeConfig(`{flags: ["--register-with-taints=flag:NoExecute --node-labels=flag=1", --max-pods=9, --system-reserved=pid=10]}`),
			nodeConfig(`{config: {registerWithTaints: [{key: config, effect: NoSchedule}], systemReserved: {memory: 1Mi}}}`)),
	}))
	config := runKubelet(t, root, command)

	expect.Equal(t, "labels", slices.Sorted(maps.Keys(labelsIn(command.Args))), []string{"flag", "request"})
	expect.Equal(t, "taints", taintsIn(t, config), []taint{"config:NoSchedule", "flag:NoExecute", "request:NoSchedule"})
	expect.Equal(t, "max pods", toJSON(t, config["maxpods"]), "58")
	expect.Equal(t, "reservation", toJSON(t, config["systemreserved"]), `{"cpu":"10m","memory":"1Mi","pid":"10"}`)
}
