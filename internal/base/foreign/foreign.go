// Package foreign recognises other tools' files, which import turns into requests.
package foreign

import (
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
	"#!", "#cloud-", "MIME-Version:", "Content-Type:", "<powershell>", "[settings", "\x1f\x8b",
	"H4sI", "IyEv", "TUlNRS1W", "Q29udGVudC1U", "W3NldHRpbmdz",
}

// Hint returns a message for a file that was given in place of a request, or "".
func Hint(data []byte) string {
	text := document.UTF8(data)
	var kind Kind
	for _, start := range userdataStarts {
		if strings.HasPrefix(strings.TrimSpace(string(text[:min(len(text), 100)])), start) {
			kind = Userdata
		}
	}
	if roots, _ := document.Parse(text); kind == "" && len(roots) > 0 {
		object, _ := document.FreeForm(roots[0]).(tree.Map)
		kind = Of(object)
	}
	if kind == "" {
		return ""
	}
	return "this is " + string(kind) + ", not a request; turn it into one with `userdata-server import FILE`, or POST /v1/import"
}
