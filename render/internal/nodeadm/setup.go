package nodeadm

import (
	"slices"

	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/linux"
	"github.com/userdataserver/userdata-server/render/internal/tmpl"
)

// installation is what the script that installs the steps is filled from.
type installation struct {
	*cloudinit.Setup
	Steps []host.File
}

var (
	gateTemplate    = tmpl.New[*cloudinit.Setup]("nodeadm/gate.conf.tmpl")
	postTemplate    = tmpl.New[struct{}]("nodeadm/post-bootstrap.service.tmpl")
	readyTemplate   = tmpl.New[*cloudinit.Setup]("nodeadm/ready.sh.tmpl", cloudinit.Helpers)
	runnerTemplate  = tmpl.New[*cloudinit.Setup]("nodeadm/run-steps.sh.tmpl", cloudinit.Helpers)
	installTemplate = tmpl.New[installation]("nodeadm/install-steps.sh.tmpl", cloudinit.Helpers)
)

const (
	runnerPath = linux.StateDir + "/run-steps"
	runPre     = "#!/bin/bash\nexec " + runnerPath + " pre-bootstrap\n"
	// installName sorts after the set-up script's name, and before those of unnamed parts.
	installName = "0-userdata-steps"
)

// withSetup returns the custom data's parts between the host's set-up and the steps.
//
// nodeadm-run starts kubelet after cloud-init whether or not any script failed,
// so a drop-in holds it back until preBootstrap has left its marker.
func (c *checker) withSetup() []cloudinit.Part {
	setup := cloudinit.NewSetup(c.Report, c.Machine, c.distribution())
	if !setup.HasScript() && len(setup.Pre)+len(setup.Post) == 0 {
		return setup.Parts(c.Report, c.parts, "")
	}
	setup.Early = []host.File{{
		Path: "/etc/systemd/system/nodeadm-run.service.d/10-userdata-gate.conf", Mode: host.Public, Content: gateTemplate.Fill(setup),
	}}
	// The form below would serve every request, but changed bytes replace nodes.
	if len(setup.Post) == 0 && !c.reboots() {
		return setup.Parts(c.Report, c.parts, readyTemplate.Fill(setup))
	}
	if len(setup.Post) > 0 {
		setup.Early = append(setup.Early, host.File{
			Path: "/etc/systemd/system/userdata-post-bootstrap.service", Mode: host.Public, Content: postTemplate.Fill(struct{}{}),
		})
	}
	// cloud-init runs users' scripts at the first boot only, even if a reboot cuts
	// them short. Its per-boot folder carries on from there.
	steps := slices.Concat(setup.Pre, setup.Post, []host.File{
		{Path: runnerPath, Mode: host.Executable, Content: runnerTemplate.Fill(setup)},
		{Path: "/var/lib/cloud/scripts/per-boot/zz-userdata-steps", Mode: host.Executable, Content: runPre},
	})
	setup.Own = steps
	install := cloudinit.NewPart(cloudinit.TypeScript, installTemplate.Fill(installation{setup, steps})).Named(installName)
	return setup.Parts(c.Report, append([]cloudinit.Part{install}, c.parts...), runPre)
}
