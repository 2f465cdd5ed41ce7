// Package foreign recognises other tools' files, which import turns into requests.
package foreign

import (
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/tree"
)

// Kind is a kind of file, in words that suit a message.
type Kind string

// The kinds.
const (
	DescribeCluster Kind = "the output of aws eks describe-cluster"
	Kubeconfig      Kind = "a kubeconfig"
	NodeClass       Kind = "an EC2NodeClass"
	NodePool        Kind = "a NodePool"
	Eksctl          Kind = "an eksctl ClusterConfig"
	List            Kind = "a list of Kubernetes objects"
	Userdata        Kind = "userdata"
)

// Of returns the kind of a JSON or YAML object, or "".
func Of(object tree.Map) Kind {
	has := func(path ...string) bool { return tree.Get(object, path...) != nil }
	switch kind := tree.As[string](object, "kind"); {
	case kind == "EC2NodeClass":
		return NodeClass
	case kind == "NodePool":
		return NodePool
	case kind == "ClusterConfig":
		return Eksctl
	case strings.HasSuffix(kind, "List"):
		return List
	case has("clusters") && (kind == "Config" || has("contexts")):
		return Kubeconfig
	case has("cluster", "arn"), has("cluster", "endpoint"), has("cluster", "certificateAuthority"),
		has("endpoint") && has("certificateAuthority"): // with --query cluster
		return DescribeCluster
	case kind == "NodeConfig", has("ignition", "version"), has("variant") && has("version"),
		has("UserData"), has("LaunchTemplateVersions"), has("LaunchTemplateData"):
		return Userdata
	}
	return ""
}

// userdataStarts open userdata that isn't one YAML object. The last five are base64 of gzip and of the usual starts.
var userdataStarts = []string{
	"#!", "#cloud-", "## template:", "MIME-Version:", "Content-Type:", "<powershell>", "[settings", "\x1f\x8b",
	"H4sI", "IyEv", "TUlNRS1W", "Q29udGVudC1U", "W3NldHRpbmdz",
}

// StartsAsUserdata reports whether text opens as only userdata does.
func StartsAsUserdata(text []byte) bool {
	opening := strings.TrimSpace(string(text[:min(len(text), 100)]))
	return slices.ContainsFunc(userdataStarts, func(start string) bool { return strings.HasPrefix(opening, start) })
}

// Detect returns the kind of a file, or "".
func Detect(data []byte) Kind {
	text := document.UTF8(data)
	if StartsAsUserdata(text) {
		return Userdata
	}
	roots, _ := document.Parse(text)
	if len(roots) == 0 {
		return ""
	}
	object, _ := document.FreeForm(roots[0]).(tree.Map)
	return Of(object)
}

// Hint returns a message for a file that was given in place of a request, or "".
func Hint(data []byte) string {
	kind := Detect(data)
	if kind == "" {
		return ""
	}
	return "this is " + string(kind) + ", not a request; turn it into one with `userdata-server import FILE`, or POST /v1/import"
}
