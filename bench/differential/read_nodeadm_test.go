package differential

import (
	"encoding/json"
	"net/netip"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
)

type nodeConfig struct {
	Kind string
	Spec struct {
		Kubelet struct {
			Config map[string]any
			Flags  []string
			Others map[string]any `yaml:",inline"`
		}
		Others map[string]any `yaml:",inline"`
	}
}

// readNodeadm merges the NodeConfigs in order: the later wins, and flags are joined.
func (s settings) readNodeadm(userdata string) error {
	parts, err := readParts(userdata)
	if err != nil {
		return err
	}
	var flags []string
	for _, p := range parts {
		if p.mediaType != typeNodeConfig {
			continue
		}
		var config nodeConfig
		if err := yaml.Unmarshal([]byte(p.raw), &config); err != nil {
			return err
		}
		if config.Kind != "NodeConfig" {
			s["notNodeConfig/"+p.filename] = p.raw
		}
		if err := parseContainerdConfig(config.Spec.Others); err != nil {
			return err
		}
		for section, value := range config.Spec.Others {
			s.merge(section, value)
		}
		s.merge("kubelet", config.Spec.Kubelet.Config)
		s.merge("nodeadm", config.Spec.Kubelet.Others)
		flags = append(flags, config.Spec.Kubelet.Flags...)
	}
	if s[dnsPath] == "" {
		s.setDNS(tenthAddress(s["cluster/cidr"]))
	}
	if err := s.takeConfigTaints(); err != nil {
		return err
	}
	if err := s.applyFlags(strings.Join(flags, " ")); err != nil {
		return err
	}
	return s.readCloudInit(parts)
}

// parseContainerdConfig turns the TOML text into tables, which nodeadm merges by key.
func parseContainerdConfig(spec object) error {
	containerd, _ := spec["containerd"].(object)
	text, given := containerd["config"].(string)
	if !given {
		return nil
	}
	tables := object{}
	containerd["config"] = tables
	return toml.Unmarshal([]byte(text), &tables)
}

func (s settings) takeConfigTaints() error {
	const path = "kubelet/registerWithTaints"
	if s[path] == "" {
		return nil
	}
	var taints []corev1.Taint
	if err := json.Unmarshal([]byte(s[path]), &taints); err != nil {
		return err
	}
	delete(s, path)
	for _, taint := range taints {
		if err := s.addTaint(taint.Key, taint.Value, string(taint.Effect)); err != nil {
			return err
		}
	}
	return nil
}

// tenthAddress derives the DNS address by editing text, as the EKS images do.
func tenthAddress(cidr string) string {
	network, _, _ := strings.Cut(cidr, "/")
	if isIPv6(network) {
		return network + "a"
	}
	return network[:strings.LastIndexByte(network, '.')+1] + "10"
}

func isIPv6(address string) bool {
	parsed, err := netip.ParseAddr(address)
	return err == nil && parsed.Is6()
}
