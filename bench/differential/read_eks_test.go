package differential

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const bootstrapPath = "/etc/eks/bootstrap.sh"

func (s settings) readEKS(userdata string) error {
	parts, err := readParts(userdata)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(parts, func(p part) bool { return strings.Contains(p.text, bootstrapPath) })
	if i < 0 {
		return errors.New("no part calls bootstrap.sh")
	}
	if err := s.readBootstrapScript(parts[i].text); err != nil {
		return err
	}
	parts[i].text = bootstrapStep
	return s.readCloudInit(parts)
}

func (s settings) readBootstrapScript(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		words, err := expand.Fields(nil, call.Args...)
		if err != nil {
			return err
		}
		switch words[0] {
		case "jq":
			err = s.patchConfig(words[1:])
		case bootstrapPath:
			err = s.bootstrap(words[1], words[2:])
		case "set", "exec", "tee", "logger", "printf": // logging, and saving what jq made
		default:
			err = fmt.Errorf("unknown command %q", words)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s settings) patchConfig(args []string) error {
	if len(args) < 4 || args[0] != "--argjson" || args[3] != ". * $"+args[1] {
		return fmt.Errorf("unknown use of jq: %q", args)
	}
	var patch map[string]any
	err := json.Unmarshal([]byte(args[2]), &patch)
	s.merge("kubelet", patch)
	return err
}

// bootstrap does to the settings what bootstrap.sh does.
func (s settings) bootstrap(clusterName string, args []string) error {
	if len(args)%2 != 0 {
		return fmt.Errorf("every option of bootstrap.sh takes one separate value: %q", args)
	}
	s["cluster/name"], s["cluster/ipFamily"], s["useMaxPods"] = clusterName, "ipv4", "true"
	for _, overwritten := range []string{dnsPath, "kubelet/evictionHard", "kubelet/kubeReserved"} {
		s.remove(overwritten)
	}
	paths := map[string]string{
		"--apiserver-endpoint": "cluster/apiServerEndpoint", "--b64-cluster-ca": "cluster/certificateAuthority",
		"--ip-family": "cluster/ipFamily", "--service-ipv6-cidr": "cluster/cidr",
		"--use-max-pods": "useMaxPods", "--local-disks": "localDisks",
	}
	var extraArgs string
	for option := range slices.Chunk(args, 2) {
		switch name, value := option[0], option[1]; {
		case name == "--kubelet-extra-args":
			extraArgs = value
		case name == "--dns-cluster-ip":
			s.setDNS(value)
		case paths[name] != "":
			s[paths[name]] = value
		default:
			return fmt.Errorf("unknown option %q of bootstrap.sh", name)
		}
	}
	if s["useMaxPods"] == "true" {
		s.remove("kubelet/maxPods")
	}
	// The flags reach kubelet between single quotes in a systemd unit.
	if unsafeInUnit.MatchString(strings.ReplaceAll(extraArgs, "%%", "")) {
		return fmt.Errorf("systemd would change or drop %q", extraArgs)
	}
	return s.applyFlags(strings.ReplaceAll(extraArgs, "%%", "%"))
}

var unsafeInUnit = regexp.MustCompile(`%[[:alnum:]]|['\\\n]`)
