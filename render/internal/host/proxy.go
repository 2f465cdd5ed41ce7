package host

import (
	"net/url"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Proxy is a checked proxy. Its text is safe in quote.Assignment.
type Proxy struct {
	// HTTP and HTTPS are URLs as given. One may be empty.
	HTTP, HTTPS string
	NoProxy     []string
	// HasPassword is set when a URL holds credentials.
	HasPassword bool
}

// direct is what every node reaches without a proxy: loopback, then the instance
// metadata service and the Pod Identity agent by IPv4 and IPv6.
var direct = []string{"localhost", "127.0.0.1", "::1", "169.254.169.254", "fd00:ec2::254", "169.254.170.23", "fd00:ec2::23"}

var noProxyBytes = quote.AlphanumericAnd("-_.:/*[]")

// CheckProxy returns the job's proxy, or nil.
func CheckProxy(job *family.Job) *Proxy {
	cluster := job.Cluster
	given, at := job.Options.Proxy, report.Field("proxy")
	if given.HTTPProxy == "" && given.HTTPSProxy == "" {
		if len(given.NoProxy) > 0 {
			job.Errorf(at.Child("noProxy"), node.CodeRequired, "has no effect without httpsProxy or httpProxy; set one, or remove it")
		}
		return nil
	}
	p := &Proxy{HTTP: given.HTTPProxy, HTTPS: given.HTTPSProxy}
	p.checkURL(job, at.Child("httpProxy"), p.HTTP)
	p.checkURL(job, at.Child("httpsProxy"), p.HTTPS)

	for i, item := range given.NoProxy {
		for entry := range strings.SplitSeq(item, ",") {
			if entry = strings.TrimSpace(entry); !noProxyBytes.Covers(entry) {
				job.Errorf(at.Child("noProxy").Index(i), node.CodeInvalid, "%q must be a host, a .domain, an address or a range", entry)
			}
			p.NoProxy = append(p.NoProxy, entry)
		}
	}
	if !WithinLimit(job, at.Child("noProxy"), len(p.NoProxy)) {
		return nil
	}
	p.NoProxy = append(p.NoProxy, direct...)
	if cluster.CIDR.IsValid() {
		p.NoProxy = append(p.NoProxy, cluster.CIDR.String())
	}
	if !noProxyBytes.Covers(cluster.Domain) {
		job.Errorf(job.Kubelet.At("clusterDomain"), node.CodeInvalid, "must be a DNS name")
	}
	p.NoProxy = distinct(append(p.NoProxy, ".svc", "."+cluster.Domain))
	return p
}

// checkURL never quotes the URL, which may hold a password.
func (p *Proxy) checkURL(job *family.Job, at report.Place, text string) {
	if text == "" {
		return
	}
	parsed := family.ParseHTTPURL(text)
	if parsed == nil || !quote.SystemdWord.Covers(text) || strings.ContainsAny(text, "?#") || len(parsed.Path) > 1 {
		job.Errorf(at, node.CodeInvalid,
			"must be a URL such as http://proxy.example.com:3128; percent-encode special characters in credentials, as %%40 for @")
		return
	}
	p.HasPassword = p.HasPassword || parsed.User != nil
}

// distinct returns the items that are not empty, each once, in order.
func distinct(items []string) []string {
	seen := map[string]bool{"": true}
	var kept []string
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// Variable is an environment variable.
type Variable struct{ Name, Value string }

// Variables returns the proxy's variables, named in upper case. A nil proxy has none.
func (p *Proxy) Variables() []Variable {
	if p == nil {
		return nil
	}
	var variables []Variable
	for _, v := range []Variable{{"HTTP_PROXY", p.HTTP}, {"HTTPS_PROXY", p.HTTPS}, {"NO_PROXY", strings.Join(p.NoProxy, ",")}} {
		if v.Value != "" {
			variables = append(variables, v)
		}
	}
	return variables
}

// ForTLS returns the proxy that https requests use, or nil.
func (p *Proxy) ForTLS() *url.URL {
	if p == nil {
		return nil
	}
	return family.ParseHTTPURL(p.HTTPS)
}

// EnvironmentPath is the file on Linux nodes that services and scripts take
// their environment from.
const EnvironmentPath = "/etc/userdata-server/node.env"

// Environment returns the file at EnvironmentPath, or false if it would be
// empty. systemBundle is the path of the system's CA bundle.
func (h *Host) Environment(systemBundle string) (File, bool) {
	var content strings.Builder
	for _, v := range h.Proxy.Variables() {
		// Go reads either case, but curl and yum only the lower.
		content.WriteString(quote.Assignment(v.Name, v.Value))
		content.WriteString(quote.Assignment(strings.ToLower(v.Name), v.Value))
	}
	if len(h.CAs) > 0 {
		// The AWS CLI has its own bundle, and ignores the system's unless told.
		content.WriteString(quote.Assignment("AWS_CA_BUNDLE", systemBundle))
	}
	return File{Path: EnvironmentPath, Mode: Private, Content: content.String()}, content.Len() > 0
}
