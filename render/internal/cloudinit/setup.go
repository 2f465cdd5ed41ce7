package cloudinit

import (
	"fmt"

	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/node"
)

// Setup is the work on an Amazon Linux node that comes before the custom data,
// and the scripts that come after it.
type Setup struct {
	// Early are written at every boot, before cloud-init fetches any package.
	Early []host.File
	CAs   []host.File
	// Environment is nil without a proxy or CAs.
	Environment *host.File
	Files       []host.File
	Secrets     []host.SecretFile
	Pre, Post   []host.File
}

// Helpers is the template that defines "files" and "pre-bootstrap".
const Helpers = "linux/helpers.sh.tmpl"

var (
	boothookTemplate = family.NewTemplate[*Setup]("linux/boothook.sh.tmpl", Helpers)
	setupTemplate    = family.NewTemplate[*Setup]("linux/setup.sh.tmpl", Helpers)
)

// NewSetup plans the host's set-up. rewritten are the files that the family's
// bootstrap writes anew, each with the option to use instead.
func NewSetup(job *family.Job, h *host.Host, rewritten map[string]string) *Setup {
	s := &Setup{Secrets: h.SecretFiles, Pre: h.PreFiles(), Post: h.PostFiles()}
	for i, ca := range h.CAs {
		s.CAs = append(s.CAs, host.File{Path: fmt.Sprintf("/etc/pki/ca-trust/source/anchors/userdata-%d.crt", i), Mode: host.Public, Content: ca})
	}
	if environment, ok := h.Environment("/etc/pki/tls/certs/ca-bundle.crt"); ok {
		s.Environment = &environment
	}
	s.Files = h.WithFiles(job, append(h.ContainerdFiles(host.LinuxHostsPath), h.LoginFiles(host.KubeletLoginsPath)...))
	for _, file := range h.All() {
		if instead := rewritten[file.Path]; instead != "" {
			job.Errorf(file.At.Child("path"), node.CodeConflict, "the %s bootstrap writes this file anew, so yours would be lost; use %s", job.Family.Name, instead)
		}
	}
	return s
}

// HasScript reports whether there is a set-up script, which bootstrap must wait for.
func (s *Setup) HasScript() bool {
	return s.Environment != nil || len(s.Files)+len(s.Secrets) > 0
}

// Parts returns the whole document's parts: the set-up, the custom data, and
// then lastScript, unless it is empty, named so that it runs after all others.
func (s *Setup) Parts(job *family.Job, custom []Part, lastScript string) []Part {
	parts := make([]Part, 0, len(custom)+4)
	if s.Environment != nil || len(s.Early) > 0 {
		parts = append(parts, NewPart(TypeBoothook, boothookTemplate.Fill(s)))
	}
	if s.HasScript() {
		parts = append(parts, NewPart(TypeScript, setupTemplate.Fill(s)).Named(firstName))
	}
	parts = append(parts, custom...)
	if name := arrange(job, parts); lastScript != "" {
		parts = append(parts, NewPart(TypeScript, lastScript).Named(name))
	}
	return parts
}
