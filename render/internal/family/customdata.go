package family

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/memo"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/tomldoc"
	"github.com/userdataserver/userdata-server/render/node"
)

// Custom is one piece of custom data being parsed: the request's or a profile's.
// The result is remembered, so a parser must depend on nothing else.
type Custom struct {
	report.Report
	Doc *report.Doc
	// Text is the data without any base64, gzip, byte order mark or common
	// indentation. It has LF line ends unless it is MIME, which may hold binary.
	Text    string
	Format  Format
	Version kubelet.Minor
	TOML    tomldoc.Parser

	family string
	// unpacked counts the bytes that came out of gzip, and grown the memory that
	// the result may hold beyond its input.
	unpacked, grown int
}

// parsed is a remembered result with its findings.
type parsed[T any] struct {
	value    *T
	findings report.Report
	size     int
}

func (p *parsed[T]) Size() int { return p.size }

// EachCustom calls visit with the profiles' custom data in order, then the request's.
func (j *Job) EachCustom(visit func(field, text string, secret bool)) {
	each := func(field string, value node.Value) {
		if placeholder, ok := Placeholder(value); ok {
			visit(field, j.Family.Placeholder(placeholder), false)
		} else if value.Text != "" {
			visit(field, value.Text, value.SecretRef != nil)
		}
	}
	for _, profile := range j.Options.ProfileUserData {
		each(profile.Field(), profile.Data)
	}
	each(string(CustomUserData), j.Options.CustomUserData)
}

// ParseCustom parses each piece of custom data, or recalls the result. It leaves
// out blank pieces, and those for which parse returns nil.
func ParseCustom[T any](j *Job, parse func(*Custom) *T) []*T {
	var results []*T
	j.EachCustom(func(field, text string, secret bool) {
		kind := j.Family.Name + " " + strconv.Itoa(int(j.Version)) + " " + strconv.FormatBool(secret) + " " + field
		result := memo.Get(j.Cache, kind, text, func() *parsed[T] {
			c := &Custom{Doc: &report.Doc{Field: field, Secret: secret}, Version: j.Version, family: j.Family.Name}
			var value *T
			if c.load(text); strings.TrimSpace(c.Text) != "" && !c.Failed() {
				value = parse(c)
			}
			return &parsed[T]{value, c.Report, 2*c.grown + c.TOML.Size() + c.Size()} // a tree may be held checked as well
		})
		j.Add(&result.findings)
		if result.value != nil {
			results = append(results, result.value)
		}
	})
	return results
}

// Refuse reports custom data that is meant for another family.
func (c *Custom) Refuse(at report.Place, format Format, wanted report.Known) {
	if format == Unknown {
		wanted += report.Known(document.PasteHint(c.Text))
	}
	c.Errorf(at, node.CodeWrongFormat, "this looks like %s, but the %s family takes %s", report.Known(format), report.Known(c.family), wanted)
}

// Syntax reports an error from a parser.
func (c *Custom) Syntax(doc *report.Doc, err error) {
	at, message := doc.Root(), err.Error()
	if syntax, ok := errors.AsType[*document.SyntaxError](err); ok {
		at, message = doc.Line(syntax.Line), syntax.Message
	}
	c.Errorf(at, node.CodeSyntax, "can't be read: %s", message)
}

// ParseYAML reads a YAML or JSON object, and lets doc's findings name their lines.
// It returns nil for text that is empty or was reported.
func (c *Custom) ParseYAML(doc *report.Doc, text string) *yaml.Node {
	roots, err := document.Parse([]byte(text))
	switch {
	case err != nil:
		c.Syntax(doc, err)
		return nil
	case len(roots) == 0:
		return nil
	case len(roots) > 1:
		c.Errorf(doc.Line(roots[1].Line), node.CodeSyntax, "a second YAML document starts here, and the node would ignore it; join the two")
		return nil
	case roots[0].Kind != yaml.MappingNode:
		c.Errorf(doc.Line(roots[0].Line), node.CodeSyntax, "must be a YAML mapping, with key: value lines")
		return nil
	}
	const valueSize = 128
	values, textSize := document.Measure(roots[0])
	if c.grown += values*valueSize + textSize; c.grown > maxGrowth {
		c.Errorf(doc.Root(), node.CodeTooLarge, "the parts together hold too many values, counting aliases; make them smaller")
		return nil
	}
	// Parsing again for a finding is cheaper than keeping every tree.
	doc.Lines = sync.OnceValue(func() document.Lines { return document.LinesOf([]byte(text)) })
	return roots[0]
}

// maxGrowth lets one document use all of its limits, but not each of many parts.
const maxGrowth = 12 << 20

// Exhausted reports whether further parts are not worth reading.
func (c *Custom) Exhausted() bool {
	return c.grown > maxGrowth || c.unpacked > maxUnpacked || len(c.Errors) >= maxPartErrors
}

const maxPartErrors = 10
