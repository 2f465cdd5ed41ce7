// Package explain lists what a resolved node ends up with, and where each setting came from.
package explain

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/httpurl"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Masked stands for a token, a password, or anything that came from a secret.
const Masked = "[secret]"

// lister collects settings.
type lister struct {
	// findings traces a place to its source.
	findings *report.Report
	settings []node.Setting
}

// Settings returns a node's settings, sorted by path. r is the report of its request.
func Settings(r *report.Report, n *model.Node, registration kubelet.Registration) []node.Setting {
	l := &lister{findings: r, settings: []node.Setting{}}
	l.addCluster(n.Machine)
	l.addRegistration(registration)
	l.addKubelet(n.Kubelet)
	l.addHost(n.Machine)
	for _, document := range n.Documents {
		l.addDigest(document.Field, document.Text, document.Secret, report.Field(document.Field))
	}
	l.addBlock("ignition", n.Options.Ignition)
	// Of two with one path, such as a repeated flag, the later wins.
	slices.Reverse(l.settings)
	slices.SortStableFunc(l.settings, func(a, b node.Setting) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(l.settings, func(a, b node.Setting) bool { return a.Path == b.Path })
}

func (l *lister) add(path string, value any, at report.Place) {
	if at.IsSecret() {
		value = Masked
	}
	l.settings = append(l.settings, node.Setting{Path: path, Value: value, Source: l.findings.Locate(at).Source()})
}

// addText leaves out text that is unset.
func (l *lister) addText(path, text string, at report.Place) {
	if text != "" {
		l.add(path, text, at)
	}
}

func (l *lister) addDigest(path, content string, secret bool, at report.Place) {
	if secret {
		l.add(path, Masked, at)
	} else {
		l.add(path, digest(content), at)
	}
}

func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "sha256:" + hex.EncodeToString(sum[:6])
}

func (l *lister) addCluster(m *model.Machine) {
	cluster, o := m.Cluster, m.Options
	if !m.Additions {
		l.addText("clusterName", cluster.Name, cluster.NameAt)
		l.addText("clusterEndpoint", cluster.Endpoint, cluster.EndpointAt)
		if cluster.CA.PEM != "" {
			l.addDigest("caBundle", cluster.CA.PEM, o.CABundle.SecretRef != nil, cluster.CA.At)
		}
		if cluster.CIDR.IsValid() {
			l.add("clusterCIDR", cluster.CIDR.String(), cluster.CIDRAt)
		}
	}
	if !o.BootstrapToken.IsZero() {
		l.add("bootstrapToken", Masked, report.Field("bootstrapToken"))
	}
	l.addText("containerRuntime", string(o.ContainerRuntime), report.Field("containerRuntime"))
	l.addText("instanceStorePolicy", string(o.InstanceStorePolicy), report.Field("instanceStorePolicy"))
}

func (l *lister) addRegistration(registration kubelet.Registration) {
	for _, label := range registration.Labels {
		l.add("labels["+label.Key+"]", label.Value, label.Place())
	}
	for _, taint := range registration.Taints {
		l.add("taints["+taint.Key+":"+string(taint.Effect)+"]", taint.Value, taint.Place())
	}
}

func (l *lister) addKubelet(settings *kubelet.Settings) {
	var walk func(path []string, value any)
	walk = func(path []string, value any) {
		if entries, ok := value.(tree.Map); ok {
			for key, entry := range entries {
				walk(append(slices.Clip(path), key), entry)
			}
			return
		}
		l.add(kubelet.FieldPlace(path).Path(), value, settings.At(path...))
		if from := settings.DerivedFrom(path...); from != "" {
			l.settings[len(l.settings)-1].Source = "derived from " + from
		}
	}
	walk(nil, settings.Effective)
	for _, flag := range settings.FlagsWithoutField() {
		l.add("kubeletFlags[--"+flag.Name+"]", flag.Value, flag.At)
	}
}

func (l *lister) addHost(m *model.Machine) {
	h, o, proxy := m.Host, m.Options, report.Field("proxy")
	if h.Proxy != nil {
		l.addText("proxy.httpProxy", maskPassword(h.Proxy.HTTP), proxy.Child("httpProxy"))
		l.addText("proxy.httpsProxy", maskPassword(h.Proxy.HTTPS), proxy.Child("httpsProxy"))
		l.add("proxy.noProxy", tree.List(h.Proxy.NoProxy), proxy.Child("noProxy"))
	}
	for i, bundle := range h.Bundles {
		for _, ca := range bundle.Each {
			if o.TrustedCAs[i].SecretRef != nil {
				l.add("trustedCAs["+o.TrustedCAs[i].SecretRef.ID+"]", Masked, bundle.At)
			} else {
				l.add("trustedCAs["+digest(ca)+"]", digest(ca), bundle.At)
			}
		}
	}
	for i, registry := range o.Registries {
		path, at := "registries["+registry.Name+"].", report.Field("registries").Index(i)
		if len(registry.Mirrors) > 0 {
			l.add(path+"mirrors", tree.List(registry.Mirrors), at)
		}
		if l.addText(path+"username", registry.Username, at); !registry.Password.IsZero() {
			l.add(path+"password", Masked, at)
		}
	}
	secretPaths := map[string]bool{}
	for _, file := range o.Files {
		secretPaths[file.Path] = file.Content.SecretRef != nil
	}
	for _, file := range h.All() {
		l.addDigest("files["+file.Path+"].content", file.Content, secretPaths[file.Path], file.At)
		l.add("files["+file.Path+"].mode", file.Mode.String(), file.At)
	}
	for field, steps := range map[string][]host.Step{"preBootstrap": h.Pre, "postBootstrap": h.Post} {
		for i, step := range steps {
			l.addDigest(report.Field(field).Index(i).Path(), step.Script, false, step.At)
		}
	}
}

func maskPassword(proxy string) string {
	if parsed := httpurl.Parse(proxy); parsed != nil && parsed.User != nil {
		return parsed.Scheme + "://" + Masked + "@" + parsed.Host
	}
	return proxy
}

func (l *lister) addBlock(field string, o node.Ignition) {
	at := report.Field(field)
	l.addText("ignition.variant", string(o.Variant), at.Child("variant"))
	l.addText("ignition.specVersion", o.SpecVersion, at.Child("specVersion"))
	if o.Kubelet != nil {
		l.addText("ignition.kubelet.version", o.Kubelet.Version, at.Child("kubelet"))
	}
	for i, unit := range o.Units {
		l.addDigest("ignition.units["+unit.Name+"].contents", unit.Contents, false, at.Child("units").Index(i))
	}
	for name, pod := range o.StaticPods {
		l.addDigest("ignition.staticPods["+name+"]", pod, false, at.Child("staticPods").Key(name))
	}
	for name, item := range o.Manifests.Items {
		l.addDigest("ignition.manifests.items["+name+"]", item.Inline+item.URL, false, at.Child("manifests.items").Key(name))
	}
}
