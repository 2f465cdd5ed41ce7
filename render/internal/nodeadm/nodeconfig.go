package nodeadm

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/customdata"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/schema"
	"github.com/userdataserver/userdata-server/render/node"
)

const apiVersion, kind = "node.eks.aws/v1alpha1", "NodeConfig"

// nodeConfigSchema is written out because the published Go types lack the newer fields.
var nodeConfigSchema = schema.For[struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Metadata   map[string]any `json:"metadata"`
	Spec       struct {
		Cluster struct {
			Name                 string `json:"name"`
			APIServerEndpoint    string `json:"apiServerEndpoint"`
			CertificateAuthority string `json:"certificateAuthority"`
			CIDR                 string `json:"cidr"`
			EnableOutpost        bool   `json:"enableOutpost"`
			ID                   string `json:"id"`
		} `json:"cluster"`
		Containerd struct {
			Config          string         `json:"config"`
			BaseRuntimeSpec map[string]any `json:"baseRuntimeSpec"`
		} `json:"containerd"`
		FeatureGates map[string]bool `json:"featureGates"`
		Instance     struct {
			Environment  map[string]map[string]string `json:"environment"`
			LocalStorage struct {
				Strategy       string   `json:"strategy"`
				MountPath      string   `json:"mountPath"`
				DisabledMounts []string `json:"disabledMounts"`
			} `json:"localStorage"`
			Network struct {
				Nameservers []string `json:"nameservers"`
				Domains     []string `json:"domains"`
			} `json:"network"`
		} `json:"instance"`
		Kubelet struct {
			Config            map[string]any `json:"config"`
			Flags             []string       `json:"flags"`
			MaxPodsExpression string         `json:"maxPodsExpression"`
		} `json:"kubelet"`
	} `json:"spec"`
}]()

// nodeConfig is a NodeConfig from custom data.
type nodeConfig struct {
	model.Contribution
	spec tree.Map
	// at is the place of spec.
	at report.Place
}

func (n *nodeConfig) setting(path ...string) model.Setting {
	return model.Setting{Value: tree.As[string](n.spec, path...), At: n.at.Child(strings.Join(path, "."))}
}

func parseNodeConfig(c *customdata.Input, part cloudinit.Part) *nodeConfig {
	root := c.ParseYAML(part.Doc, part.Body)
	if root == nil {
		return nil
	}
	document.ReadAsKubernetes(root)
	checker := schema.Checker{Report: &c.Report}
	checked, _ := checker.Check(document.FreeForm(root), nodeConfigSchema, part.Doc.Root()).(tree.Map)
	if checked["apiVersion"] != apiVersion || checked["kind"] != kind {
		c.Errorf(part.Doc.Line(root.Line), node.CodeInvalid, "nodeadm needs apiVersion: "+apiVersion+" and kind: "+kind+" in each document")
	}
	n := &nodeConfig{spec: tree.As[tree.Map](checked, "spec"), at: part.Doc.Root().Child("spec")}
	n.Name, n.Endpoint = n.setting("cluster", "name"), n.setting("cluster", "apiServerEndpoint")
	n.CA, n.CIDR = n.setting("cluster", "certificateAuthority"), n.setting("cluster", "cidr")
	n.ComputesMaxPods = tree.As[string](n.spec, "kubelet", "maxPodsExpression") != ""
	n.Kubelet.AddConfig(checker, tree.As[tree.Map](n.spec, "kubelet", "config"), n.at.Child("kubelet.config"))
	n.Kubelet.AddFlags(&c.Report, c.Version, tree.Strings(tree.Get(n.spec, "kubelet", "flags")), n.at.Child("kubelet.flags"))
	n.checkValues(c)
	return n
}

// checkValues reports what nodeadm fails on even when a later NodeConfig replaces it.
func (n *nodeConfig) checkValues(c *customdata.Input) {
	if _, err := base64.StdEncoding.DecodeString(n.CA.Value); err != nil {
		c.Errorf(n.CA.At, node.CodeInvalid, "nodeadm needs base64 of the PEM here; encode it, or remove it and use caBundle")
	}
	strategies := []string{string(node.RAID0), string(node.RAID10), string(node.Mount)}
	if strategy := n.setting("instance", "localStorage", "strategy"); strategy.Value != "" && !slices.Contains(strategies, strategy.Value) {
		c.Errorf(strategy.At, node.CodeInvalid, "must be %s", report.OneOf(strategies...))
	}
	if config := n.setting("containerd", "config"); config.Value != "" {
		parsed, err := c.TOML.Parse(config.Value)
		if err != nil {
			c.Errorf(config.At, node.CodeSyntax, "containerd's config can't be read: in its own %s", err.Error())
		}
		for _, plugin := range tree.As[tree.Map](parsed, "plugins") {
			if settings, _ := plugin.(tree.Map); tree.Get(settings, "registry", "mirrors") != nil && tree.Get(settings, "registry", "config_path") != "" {
				c.Errorf(config.At, node.CodeConflict,
					"containerd refuses registry.mirrors beside the config_path that nodeadm sets; use the registries option")
			}
		}
	}
}
