package nodeadm

import (
	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/linux"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/tmpl"
	"github.com/userdataserver/userdata-server/render/node"
)

var (
	gateTemplate   = tmpl.New[struct{}]("nodeadm/gate.conf.tmpl")
	postTemplate   = tmpl.New[[]host.File]("nodeadm/post-bootstrap.service.tmpl")
	scriptTemplate = tmpl.New[*cloudinit.Setup]("nodeadm/ready.sh.tmpl", cloudinit.Helpers)
)

var distribution = func() *linux.Distribution {
	d := linux.AmazonLinux("AL2023")
	d.Rewritten = map[string]report.Known{
		"/etc/containerd/config.toml":         "spec.containerd.config in a NodeConfig in customUserData",
		"/etc/eks/kubelet/environment":        "kubeletFlags",
		"/etc/kubernetes/kubelet/config.json": "kubeletConfig",
		"/etc/kubernetes/pki/ca.crt":          "caBundle",
		"/var/lib/kubelet/kubeconfig":         "clusterName and clusterEndpoint",
	}
	return d
}()

// planSetup returns the host's set-up and the script that runs last, if any.
//
// nodeadm-run starts kubelet after cloud-init whether or not any script failed,
// so a drop-in holds it back until the last script has left its marker.
func planSetup(r *report.Report, m *model.Machine) (*cloudinit.Setup, string) {
	warnOfLimits(r, m.Host)
	setup := cloudinit.NewSetup(r, m, distribution)
	if !setup.HasScript() && len(setup.Pre)+len(setup.Post) == 0 {
		return setup, ""
	}
	setup.Early = []host.File{{
		Path: "/etc/systemd/system/nodeadm-run.service.d/10-userdata-gate.conf", Mode: host.Public, Content: gateTemplate.Fill(struct{}{}),
	}}
	if len(setup.Post) > 0 {
		setup.Early = append(setup.Early, host.File{
			Path: "/etc/systemd/system/userdata-post-bootstrap.service", Mode: host.Public, Content: postTemplate.Fill(setup.Post),
		})
	}
	return setup, scriptTemplate.Fill(setup)
}

func warnOfLimits(r *report.Report, h *host.Host) {
	if len(h.CAs) > 0 {
		r.Warnf(report.Field("trustedCAs"), node.CodeLimitation,
			"AL2023 installs these after nodeadm's first call to EC2; if that call needs them, reach EC2 through a VPC endpoint in noProxy, "+
				"turn on the InstanceIdNodeName feature gate, or build them into the image")
	}
	if h.Proxy == nil {
		return
	}
	r.Warnf(report.Field("proxy"), node.CodeLimitation,
		"images before v20251007 ignore nodeadm's environment field, so their first call to EC2 goes without the proxy; use a newer image")
	if h.Proxy.HasPassword {
		r.Warnf(report.Field("proxy"), node.CodeLimitation,
			"nodeadm logs its environment, the proxy's password included; prefer a proxy that admits nodes by address")
	}
}
