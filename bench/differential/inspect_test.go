package differential

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

const inspectedPerFamily = 250

// The readers of this package share no code with inspect's, and are its oracle.
func TestInspectReadsKarpentersOutput(t *testing.T) {
	for _, family := range families {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			compared, failures := 0, 0
			for index := 0; index < inspectedPerFamily && failures < mostFailures; index++ {
				userdata, err := renderTheirs(t, family, &generate(family, index).options)
				if err != nil {
					t.Fatal(err)
				}
				oracle, err := read(family, userdata)
				if err != nil {
					t.Fatal(err)
				}
				report := inspect(t, userdata)
				want := comparedSettings(oracle)
				if lines := diff(want, inspected(report)); len(lines) > 0 || report.Family != family {
					t.Errorf("set %d, read as %s with the errors %v:\n%s\nin:\n%s", index, report.Family, report.Errors, strings.Join(lines, "\n"), userdata)
					failures++
				}
				compared += len(want)
			}
			t.Logf("%d sets, %d settings", inspectedPerFamily, compared)
		})
	}
}

type inspection struct {
	Family   string
	Settings []struct {
		Path  string
		Value any
	}
	Errors []struct{ Message string }
}

func inspect(t *testing.T, userdata string) *inspection {
	t.Helper()
	response, err := http.Post(running.URL("/v1/inspect"), "text/plain", strings.NewReader(userdata))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var report inspection
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	if err := decoder.Decode(&report); err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %v", response.Status, err)
	}
	return &report
}

// oraclePaths spells the oracle's paths in one way for all families.
var oraclePaths = strings.NewReplacer(
	"settings/kubernetes/cluster-name", "cluster/name", "settings/kubernetes/api-server", "cluster/apiServerEndpoint",
	"settings/kubernetes/node-labels/", "label/", "settings/kubernetes/max-pods", "kubelet/maxPods",
	"settings/kubernetes/kube-reserved/", "kubelet/kubeReserved/", "settings/kubernetes/system-reserved/", "kubelet/systemReserved/",
	"settings/kubernetes/eviction-hard/", "kubelet/evictionHard/", "settings/kubernetes/eviction-soft/", "kubelet/evictionSoft/",
	"settings/kubernetes/eviction-soft-grace-period/", "kubelet/evictionSoftGracePeriod/",
	"settings/kubernetes/eviction-max-pod-grace-period", "kubelet/evictionMaxPodGracePeriod",
	"settings/kubernetes/image-gc-high-threshold-percent", "kubelet/imageGCHighThresholdPercent",
	"settings/kubernetes/image-gc-low-threshold-percent", "kubelet/imageGCLowThresholdPercent",
	"settings/kubernetes/cpu-cfs-quota-enforced", "kubelet/cpuCFSQuota",
	"settings/kubernetes/allowed-unsafe-sysctls", "kubelet/allowedUnsafeSysctls", "settings/kubernetes/registry-qps", "kubelet/registryPullQPS",
	"settings/kubernetes/shutdown-grace-period", "kubelet/shutdownGracePeriod",
	"instance/localStorage/strategy", "localDisks", "settings/bootstrap-commands/000-mount-instance-storage/mode", "localDisks",
)

var comparedPath = regexp.MustCompile(`^(cluster/(name|apiServerEndpoint|cidr)$|label/|taint/|kubelet/|localDisks$)`)

// comparedSettings keeps the cluster, the labels, the taints, kubelet's config and the disks.
func comparedSettings(oracle settings) settings {
	kept := settings{}
	for path, value := range oracle {
		if path = oraclePaths.Replace(path); path == "localDisks" && (value == "raid0" || value == "always") { // eks, bottlerocket
			value = "RAID0"
		}
		kept.set(path, value)
	}
	maps.DeleteFunc(kept, func(path, _ string) bool { return !comparedPath.MatchString(path) })
	return kept
}

func inspected(report *inspection) settings {
	s := settings{}
	fields := map[string]string{"clusterName": "cluster/name", "clusterEndpoint": "cluster/apiServerEndpoint", "clusterCIDR": "cluster/cidr", "instanceStorePolicy": "localDisks"}
	for _, setting := range report.Settings {
		name, key, hasKey := strings.Cut(strings.TrimSuffix(setting.Path, "]"), "[")
		switch field, isKubelet := strings.CutPrefix(name, "kubeletConfig."); {
		case fields[name] != "":
			s[fields[name]] = fmt.Sprint(setting.Value)
		case name == "labels", name == "taints":
			s[strings.TrimSuffix(name, "s")+"/"+key] = fmt.Sprint(setting.Value)
		case isKubelet && hasKey:
			s.merge("kubelet/"+field+"/"+key, setting.Value)
		case isKubelet:
			s.merge("kubelet/"+strings.ReplaceAll(field, ".", "/"), setting.Value)
		}
	}
	return s
}
