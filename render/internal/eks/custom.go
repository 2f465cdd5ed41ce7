package eks

import (
	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/customdata"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/script"
	"github.com/userdataserver/userdata-server/render/node"
)

var dialect = cloudinit.Dialect{
	Takes: "a script starting with #!, YAML starting with #cloud-config, or MIME multipart of those",
	Traps: []script.Trap{
		{
			Text: "/etc/eks/bootstrap.sh", Code: node.CodeCallsBootstrap,
			Message: "uses bootstrap.sh, which the generated script calls again with the request's options; remove the call, or use the custom family",
		},
		{
			Text: "nodeadm init", Code: node.CodeMigration,
			Message: "Amazon Linux 2 has no nodeadm; use the nodeadm family for AL2023",
		},
		{
			Text: "export ", With: []string{"USE_MAX_PODS=", "KUBELET_EXTRA_ARGS=", "CONTAINER_RUNTIME=", "SERVICE_IPV4_CIDR=", "DNS_CLUSTER_IP="},
			Code:    node.CodeMigration,
			Message: "each script has its own environment, so this variable won't reach bootstrap.sh; set the request's option instead",
		},
		{
			Text: "kubelet-config.json", With: []string{"maxPods", "clusterDNS", "evictionHard", "kubeReserved"},
			Code:    node.CodeMigration,
			Message: "bootstrap.sh runs later and overwrites this key in kubelet-config.json; set it in kubeletConfig instead",
		},
		{
			Text: "/etc/containerd/config.toml", Code: node.CodeMigration,
			Message: "bootstrap.sh runs later and replaces this file; change /etc/eks/containerd/containerd-config.toml instead",
		},
	},
}

// ParseCustom splits the data into cloud-init's parts.
func (Family) ParseCustom(c *customdata.Input) model.Custom {
	return &cloudinit.Custom{Parts: dialect.Parse(c)}
}
