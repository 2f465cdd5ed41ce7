package bottlerocket

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/suggest"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/customdata"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/schema"
	"github.com/userdataserver/userdata-server/render/internal/tomldoc"
	"github.com/userdataserver/userdata-server/render/node"
)

// customData is one TOML document. Its settings reach the node with their types.
type customData struct {
	model.Contribution
	settings tree.Map
	// at is the place of the settings table.
	at report.Place
}

// topTables are the tables under settings, to catch a misspelt one.
var topTables = strings.Fields(`autoscaling aws boot bootstrap-commands bootstrap-containers cloudformation
	container-registry container-runtime container-runtime-plugins dns host-containers image-verifier-plugins kernel
	kubelet-device-plugins kubernetes metrics motd network ntp nvidia-container-runtime oci-defaults oci-hooks pki updates`)

const unknownKey = "unknown setting, kept as it is; a release that doesn't know it rejects all the userdata%s"

func (d *customData) Contributions() []*model.Contribution {
	return []*model.Contribution{&d.Contribution}
}

// ParseCustom reads and checks one TOML document.
func (Family) ParseCustom(c *customdata.Input) model.Custom {
	if c.Format != customdata.TOML && c.Format != customdata.Unknown && !strings.HasPrefix(strings.TrimSpace(c.Text), "[") {
		c.Refuse(c.Doc.Root(), c.Format, "TOML with a settings table")
		return nil
	}
	root, err := c.TOML.Parse(c.Text)
	if err != nil {
		c.Syntax(c.Doc, err)
		return nil
	}
	toml := c.Text
	c.Doc.Lines = sync.OnceValue(func() document.Lines { return tomldoc.Lines(toml) })
	for key, value := range root {
		if _, isTable := value.(tree.Map); key != "settings" || !isTable {
			c.Errorf(c.Doc.Root().Child(key), node.CodeInvalid, "Bottlerocket reads only tables under settings, such as [settings.kubernetes]; move it there")
		}
	}
	d := &customData{settings: tree.As[tree.Map](root, "settings"), at: c.Doc.Root().Child("settings")}
	for _, name := range tree.SortedKeys(d.settings) {
		if !slices.Contains(topTables, name) && !c.Full() {
			c.Warnf(d.at.Child(name), node.CodeUnknownField, unknownKey, suggest.Hint(name, slices.Values(topTables)))
		}
	}
	checkCommonSettings(&c.Report, d.settings, d.at)
	switch kubernetes := d.settings["kubernetes"].(type) {
	case nil:
	case tree.Map:
		d.readKubernetes(c, kubernetes, d.at.Child("kubernetes"))
	default:
		c.Errorf(d.at.Child("kubernetes"), node.CodeWrongType, "must be a table")
	}
	return d
}

// readKubernetes checks settings.kubernetes, and finds in it what a request can set too.
func (d *customData) readKubernetes(c *customdata.Input, settings tree.Map, at report.Place) {
	config := tree.Map{}
	for _, key := range tree.SortedKeys(settings) {
		s, value := byKey[key], settings[key]
		if s == nil {
			if !c.Full() {
				c.Warnf(at.Child(key), node.CodeUnknownField, unknownKey, suggest.Hint(key, maps.Keys(byKey)))
			}
			continue
		}
		value = schema.Checker{Report: &c.Report, Exact: true}.Check(value, s.typ, at.Child(key))
		if value != nil && s.field != "" {
			if value = toField(c, s, value, at.Child(key)); value != nil {
				maps.Copy(config, tree.Nest(s.field, value))
			}
		}
	}
	d.Kubelet.SetConfig(config, func(path []string) report.Place {
		for length := len(path); length > 0; length-- {
			if s := byField[strings.Join(path[:length], ".")]; s != nil {
				return at.Child(strings.Join(append([]string{s.key}, path[length:]...), "."))
			}
		}
		return at
	})
	setting := func(key string) model.Setting {
		return model.Setting{Value: tree.As[string](settings, key), At: at.Child(key)}
	}
	d.Name, d.Endpoint, d.CA = setting("cluster-name"), setting("api-server"), setting("cluster-certificate")
	for key, value := range tree.As[tree.Map](settings, "node-labels") {
		text, _ := value.(string)
		d.Kubelet.AddLabel(&c.Report, key, text, at.Child("node-labels").Key(key))
	}
	for key, value := range tree.As[tree.Map](settings, "node-taints") {
		d.readTaints(c, key, value, at.Child("node-taints").Key(key))
	}
	// These are written anew, merged with the request's.
	delete(settings, "node-labels")
	delete(settings, "node-taints")
}

func (d *customData) readTaints(c *customdata.Input, key string, value any, at report.Place) {
	entries := oneOrMore(value)
	seen := map[string]string{}
	for _, entry := range entries {
		text, _ := entry.(string)
		value, effect, hasColon := strings.Cut(text, ":")
		if earlier, repeated := seen[effect]; repeated && earlier != value {
			c.Errorf(at, node.CodeConflict, "has one effect with two values; keep one")
		}
		if seen[effect] = value; !hasColon {
			entries = nil
			break
		}
		d.Kubelet.AddTaint(&c.Report, node.Taint{Key: key, Value: value, Effect: node.Effect(effect)}, at)
	}
	if len(entries) == 0 {
		c.Errorf(at, node.CodeInvalid, `must be a list such as ["value:NoSchedule"], or [":NoSchedule"] for no value`)
	}
}

func oneOrMore(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// toField converts a setting to the KubeletConfiguration field that it stands for.
func toField(c *customdata.Input, s *setting, value any, at report.Place) any {
	switch s.field {
	case "clusterDNS":
		return schema.Checker{Report: &c.Report}.Check(oneOrMore(value), kubelet.Schema.At(s.field), at)
	case "imageGCHighThresholdPercent", "imageGCLowThresholdPercent":
		return schema.Checker{Report: &c.Report, Coerce: true}.Check(value, kubelet.Schema.At(s.field), at)
	case "cpuManagerPolicyOptions":
		options := tree.Map{}
		for _, name := range tree.Strings(value) {
			options[name] = "true"
		}
		return options
	case "reservedMemory":
		nodes, _ := value.(tree.Map)
		var enabled []any
		for _, id := range tree.SortedKeys(nodes) {
			if tree.Get(nodes, id, "enabled") == true {
				enabled = append(enabled, nodes[id])
			}
		}
		return enabled
	}
	if text, _ := value.(string); s.typ.Kind == schema.Duration && !durationForm.MatchString(text) {
		c.Errorf(at, node.CodeInvalid, `Bottlerocket takes only h, m, s and ms, in that order, as in "1m30s"`)
	}
	return value
}

func (d *customData) checkRelease(r *report.Report, os release) {
	if os == 0 {
		return
	}
	for key := range tree.As[tree.Map](d.settings, "kubernetes") {
		if s := byKey[key]; s != nil && os.lacks(s.since) {
			refuseRelease(r, d.at.Child("kubernetes").Child(key), s.since)
		}
	}
	if d.settings["bootstrap-commands"] != nil && os.lacks(bootstrapCommandsSince) {
		refuseRelease(r, d.at.Child("bootstrap-commands"), bootstrapCommandsSince)
	}
}

// placeOf returns where custom data last sets a path under settings.
func placeOf(customs []*customData, path []string) report.Place {
	for _, d := range slices.Backward(customs) {
		if tree.Get(d.settings, path...) != nil {
			return d.at.Child(strings.Join(path, "."))
		}
	}
	return report.Field("customUserData")
}
