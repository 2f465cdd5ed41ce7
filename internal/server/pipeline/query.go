package pipeline

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/userdataserver/userdata-server/internal/base/suggest"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// Format is how userdata is handed back.
type Format string

// The formats.
const (
	Raw    Format = "raw"
	Base64 Format = "base64"
	JSON   Format = "json"
	CAPI   Format = "capi"
)

// Query holds the options that are not about the node.
type Query struct {
	render.Params
	Format Format
	// Name and Namespace are of the Secret, for CAPI.
	Name, Namespace string
	// Pointer is set for delivery=pointer.
	Pointer   bool
	ExpiresAt time.Time
}

// parameters set one part of a query each, and return what is wrong with the value, or "".
var parameters = map[string]func(q *Query, value string) string{
	"format": func(q *Query, value string) string {
		q.Format = Format(value)
		return oneOf(q.Format, Raw, Base64, JSON, CAPI)
	},
	"delivery": func(q *Query, value string) string {
		q.Pointer = value == "pointer"
		return oneOf(value, "inline", "pointer")
	},
	"compress": func(q *Query, value string) string {
		q.Compress = render.Compression(value)
		return oneOf(q.Compress, render.CompressNever, render.CompressAuto, render.CompressAlways)
	},
	"maxSize": func(q *Query, value string) string {
		size, err := strconv.Atoi(value)
		if q.MaxSize = size; size == 0 {
			q.MaxSize = render.NoLimit
		}
		return unless(err == nil && size >= 0, "must be a number of bytes, or 0 for no limit")
	},
	"strict": func(q *Query, value string) string { return parseBool(&q.Strict, value) },
	"dryRun": func(q *Query, value string) string { return parseBool(&q.DryRun, value) },
	"name": func(q *Query, value string) string {
		q.Name = value
		return unless(len(content.IsDNS1123Subdomain(value)) == 0, "must be a Secret's name: lower-case letters, digits, - and .")
	},
	"namespace": func(q *Query, value string) string {
		q.Namespace = value
		return unless(len(content.IsDNS1123Label(value)) == 0, "must be a namespace's name: lower-case letters, digits and -")
	},
	"expiresAt": func(q *Query, value string) string {
		var err error
		// The + of a time zone arrives as a space unless the caller encoded it.
		q.ExpiresAt, err = time.Parse(time.RFC3339, strings.ReplaceAll(value, " ", "+"))
		return unless(err == nil, "must be an RFC 3339 time, such as 2030-01-02T15:04:05Z")
	},
}

// Parameters lists the names that a query may have.
func Parameters() []string { return tree.SortedKeys(parameters) }

func unless(valid bool, fault string) string {
	if valid {
		return ""
	}
	return fault
}

func oneOf[T ~string](value T, choices ...T) string {
	if slices.Contains(choices, value) {
		return ""
	}
	return fmt.Sprintf("must be one of %q", choices)
}

func parseBool(target *bool, value string) string {
	var err error
	*target, err = strconv.ParseBool(value)
	return unless(err == nil, "must be true or false")
}

// ParseQuery reads a query. Nothing in it is ignored: an unknown or repeated
// parameter is an error, and so is one that has no effect.
func ParseQuery(values url.Values) (Query, error) {
	q := Query{Format: Raw}
	var faults []node.Finding
	fault := func(code node.Code, name, message string) {
		faults = append(faults, node.Finding{Code: code, Field: fmt.Sprintf("%.50s", name), Message: message})
	}
	for _, name := range tree.SortedKeys(values) {
		switch set := parameters[name]; {
		case len(faults) >= len(parameters):
		case set == nil:
			nearest, _ := suggest.Nearest(name, maps.Keys(parameters))
			fault(node.CodeUnknownField, name, "unknown query parameter; the nearest known one is "+nearest)
		case len(values[name]) > 1:
			fault(node.CodeDuplicate, name, "is given twice; keep one")
		default:
			if message := set(&q, values.Get(name)); message != "" {
				fault(node.CodeInvalid, name, message)
			}
		}
	}
	depends := func(name string, wanted, required bool, on string) {
		if given := values.Has(name); given && !wanted {
			fault(node.CodeConflict, name, "has no effect without "+on+"; remove it")
		} else if !given && wanted && required {
			fault(node.CodeRequired, name, "is needed with "+on)
		}
	}
	depends("name", q.Format == CAPI, true, "format=capi")
	depends("namespace", q.Format == CAPI, false, "format=capi")
	depends("expiresAt", q.Pointer, true, "delivery=pointer")
	if len(faults) > 0 {
		return q, failure(Unreadable, faults...)
	}
	return q, nil
}
