package eks

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// imageDefaults stand for what the image and bootstrap.sh set. The reserved
// cgroups are there unless --reserved-cpus is.
var imageDefaults = tree.Map{
	"cgroupRoot":   "/",
	"kubeReserved": tree.Map{"cpu": "60m"},
}

var reservedCgroups = tree.Map{"kubeReservedCgroup": "/runtime", "systemReservedCgroup": "/system"}

// splitConfig puts on the command line the fields that bootstrap.sh would
// overwrite in the config file, and returns JSON of the rest, or "".
func splitConfig(job *family.Job) string {
	settings := job.Kubelet
	if settings.Effective["reservedSystemCPUs"] == nil {
		settings.Assume(reservedCgroups)
	}
	patch := settings.MoveToFlags(func(field string) bool {
		switch field {
		case "cgroupDriver", "evictionHard", "kubeReserved", "kubeReservedCgroup", "maxPods", "providerID", "systemReservedCgroup":
			return true
		case "reservedSystemCPUs": // the script looks for the flag, to leave out the reserved cgroups
			return true
		case "clusterDNS": // --dns-cluster-ip takes exactly one address on all but the last images
			return len(settings.DNS()) != 1
		}
		return false
	}, nil)
	delete(patch, "clusterDNS")
	if len(patch) == 0 {
		return ""
	}
	encoded, err := json.Marshal(patch, json.Deterministic(true))
	// The script passes the file through an unquoted echo.
	if text := string(encoded); err == nil && !strings.Contains(text, "  ") && !hasGlobWord(text) {
		return text
	}
	job.Errorf(report.Field("kubeletConfig"), node.CodeUnsupported,
		"on the eks family bootstrap.sh would change a value that has two spaces in a row, or a word with * or ?; remove those")
	return ""
}

// hasGlobWord reports whether a word between two spaces is a shell pattern.
func hasGlobWord(text string) bool {
	for word := range strings.SplitSeq(text, " ") {
		if !strings.Contains(word, `"`) && strings.ContainsAny(word, "*?[") {
			return true
		}
	}
	return false
}
