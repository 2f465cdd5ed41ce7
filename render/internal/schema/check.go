package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/suggest"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Checker converts free-form values to maps, lists, strings, booleans, int64
// and float64, reporting those of the wrong type.
type Checker struct {
	Report *report.Report
	// Coerce accepts 1 for "1" and "58" for 58. It suits values that we write
	// anew; those that reach the node as typed must have the right type already.
	Coerce bool
	// Exact suits TOML, where 1.0 is no integer.
	Exact bool
	// RefuseUnknown makes an unknown field an error. Otherwise it is kept with
	// a warning, since the node may be newer than we are.
	RefuseUnknown bool

	depth int
}

const maxKeyLength = 317 // a qualified name's

var anything = &Type{Kind: Anything}

// Check returns value in its canonical form, or nil if it is null or wrong.
func (c Checker) Check(value any, t *Type, at report.Place) any {
	if _, isFloat := value.(float64); c.Exact && isFloat && t.Kind == Int {
		c.Report.Errorf(at, node.CodeWrongType, "must be %s", t.expectation())
		return nil
	}
	value, ok := plain(value)
	if c.depth++; !ok || c.depth > 2*document.MaxDepth { // a Go caller's map can hold itself
		c.Report.Errorf(at, node.CodeWrongType, "must be a value that JSON can hold")
		return nil
	}
	switch value := value.(type) {
	case nil:
		return nil
	case tree.Map:
		if t.Kind == Object || t.Kind == Map || t.Kind == Anything {
			return c.checkMap(value, t, at)
		}
	case []any:
		if t.Kind == List || t.Kind == Anything {
			return c.checkList(value, t, at)
		}
	default:
		if scalar := c.scalar(value, t); scalar != nil {
			return scalar
		}
	}
	c.Report.Errorf(at, node.CodeWrongType, "must be %s", t.expectation())
	return nil
}

// plain turns the types that Go callers use, such as int and []string, into decoded JSON.
func plain(value any) (any, bool) {
	switch value := value.(type) {
	case nil, tree.Map, []any, bool, json.Number:
		return value, true
	case string:
		return value, utf8.ValidString(value)
	case int64:
		return json.Number(strconv.FormatInt(value, 10)), true
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, false
	}
	var decoded any
	dec := json.NewDecoder(bytes.NewReader(encoded))
	dec.UseNumber()
	err = dec.Decode(&decoded)
	return decoded, err == nil
}

func (c Checker) checkMap(entries tree.Map, t *Type, at report.Place) tree.Map {
	checked := make(tree.Map, len(entries))
	for key, value := range entries {
		entryType := t.elem()
		var entryAt report.Place
		if t.Kind == Object {
			entryAt = at.Child(key)
			entryType = c.field(t, key, entryAt)
		} else {
			entryAt = at.Key(key)
		}
		if len(key) > maxKeyLength || !utf8.ValidString(key) {
			c.Report.Errorf(entryAt, node.CodeInvalid, "the key is too long or not UTF-8")
		} else if value = c.Check(value, entryType, entryAt); value != nil {
			checked[key] = value
		}
	}
	return checked
}

func (c Checker) field(object *Type, name string, at report.Place) *Type {
	if t := object.Fields[name]; t != nil {
		return t
	}
	if c.Report.Full() {
		return anything
	}
	nearest, _ := suggest.Nearest(name, maps.Keys(object.Fields))
	if c.RefuseUnknown {
		c.Report.Errorf(at, node.CodeUnknownField, "unknown field; the nearest known one is %s", nearest)
	} else {
		c.Report.Warnf(at, node.CodeUnknownField,
			"unknown field, which the node ignores unless it is newer than this renderer; the nearest known one is %s", nearest)
	}
	return anything
}

func (c Checker) checkList(items []any, t *Type, at report.Place) []any {
	checked := make([]any, 0, len(items))
	for i, item := range items {
		if item == nil {
			c.Report.Errorf(at.Index(i), node.CodeRequired, "is empty; remove the item")
		} else if item = c.Check(item, t.elem(), at.Index(i)); item != nil {
			checked = append(checked, item)
		}
	}
	return checked
}

func (t *Type) elem() *Type {
	if t.Elem == nil {
		return anything
	}
	return t.Elem
}

// scalar converts a string, number or boolean. It returns nil if it can't.
func (c Checker) scalar(value any, t *Type) any {
	var text string
	given := String
	switch value := value.(type) {
	case string:
		text = value
	case json.Number:
		text, given = string(value), Float
	case bool:
		text, given = strconv.FormatBool(value), Bool
	}
	switch t.Kind {
	case Anything:
		if given == Float {
			return parseNumber(text)
		}
		return value
	case Bool:
		if c.Coerce || given == Bool {
			return parseBool(text)
		}
	case Int:
		if number, ok := parseNumber(text).(int64); ok && t.Min <= number && number <= t.Max && (c.Coerce || given == Float) {
			return number
		}
	case Float:
		if c.Coerce || given == Float {
			return parseNumber(text)
		}
	case String:
		if given == String {
			return value
		} else if c.Coerce {
			return text
		}
	case Duration:
		if _, err := time.ParseDuration(text); err == nil && (c.Coerce || given == String) {
			return text
		}
	case Quantity:
		if _, ok := ParseQuantity(text); ok {
			return text
		}
	default:
	}
	return nil
}

// parseNumber returns an int64 for a whole number, a float64 for another, or nil.
func parseNumber(text string) any {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return nil
	case number == math.Trunc(number) && math.Abs(number) < 1<<53:
		return int64(number)
	default:
		return number
	}
}

// parseBool also knows the words of YAML 1.1.
func parseBool(text string) any {
	switch strings.ToLower(text) {
	case "yes", "on":
		return true
	case "no", "off":
		return false
	}
	if value, err := strconv.ParseBool(text); err == nil {
		return value
	}
	return nil
}

// ParseQuantity reads a Kubernetes quantity. It refuses long exponents, for
// which the library would compute a number of any size.
func ParseQuantity(text string) (resource.Quantity, bool) {
	const longest, longestExponent = 40, len("e+18")
	if exponent := strings.IndexAny(text, "eE"); len(text) > longest || exponent >= 0 && len(text)-exponent > longestExponent {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

func (t *Type) expectation() report.Known {
	switch t.Kind {
	case Bool:
		return "true or false"
	case Int:
		return report.Known("a whole number from " + strconv.FormatInt(t.Min, 10) + " to " + strconv.FormatInt(t.Max, 10))
	case Float, Anything:
		return "a finite number"
	case String:
		return "text; quote it"
	case Duration:
		return `a duration with a unit, such as "90s"`
	case Quantity:
		return `a quantity, such as "100Mi"`
	case List:
		return "a list, such as [a, b]"
	default:
		return "an object with named entries"
	}
}
