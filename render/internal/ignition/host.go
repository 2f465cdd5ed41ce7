package ignition

import (
	"fmt"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// addHost adds the proxy, CAs, registries and scripts.
func (b *builder) addHost(h *host.Host) {
	b.Proxy = h.Proxy
	for i, ca := range h.CAs {
		b.generate(fmt.Sprintf(b.os.anchor, i), host.Public, ca)
		b.CASlots = append(b.CASlots, b.slot(ca))
	}
	if environment, ok := h.Environment(b.os.caBundle); ok {
		b.generated, b.HasEnvironment = append(b.generated, environment), true
	}
	if b.Runtime == node.CRIO {
		b.generated = append(b.generated, h.CRIOFiles()...)
	} else {
		b.generated = append(b.generated, h.ContainerdFiles(host.LinuxHostsPath)...)
	}
	logins := h.LoginFiles(host.KubeletLoginsPath)
	b.HasLogins = len(logins) > 0
	b.generated = append(b.generated, logins...)
	for _, script := range h.PreFiles() {
		b.generated, b.Pre = append(b.generated, script), append(b.Pre, script.Path)
	}
	for _, script := range h.PostFiles() {
		b.generated, b.Post = append(b.generated, script), append(b.Post, script.Path)
	}
}

// addFiles gives every file a slot, the request's own too.
func (b *builder) addFiles(h *host.Host) {
	for _, f := range h.Files {
		writable := !strings.HasPrefix(f.Path, "/usr/") || b.Variant == node.FedoraCoreOS && strings.HasPrefix(f.Path, "/usr/local/")
		if top, _, _ := strings.Cut(f.Path[1:], "/"); !writable || slices.Contains(readOnlyLinks, top) {
			b.Errorf(f.At.Child("path"), node.CodeUnsupported, "is read-only on %s, and Ignition would stop the boot; use /etc, /opt or /var", string(b.Variant))
		}
	}
	for _, f := range h.WithFiles(b.Job, b.generated) {
		if f.Path == argumentsPath && f.At == (report.Place{}) {
			b.argumentsSlot = b.Slots
		}
		b.Files = append(b.Files, file{Path: f.Path, Mode: f.Mode, Slot: b.slot(f.Content), Field: f.At.String()})
	}
}

// readOnlyLinks are the top-level directories that lead into /usr.
var readOnlyLinks = []string{"bin", "lib", "lib64", "sbin"}
