package bottlerocket

import (
	"encoding/base64"
	"reflect"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/request"
	"github.com/userdataserver/userdata-server/render/node"
)

// option is the settings that one of the request's options stands for.
type option struct {
	name     string
	settings tree.Map
}

const (
	bootstrapCommandsSince release = 22
	bindsAllSince          release = 46
)

func hostSettings(r *report.Report, m *model.Machine, os release) []option {
	h := m.Host
	var options []option
	add := func(name string, table string, settings tree.Map) {
		options = append(options, option{name, tree.Nest(table, settings)})
	}
	if m.Token != "" {
		add("bootstrapToken", "kubernetes", tree.Map{"authentication-mode": "tls", "bootstrap-token": m.Token})
	}
	if m.Options.InstanceStorePolicy == node.RAID0 {
		add("instanceStorePolicy", "bootstrap-commands.000-mount-instance-storage", instanceStore(r, os))
	}
	if h.Proxy != nil && h.Proxy.HTTP != "" {
		r.Warnf(report.Field("proxy.httpProxy"), node.CodeIgnored, "Bottlerocket has only an HTTPS proxy; use httpsProxy")
	}
	if h.Proxy != nil && h.Proxy.HTTPS != "" {
		add("proxy", "network", tree.Map{"https-proxy": h.Proxy.HTTPS, "no-proxy": tree.List(h.Proxy.NoProxy)})
	}
	if len(h.CAs) > 0 {
		data := strings.Join(h.CAs, "")
		if !strings.Contains(data, request.PlaceholderPrefix) {
			data = base64.StdEncoding.EncodeToString([]byte(data))
		}
		add("trustedCAs", "pki.userdata-trusted-cas", tree.Map{"data": data, "trusted": true})
	}
	if len(h.Registries) > 0 {
		add("registries", "container-registry", registries(h))
	}
	return options
}

func instanceStore(r *report.Report, os release) tree.Map {
	if os.lacks(bootstrapCommandsSince) {
		refuseRelease(r, report.Field("instanceStorePolicy"), bootstrapCommandsSince)
	}
	bind := "apiclient ephemeral-storage bind"
	if os < bindsAllSince {
		bind += " --dirs /var/lib/containerd /var/lib/kubelet /var/log/pods"
	}
	return tree.Map{
		"commands":  []any{tree.List(strings.Fields("apiclient ephemeral-storage init")), tree.List(strings.Fields(bind))},
		"mode":      "always",
		"essential": true,
	}
}

func registries(h *host.Host) tree.Map {
	settings := tree.Map{}
	for _, registry := range h.Registries {
		var endpoints []any
		for _, mirror := range registry.Mirrors {
			endpoints = append(endpoints, mirror.URL)
		}
		if endpoints != nil {
			settings["mirrors"] = append(tree.As[[]any](settings, "mirrors"), tree.Map{"registry": registry.Name, "endpoint": endpoints})
		}
	}
	for _, login := range h.Logins() {
		// A password would be pasted into containerd's TOML unescaped; auth is base64.
		settings["credentials"] = append(tree.As[[]any](settings, "credentials"), tree.Map{"registry": login.Host, "auth": login.Auth})
	}
	return settings
}

// setLists are lists whose items add up: by their registry, or by their value.
var setLists = []string{"container-registry.mirrors", "container-registry.credentials", "network.no-proxy"}

// merge lays over on base as tree.Merge does, but joins the setLists.
func merge(base, over tree.Map, clash func(path []string)) tree.Map {
	if len(base) == 0 {
		return over
	}
	for _, name := range setLists {
		path := strings.Split(name, ".")
		earlier, later := asList(tree.Get(base, path...)), asList(tree.Get(over, path...))
		if earlier == nil || later == nil {
			continue
		}
		replacements := make(map[string]any, len(later))
		for _, item := range later {
			replacements[identity(item)] = item
		}
		kept := slices.DeleteFunc(slices.Clone(earlier), func(item any) bool {
			replacement, replaced := replacements[identity(item)]
			if replaced && clash != nil && !reflect.DeepEqual(replacement, item) {
				clash(path)
			}
			return replaced
		})
		joined := tree.Nest(name, append(kept, later...))
		base, over = tree.Merge(base, joined, nil), tree.Merge(over, joined, nil)
	}
	return tree.Merge(base, over, clash)
}

func identity(item any) string {
	if table, ok := item.(tree.Map); ok {
		return tree.As[string](table, "registry")
	}
	text, _ := item.(string)
	return text
}

// asList also takes the older form of mirrors: a table of endpoints by registry.
func asList(value any) []any {
	list, _ := value.([]any)
	table, _ := value.(tree.Map)
	for _, registry := range tree.SortedKeys(table) {
		list = append(list, tree.Map{"registry": registry, "endpoint": table[registry]})
	}
	return list
}
