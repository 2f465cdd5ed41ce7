package main

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/jsonenc"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// comparison is the answer of diff, and its JSON.
type comparison struct {
	Pools []poolDiff `json:"pools"`
}

type poolStatus string

const (
	statusEqual   poolStatus = "equal" // in its settings: the bytes may still change
	statusChanged poolStatus = "changed"
	statusAdded   poolStatus = "added"
	statusRemoved poolStatus = "removed"
	statusBroken  poolStatus = "broken" // it no longer renders
	statusFixed   poolStatus = "fixed"  // it renders, and didn't
	statusTrouble poolStatus = "error"  // a file can't be read, or neither side renders
)

type poolDiff struct {
	Name      string     `json:"name"`
	Status    poolStatus `json:"status"`
	OldFamily string     `json:"oldFamily,omitzero"`
	NewFamily string     `json:"newFamily,omitzero"`
	// BytesChange says that the pool's nodes would be replaced.
	BytesChange bool           `json:"bytesChange"`
	Changes     []change       `json:"changes"`
	Errors      []node.Finding `json:"errors"`
}

// change is one setting that differs. Old or New is nil where that side lacks it.
type change struct {
	Path string `json:"path"`
	Old  any    `json:"old"`
	New  any    `json:"new"`
	// Source is where the new value was given, or else the old.
	Source string `json:"source"`
}

func (c comparison) exitStatus() exitStatus {
	var status exitStatus
	for _, pool := range c.Pools {
		if pool.Status == statusTrouble {
			return diffTrouble
		} else if pool.Status != statusEqual {
			status = diffDiffers
		}
	}
	return status
}

func comparePool(name string, before, after *side) poolDiff {
	d := poolDiff{Name: name, OldFamily: before.family(), NewFamily: after.family()}
	if after != nil {
		d.Errors = after.errors
	}
	switch {
	case before != nil && before.unreadable:
		d.Status, d.Errors = statusTrouble, slices.Compact(slices.Concat(before.errors, d.Errors))
	case after == nil:
		d.Status = statusRemoved
	case after.unreadable, after.report == nil && before != nil && before.report == nil:
		d.Status = statusTrouble
	case after.report == nil:
		d.Status = statusBroken
	case before == nil:
		d.Status = statusAdded
	case before.report == nil:
		d.Status = statusFixed
	default:
		d.BytesChange = !bytes.Equal(before.userdata, after.userdata)
		d.Status, d.Changes = statusEqual, compareSettings(before, after)
		if len(after.errors) > 0 && len(before.errors) == 0 {
			d.Status = statusBroken
		} else if len(d.Changes) > 0 {
			d.Status = statusChanged
		}
	}
	return d
}

// masked is in the value of a setting that a report doesn't show.
const masked = "[secret]"

func compareSettings(before, after *side) []change {
	byPath := func(s *side) map[string]node.Setting {
		settings := make(map[string]node.Setting, len(s.report.Settings))
		for _, setting := range s.report.Settings {
			settings[setting.Path] = setting
		}
		return settings
	}
	oldSettings, newSettings := byPath(before), byPath(after)
	all := maps.Clone(oldSettings)
	maps.Copy(all, newSettings)
	var changes []change
	var oldSecrets, newSecrets map[string]string
	for _, path := range slices.Sorted(maps.Keys(all)) {
		c := change{Path: path, Old: oldSettings[path].Value, New: newSettings[path].Value, Source: all[path].Source}
		oldJSON, _ := jsonenc.Compact(c.Old) // a report is JSON
		newJSON, _ := jsonenc.Compact(c.New)
		switch {
		case path == "clusterCIDR" && (c.Old == nil && !needsRange(before) || c.New == nil && !needsRange(after)):
		case !bytes.Equal(oldJSON, newJSON):
			changes = append(changes, c)
		case bytes.Contains(newJSON, []byte(masked)) && !bytes.Equal(before.userdata, after.userdata):
			if oldSecrets == nil {
				oldSecrets, newSecrets = secretsIn(before.userdata), secretsIn(after.userdata)
			}
			if secretDiffers(path, oldSecrets, newSecrets) {
				c.New = showValue(c.New) + ", changed"
				changes = append(changes, c)
			}
		}
	}
	return changes
}

// needsRange reports whether a node is always given the service range. Others get only the DNS address in it, which is compared too.
func needsRange(s *side) bool { return s.report.Family == "nodeadm" || s.report.Family == "windows" }

// secretsIn returns the values that a report masks, by path. One from Secrets Manager is a placeholder with its id.
func secretsIn(userdata []byte) map[string]string {
	secrets := map[string]string{}
	imported, err := render.New().Import([]render.ImportFile{{Data: userdata}}, render.ImportParams{Launcher: node.Self})
	if err != nil {
		return secrets
	}
	o := imported.Requests[0].Request
	secrets["family"], secrets["customUserData"] = o.Family, o.CustomUserData.Text
	secrets["caBundle"], secrets["bootstrapToken"] = o.CABundle.Text, o.BootstrapToken.Text
	secrets["proxy.httpProxy"], secrets["proxy.httpsProxy"] = o.Proxy.HTTPProxy, o.Proxy.HTTPSProxy
	for _, registry := range o.Registries {
		secrets["registries["+registry.Name+"].password"] = registry.Password.Text
	}
	for _, file := range o.Files {
		secrets["files["+file.Path+"].content"] = file.Content.Text
	}
	return secrets
}

func secretDiffers(path string, before, after map[string]string) bool {
	if strings.HasPrefix(path, "customUserData") && before["family"] == after["family"] {
		path = "customUserData"
	}
	// A secret that wasn't fetched can be compared only with another such.
	const placeholder = "SECRET-PLACEHOLDER:"
	return before[path] != after[path] && strings.Contains(before[path], placeholder) == strings.Contains(after[path], placeholder)
}
