package nodeadm

import (
	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

var (
	gateTemplate   = family.NewTemplate[struct{}]("nodeadm/gate.conf.tmpl")
	postTemplate   = family.NewTemplate[[]host.File]("nodeadm/post-bootstrap.service.tmpl")
	scriptTemplate = family.NewTemplate[*cloudinit.Setup]("nodeadm/ready.sh.tmpl", cloudinit.Helpers)
)

var rewrittenFiles = map[string]string{
	"/etc/containerd/config.toml":         "spec.containerd.config in a NodeConfig in customUserData",
	"/etc/eks/kubelet/environment":        "kubeletFlags",
	"/etc/kubernetes/kubelet/config.json": "kubeletConfig",
	"/etc/kubernetes/pki/ca.crt":          "caBundle",
	"/var/lib/kubelet/kubeconfig":         "clusterName and clusterEndpoint",
}

// planSetup returns the host's set-up and the script that runs last, if any.
//
// nodeadm-run starts kubelet after cloud-init whether or not any script failed,
// so a drop-in holds it back until the last script has left its marker.
func planSetup(job *family.Job, h *host.Host) (*cloudinit.Setup, string) {
	warnOfLimits(job, h)
	setup := cloudinit.NewSetup(job, h, rewrittenFiles)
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

func warnOfLimits(job *family.Job, h *host.Host) {
	if len(h.CAs) > 0 {
		job.Warnf(report.Field("trustedCAs"), node.CodeLimitation,
			"AL2023 installs these after nodeadm's first call to EC2; if that call needs them, reach EC2 through a VPC endpoint in noProxy, "+
				"turn on the InstanceIdNodeName feature gate, or build them into the image")
	}
	if h.Proxy == nil {
		return
	}
	job.Warnf(report.Field("proxy"), node.CodeLimitation,
		"images before v20251007 ignore nodeadm's environment field, so their first call to EC2 goes without the proxy; use a newer image")
	if h.Proxy.HasPassword {
		job.Warnf(report.Field("proxy"), node.CodeLimitation,
			"nodeadm logs its environment, the proxy's password included; prefer a proxy that admits nodes by address")
	}
}
