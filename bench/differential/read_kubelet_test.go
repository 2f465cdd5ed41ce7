package differential

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

var (
	scalarFlags = map[string]string{
		"--max-pods": "maxPods", "--pods-per-core": "podsPerCore", "--cpu-cfs-quota": "cpuCFSQuota",
		"--image-gc-high-threshold": "imageGCHighThresholdPercent", "--image-gc-low-threshold": "imageGCLowThresholdPercent",
		"--eviction-max-pod-grace-period": "evictionMaxPodGracePeriod", "--v": "logging/verbosity",
	}
	mapFlags = map[string]struct{ path, separator string }{
		"--node-labels":                {"label", "="},
		"--kube-reserved":              {"kubelet/kubeReserved", "="},
		"--system-reserved":            {"kubelet/systemReserved", "="},
		"--eviction-hard":              {"kubelet/evictionHard", "<"},
		"--eviction-soft":              {"kubelet/evictionSoft", "<"},
		"--eviction-soft-grace-period": {"kubelet/evictionSoftGracePeriod", "="},
	}
)

// applyFlags lays a command line over the config file, as kubelet does. A flag
// that it doesn't know is an error, so that nothing goes uncompared.
func (s settings) applyFlags(commandLine string) error {
	// The quoting is the shell's, but no shell reads it, so < is only a character.
	const lessThan = "\ue000"
	words, err := shell.Fields(strings.ReplaceAll(commandLine, "<", lessThan), func(string) string { return "" })
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, word := range words {
		name, value, _ := strings.Cut(strings.ReplaceAll(word, lessThan, "<"), "=")
		if err := s.applyFlag(name, value, !seen[name]); err != nil {
			return err
		}
		seen[name] = true
	}
	return nil
}

func (s settings) applyFlag(name, value string, first bool) error {
	items := strings.FieldsFunc(value, func(c rune) bool { return c == ',' })
	switch field, entries := scalarFlags[name], mapFlags[name]; {
	case field != "":
		s.set("kubelet/"+field, value)
	case entries.path != "":
		if first { // discards the config file's map; later uses add to it
			s.remove(entries.path)
		}
		for _, item := range items {
			key, value, ok := strings.Cut(item, entries.separator)
			if !ok {
				return fmt.Errorf("%s: %q has no %s", name, item, entries.separator)
			}
			s.set(entries.path+"/"+key, value)
		}
	case name == "--cluster-dns":
		s.setDNS(items...)
	case name == "--register-with-taints":
		s.remove("taint") // only the last use counts
		for _, item := range items {
			pair, effect, _ := strings.Cut(item, ":")
			key, value, _ := strings.Cut(pair, "=")
			if err := s.addTaint(key, value, effect); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("unknown kubelet flag %q", name)
	}
	return nil
}
