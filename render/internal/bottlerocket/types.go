package bottlerocket

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/schema"
	"github.com/userdataserver/userdata-server/render/node"
)

// commonSettings are much used settings that no request field maps to. One of
// the wrong type makes Bottlerocket reject all the userdata. A * is any name.
var commonSettings = map[string]func(r *report.Report, value any, at report.Place){
	"bootstrap-commands.*.commands":     ofType(schema.For[[][]string]()),
	"bootstrap-commands.*.essential":    ofType(boolean),
	"bootstrap-commands.*.mode":         oneOf("always", "once", "off"),
	"bootstrap-containers.*.essential":  ofType(boolean),
	"bootstrap-containers.*.mode":       oneOf("always", "once", "off"),
	"bootstrap-containers.*.user-data":  inBase64,
	"host-containers.*.enabled":         ofType(boolean),
	"host-containers.*.superpowered":    ofType(boolean),
	"host-containers.*.user-data":       inBase64,
	"kernel.lockdown":                   oneOf("none", "integrity", "confidentiality"),
	"kernel.sysctl.*":                   sysctl,
	"kubernetes.authentication-mode":    oneOf("aws", "tls"),
	"kubernetes.static-pods.*.enabled":  ofType(boolean),
	"kubernetes.static-pods.*.manifest": inBase64,
	"motd":                              ofType(text),
	"network.http-proxy":                noHTTPProxy,
	"network.https-proxy":               ofType(text),
	"network.no-proxy":                  ofType(schema.For[[]string]()),
	"pki.*.data":                        inBase64,
	"pki.*.trusted":                     ofType(boolean),
}

func checkCommonSettings(r *report.Report, settings tree.Map, at report.Place) {
	for pattern, check := range commonSettings {
		visit(settings, pattern, at, func(value any, at report.Place) { check(r, value, at) })
	}
}

// visit calls found for each value under root whose dotted path matches the pattern.
func visit(root any, pattern string, at report.Place, found func(any, report.Place)) {
	if pattern == "" {
		found(root, at)
		return
	}
	name, rest, _ := strings.Cut(pattern, ".")
	table, _ := root.(tree.Map)
	if value := table[name]; value != nil && name != "*" {
		visit(value, rest, at.Child(name), found)
	} else if name == "*" {
		for key, value := range table {
			visit(value, rest, at.Child(key), found)
		}
	}
}

func ofType(t *schema.Type) func(*report.Report, any, report.Place) {
	return func(r *report.Report, value any, at report.Place) { schema.Checker{Report: r}.Check(value, t, at) }
}

func oneOf(choices ...string) func(*report.Report, any, report.Place) {
	return func(r *report.Report, value any, at report.Place) {
		if text, _ := value.(string); !slices.Contains(choices, text) {
			r.Errorf(at, node.CodeInvalid, "must be %s", report.OneOf(choices...))
		}
	}
}

func inBase64(r *report.Report, value any, at report.Place) {
	text, isText := value.(string)
	if _, err := base64.StdEncoding.DecodeString(text); err != nil || !isText {
		r.Errorf(at, node.CodeInvalid, "must be base64; encode it")
	}
}

func sysctl(r *report.Report, value any, at report.Place) {
	if _, isText := value.(string); !isText {
		r.Errorf(at, node.CodeWrongType, `a sysctl's name and value both need quotes, as in "vm.max_map_count" = "262144"`)
	}
}

func noHTTPProxy(r *report.Report, _ any, at report.Place) {
	r.Errorf(at, node.CodeUnknownField, "Bottlerocket has no such setting and would reject all the userdata; use https-proxy")
}
