package differential

import (
	"encoding/json"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// readBottlerocket keeps Bottlerocket's own names, but for the settings that have
// more than one spelling or that a difference shares with other families.
func (s settings) readBottlerocket(userdata string) error {
	var document map[string]any
	if err := toml.Unmarshal([]byte(userdata), &document); err != nil {
		return err
	}
	all := settings{}
	for name, table := range document {
		all.merge(name, table)
	}
	for path, value := range all {
		if key, ok := strings.CutPrefix(path, "settings/kubernetes/node-taints/"); ok {
			for _, taint := range oneOrMany(value) {
				value, effect, _ := strings.Cut(taint, ":")
				if err := s.addTaint(key, value, effect); err != nil {
					return err
				}
			}
		} else if path == "settings/kubernetes/cluster-dns-ip" {
			s.setDNS(oneOrMany(value)...)
		} else {
			s[path] = value
		}
	}
	return nil
}

func oneOrMany(value string) []string {
	var many []string
	if json.Unmarshal([]byte(value), &many) != nil {
		return []string{value}
	}
	return many
}
