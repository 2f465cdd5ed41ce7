package family

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Cluster is how the node reaches its cluster, checked.
type Cluster struct {
	Name, Endpoint string
	CA             Certs
	// CIDR is the service range. It is not valid when none was given.
	CIDR netip.Prefix
	IPv6 bool
	// Domain is the cluster's DNS domain.
	Domain string
}

// Setting is a value in custom data.
type Setting struct {
	Value string
	At    report.Place
}

// Contribution is what one document of custom data says about settings that a
// request has too.
type Contribution struct {
	Name, Endpoint, CA, CIDR Setting
	Kubelet                  kubelet.Layer
	// ComputesMaxPods is set when the node works out maxPods by a rule of the user's.
	ComputesMaxPods bool
}

const (
	defaultMaxPods = int64(110)
	dnsOffset      = 10
)

// Resolve unites the request with the custom data, fills in what is derived,
// and checks the result. It sets j.Cluster and j.Kubelet.
func (j *Job) Resolve(platform *kubelet.Platform, custom []*Contribution) {
	o := j.Options
	var name, endpoint, ca, cidr Setting
	layers := make([]*kubelet.Layer, len(custom))
	computesMaxPods := false
	for i, c := range custom {
		name, endpoint, ca, cidr = later(name, c.Name), later(endpoint, c.Endpoint), later(ca, c.CA), later(cidr, c.CIDR)
		layers[i], computesMaxPods = &c.Kubelet, computesMaxPods || c.ComputesMaxPods
	}
	cluster := Cluster{
		Name:     j.clusterName(j.Prefer(string(ClusterName), o.ClusterName, name)),
		Endpoint: j.clusterEndpoint(j.Prefer(string(ClusterEndpoint), o.ClusterEndpoint, endpoint)),
		CA:       j.clusterCA(ca),
		Domain:   "cluster.local",
	}
	j.Kubelet = kubelet.Unite(&j.Report, platform, layers, o)
	j.serviceRange(&cluster, j.Prefer(string(ClusterCIDR), o.ClusterCIDR, cidr))
	if o.AWSENILimitedPodDensity != nil && !*o.AWSENILimitedPodDensity && !computesMaxPods {
		j.Kubelet.Default("maxPods", defaultMaxPods)
	}
	if domain := tree.As[string](j.Kubelet.Effective, "clusterDomain"); domain != "" {
		cluster.Domain = strings.TrimSuffix(domain, ".")
	}
	j.Cluster = cluster
}

func later(earlier, next Setting) Setting {
	if next.Value == "" {
		return earlier
	}
	return next
}

// Prefer returns the request's value for a field if it has one, with a warning
// if that replaces another in the custom data.
func (j *Job) Prefer(field, requested string, custom Setting) Setting {
	if requested == "" && custom.Value != "" {
		return custom
	}
	at := report.Field(field)
	if custom.Value != "" && custom.Value != requested {
		j.Overrides(at, custom.At)
	}
	return Setting{requested, at}
}

var (
	nameBytes = quote.AlphanumericAnd("-_.")
	// urlBytes leaves out what would corrupt the sed commands in bootstrap.sh.
	urlBytes = quote.AlphanumericAnd("-_.~:/[]")
)

func (j *Job) clusterName(name Setting) string {
	switch {
	case name.Value == "":
		j.Errorf(name.At, node.CodeRequired, "give the cluster's name")
	case len(name.Value) > 253 || !nameBytes.Covers(name.Value) || strings.ContainsAny(name.Value[:1], "-_."):
		j.Errorf(name.At, node.CodeInvalid, "%q must start with an ASCII letter or digit, and have only those and - _ .", name.Value)
	}
	return name.Value
}

func (j *Job) clusterEndpoint(endpoint Setting) string {
	switch {
	case endpoint.Value == "":
		j.Errorf(endpoint.At, node.CodeRequired, "give the API server's URL, such as https://api.example.com")
	case !strings.HasPrefix(endpoint.Value, "https://") || !IsPlainURL(endpoint.Value):
		j.Errorf(endpoint.At, node.CodeInvalid,
			"must be an https URL with no credentials, query or special characters, such as https://api.example.com")
	}
	return endpoint.Value
}

// IsPlainURL reports whether text is an http or https URL with only a host and a path.
func IsPlainURL(text string) bool { return urlBytes.Covers(text) && ParseHTTPURL(text) != nil }

// ParseHTTPURL returns nil unless text is an http or https URL with a host and a usable port.
func ParseHTTPURL(text string) *url.URL {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return nil
	}
	if port := parsed.Port(); port != "" {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil
		}
	}
	return parsed
}

func (j *Job) clusterCA(custom Setting) Certs {
	at := report.Field(string(CABundle))
	switch {
	case !j.Options.CABundle.IsZero():
		certs := j.Certs(j.Options.CABundle, at)
		if custom.Value != "" && j.parseCerts(custom.Value).PEM != certs.PEM {
			j.Overrides(at, custom.At)
		}
		return certs
	case custom.Value != "":
		return j.Certs(node.Text(custom.Value), custom.At)
	}
	j.Errorf(at, node.CodeRequired, "give the cluster's CA, as PEM or base64 of PEM")
	return Certs{}
}

// serviceRange sets the cluster's range and IP family, and derives its DNS address.
func (j *Job) serviceRange(cluster *Cluster, cidr Setting) {
	dns := j.Kubelet.DNS()
	if cidr.Value == "" {
		cluster.IPv6 = len(dns) > 0 && strings.Contains(dns[0], ":")
		return
	}
	prefix, err := netip.ParsePrefix(cidr.Value)
	if err != nil || prefix.Addr().Is4In6() {
		j.Errorf(cidr.At, node.CodeInvalid, "%q must be one service range, such as 10.100.0.0/16 or fd12:3456::/108", cidr.Value)
		return
	}
	cluster.CIDR, cluster.IPv6 = prefix.Masked(), prefix.Addr().Is6()
	if j.Kubelet.Effective["clusterDNS"] != nil {
		return
	}
	address := cluster.CIDR.Addr()
	for range dnsOffset {
		address = address.Next()
	}
	if !cluster.CIDR.Contains(address) {
		j.Errorf(cidr.At, node.CodeInvalid, "is too small to hold the usual DNS address; check it, or set kubeletConfig.clusterDNS")
		return
	}
	j.Kubelet.Default("clusterDNS", []any{address.String()})
}
