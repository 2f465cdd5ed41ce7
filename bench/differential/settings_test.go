package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// settings are what a node ends up with, by path: cluster/name, label/KEY,
// taint/KEY:EFFECT, kubelet/FIELD/KEY, script/1 and so on.
type settings map[string]string

const dnsPath = "kubelet/clusterDNS"

func read(family, userdata string) (settings, error) {
	s := settings{}
	return s, map[string]func(string) error{
		eks: s.readEKS, nodeadm: s.readNodeadm, bottlerocket: s.readBottlerocket, windows: s.readWindows,
	}[family](userdata)
}

// merge sets the leaves of a decoded document. As in nodeadm and in a JSON merge
// patch, maps merge by key and a list replaces the one before it.
func (s settings) merge(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, item := range value {
			s.merge(path+"/"+key, item)
		}
	case []any:
		s[path] = asJSON(value)
	default:
		s.set(path, fmt.Sprint(value))
	}
}

// set spells a grace period in one way, since 90s and 1m30s are the same to the node.
func (s settings) set(path, value string) {
	if duration, err := time.ParseDuration(value); err == nil && strings.Contains(strings.ToLower(path), "period") {
		value = duration.String()
	}
	s[path] = value
}

// remove drops a path and all below it.
func (s settings) remove(path string) {
	maps.DeleteFunc(s, func(key, _ string) bool { return key == path || strings.HasPrefix(key, path+"/") })
}

func (s settings) setDNS(addresses ...string) { s[dnsPath] = asJSON(addresses) }

func (s settings) addTaint(key, value, effect string) error {
	path := taintPath(key, effect)
	if _, repeated := s[path]; repeated {
		return fmt.Errorf("%s is given twice, so the node can't register", path)
	}
	s[path] = value
	return nil
}

func taintPath(key, effect string) string { return "taint/" + key + ":" + effect }

// diff returns a line for each path that differs.
func diff(want, got settings) []string {
	show := func(s settings, path string) string {
		if value, ok := s[path]; ok {
			return fmt.Sprintf("%q", value)
		}
		return "nothing"
	}
	all := maps.Clone(want)
	maps.Copy(all, got)
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if w, g := show(want, path), show(got, path); w != g {
			lines = append(lines, fmt.Sprintf("%s: want %s, got %s", path, w, g))
		}
	}
	return lines
}
