package ignition

import (
	"fmt"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// addHost adds the proxy, CAs, registries and scripts.
func (b *builder) addHost(h *host.Host, customs []*customData) {
	b.Proxy, b.HasCAs = h.Proxy, len(h.CAs) > 0
	for i, ca := range h.CAs {
		b.generate(fmt.Sprintf(b.os.anchor, i), host.Public, ca)
		// Ignition refuses a source that is listed twice.
		url := string(quote.AppendDataURL(nil, ca, false))
		if !slices.ContainsFunc(customs, func(c *customData) bool { return slices.Contains(c.caSources, url) }) {
			b.CASlots = append(b.CASlots, b.slot(ca))
		}
	}
	if environment, ok := h.Environment(b.os.caBundle); ok {
		b.generated, b.HasEnvironment = append(b.generated, environment), true
	}
	if b.Runtime == node.CRIO {
		b.generated = append(b.generated, h.CRIOFiles(b.Job)...)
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
		if isReadOnly(b.Variant, f.Path) {
			b.Errorf(f.At.Child("path"), node.CodeUnsupported, readOnly, report.Known(b.Variant))
		}
	}
	for _, f := range h.WithFiles(b.Job, b.generated) {
		if f.Path == argumentsPath && f.At == (report.Place{}) {
			b.argumentsSlot = b.Slots
		}
		b.Files = append(b.Files, file{Path: f.Path, Mode: f.Mode, Slot: b.slot(f.Content), Field: f.At.String()})
	}
}

const readOnly = "the path is read-only on %s, and Ignition would stop the boot; use /etc, /opt or /var"

func isReadOnly(variant node.Variant, path string) bool {
	if variant == node.FedoraCoreOS && strings.HasPrefix(path, "/usr/local/") {
		return false
	}
	// All but the first lead into it.
	return slices.ContainsFunc([]string{"/usr/", "/bin/", "/lib/", "/lib64/", "/sbin/"}, func(dir string) bool { return strings.HasPrefix(path, dir) })
}
