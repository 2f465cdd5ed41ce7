package differential

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// plainOptions adds JSON fields to what every node needs.
func plainOptions(t *testing.T, fields string) *options {
	t.Helper()
	o := &options{ClusterName: "demo", ClusterEndpoint: "https://api.example.com", CABundle: generate(eks, 0).CABundle, ClusterCIDR: "10.100.0.0/16"}
	if err := json.Unmarshal([]byte("{"+fields+"}"), o); err != nil {
		t.Fatal(err)
	}
	return o
}

// repairs are differences in custom data that the generator stays clear of.
var repairs = []struct {
	name         string
	families     []string
	custom       string
	path         string
	theirs, ours string
}{
	{"added-shebang", []string{eks, nodeadm}, "echo hi\n", "script/1", "echo hi\n", "#!/bin/bash\necho hi\n"},
	{"non-ascii", []string{eks, nodeadm}, "#!/bin/sh\necho é\n", "script/1", "#!/bin/sh\necho ?\n", "#!/bin/sh\necho é\n"},
	{"bare-cloud-config", []string{nodeadm}, "#cloud-config\ntimezone: UTC\n", "cloud-config/timezone", "", "UTC"},
	{
		"part-headers", []string{nodeadm}, mimeOf("B", "Content-Type: text/x-shellscript\nContent-Transfer-Encoding: base64\n\nIyEvYmluL3NoCmlkCg=="),
		"script/1", "IyEvYmluL3NoCmlkCg==", "#!/bin/sh\nid\n",
	},
	{
		"joined-lists", []string{eks, nodeadm},
		mimeOf("B", "Content-Type: text/cloud-config\n\nruncmd: [first]", "Content-Type: text/cloud-config\n\nruncmd: [second]"),
		"cloud-config/runcmd", `["second"]`, `["first","second"]`,
	},
}

func TestRepairs(t *testing.T) {
	for _, r := range repairs {
		for _, family := range r.families {
			t.Run(r.name+"/"+family, func(t *testing.T) {
				o := plainOptions(t, `"customUserData":`+asJSON(r.custom))
				theirs, theirErr := outcome(t, renderTheirs, family, o)
				ours, ourErr := outcome(t, renderOurs, family, o)
				if err := errors.Join(theirErr, ourErr); err != nil {
					t.Fatal(err)
				}
				if theirs[r.path] != r.theirs || ours[r.path] != r.ours {
					t.Errorf("%s: Karpenter gives %q and we give %q, want %q and %q", r.path, theirs[r.path], ours[r.path], r.theirs, r.ours)
				}
			})
		}
	}
}

// refusals are options that Karpenter's package renders and we don't.
var refusals = []struct {
	name     string
	families []string
	fields   string
	// field is what our answer must name.
	field string
}{
	{refusedDropped, []string{bottlerocket}, `"kubeletConfig":{"podsPerCore":4}`, "kubeletConfig.podsPerCore"},
	{refusedDropped, []string{windows}, `"instanceStorePolicy":"RAID0"`, "instanceStorePolicy"},
	{refusedDropped, []string{windows}, `"clusterCIDR":"fd00::/108"`, "clusterCIDR"},
	{"refused-if-fatal", families, `"labels":{"node-role.kubernetes.io/edge":""}`, "labels[node-role.kubernetes.io/edge]"},
	{"refused-if-fatal", families, `"kubeletConfig":{"evictionSoft":{"memory.available":"5%"}}`, "kubeletConfig.evictionSoft"},
	{"refused-if-fatal", families, `"kubeletConfig":{"imageGCHighThresholdPercent":70}`, "kubeletConfig.imageGC"},
	{"refused-if-fatal", families, `"clusterName":"it's"`, "clusterName"},
}

const refusedDropped = "refused-if-dropped"

func TestRefusals(t *testing.T) {
	for _, r := range refusals {
		for _, family := range r.families {
			t.Run(r.name+"/"+family+"/"+r.field, func(t *testing.T) {
				o := plainOptions(t, r.fields)
				theirs, err := renderTheirs(t, family, o)
				if err != nil {
					t.Fatalf("Karpenter refuses it too: %v", err)
				}
				if without, _ := renderTheirs(t, family, plainOptions(t, "")); (theirs == without) != (r.name == refusedDropped) {
					t.Errorf("Karpenter drops the option: %t", theirs == without)
				}
				_, err = renderOurs(t, family, o)
				if faults, ok := errors.AsType[*refusal](err); !ok || !strings.HasPrefix(faults.Errors[0].Field, r.field) {
					t.Errorf("want a refusal that names %s, got %v", r.field, err)
				}
			})
		}
	}
}

const ownScript = "own-script"

func TestWindowsCustomDataIsItsOwnScript(t *testing.T) {
	t.Run("tags", func(t *testing.T) {
		o := plainOptions(t, `"customUserData":"<powershell>dir</powershell>"`)
		if _, err := outcome(t, renderTheirs, windows, o); !errors.Is(err, errNoBootstrap) {
			t.Errorf("Karpenter's bootstrap call should be cut off, got %v", err)
		}
		if ours, err := outcome(t, renderOurs, windows, o); err != nil || ours["script/1"] != "dir" {
			t.Errorf("want the script without its tags, got %q, %v", ours["script/1"], err)
		}
	})
	t.Run("exit", func(t *testing.T) {
		o := plainOptions(t, `"customUserData":"exit"`)
		exitsBlock := func(render renderer) bool {
			userdata, err := render(t, windows, o)
			if err != nil {
				t.Fatal(err)
			}
			return strings.Contains(regexp.MustCompile(psString).ReplaceAllString(userdata, "''"), "\nexit\n")
		}
		if theirs, ours := exitsBlock(renderTheirs), exitsBlock(renderOurs); !theirs || ours {
			t.Errorf("exit is a statement of the block in Karpenter's: %t, and in ours: %t; want only the first", theirs, ours)
		}
	})
}

const stableBytes = "stable-bytes"

func TestOnlyOurBytesAreStable(t *testing.T) {
	o := plainOptions(t, `"kubeletConfig":{"kubeReserved":{"cpu":"1","memory":"1Gi","ephemeral-storage":"1Gi"}}`)
	for _, family := range []string{eks, windows} {
		outputs := func(render renderer) int {
			distinct := map[string]bool{}
			for range 200 {
				userdata, err := render(t, family, o)
				if err != nil {
					t.Fatal(err)
				}
				distinct[userdata] = true
			}
			return len(distinct)
		}
		if theirs, ours := outputs(renderTheirs), outputs(renderOurs); theirs == 1 || ours != 1 {
			t.Errorf("%s: Karpenter gives %d outputs and we give %d, want several and one", family, theirs, ours)
		}
	}
}

func TestDocsListEveryDifference(t *testing.T) {
	tested := []string{ownScript, stableBytes}
	for _, d := range differences {
		tested = append(tested, d.name)
	}
	for _, r := range repairs {
		tested = append(tested, r.name)
	}
	for _, r := range refusals {
		tested = append(tested, r.name)
	}
	page, err := os.ReadFile("../../docs/karpenter-differences.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, row := range regexp.MustCompile(`(?m)^\| ([a-z]+(?:-[a-z]+)+) \|`).FindAllStringSubmatch(string(page), -1) {
		listed = append(listed, row[1])
	}
	slices.Sort(tested)
	slices.Sort(listed)
	if tested = slices.Compact(tested); !slices.Equal(tested, listed) {
		t.Errorf("the tests show %v\nthe page lists %v", tested, listed)
	}
}
