package cloudinit

import (
	"slices"

	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/linux"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/tmpl"
	"github.com/userdataserver/userdata-server/render/node"
)

// Setup is a Linux plan as cloud-init carries it out: a boothook and a script
// before the custom data, and the family's join step after it.
type Setup struct {
	*linux.Plan
	// Early are written at every boot, before cloud-init fetches any package.
	Early []host.File
	// Files are those for the registries, then the request's.
	Files   []host.File
	Secrets []host.SecretFile
}

// Helpers is the template that defines "files" and "pre-bootstrap".
const Helpers = "linux/helpers.sh.tmpl"

var (
	boothookTemplate = tmpl.New[*Setup]("linux/boothook.sh.tmpl", Helpers)
	setupTemplate    = tmpl.New[*Setup]("linux/setup.sh.tmpl", Helpers)
)

// NewSetup plans the machine's set-up on a distribution.
func NewSetup(r *report.Report, m *model.Machine, d *linux.Distribution) *Setup {
	s := &Setup{Plan: linux.NewPlan(r, d, m.Host, node.Containerd), Secrets: m.Host.SecretFiles}
	s.Files = m.Host.WithFiles(r, slices.Concat(s.Mirrors, s.Logins))
	d.CheckFiles(r, s.Generated(), m.Host.All())
	return s
}

// HasScript reports whether there is a set-up script, which the join must wait for.
func (s *Setup) HasScript() bool {
	return s.Environment != nil || len(s.Files)+len(s.Secrets) > 0
}

// Parts returns the whole document's parts: the set-up, the custom data, and then
// the script of the join step, unless it is empty, named so that it runs after all others.
func (s *Setup) Parts(r *report.Report, custom []Part, join string) []Part {
	parts := make([]Part, 0, len(custom)+3)
	if s.Environment != nil || len(s.Early) > 0 {
		parts = append(parts, NewPart(TypeBoothook, boothookTemplate.Fill(s)))
	}
	if s.HasScript() {
		parts = append(parts, NewPart(TypeScript, setupTemplate.Fill(s)).Named(firstName))
	}
	parts = append(parts, custom...)
	if name := arrange(r, parts); join != "" {
		parts = append(parts, NewPart(TypeScript, join).Named(name))
	}
	return parts
}
