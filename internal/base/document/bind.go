package document

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/userdataserver/userdata-server/internal/base/suggest"
	"github.com/userdataserver/userdata-server/render/node"
)

// maxFaults keeps the answer to a hopeless document short.
const maxFaults = 100

// otherNames are what other tools call our fields. No edit distance finds them.
var otherNames = map[string]string{
	"servicecidr":              "clusterCIDR",
	"serviceipv4cidr":          "clusterCIDR",
	"serviceipv6cidr":          "clusterCIDR",
	"apiserverendpoint":        "clusterEndpoint",
	"certificateauthority":     "caBundle",
	"certificateauthoritydata": "caBundle",
	"clusterca":                "caBundle",
	"nodelabels":               "labels",
	"nodetaints":               "taints",
	"kubeletextraargs":         "kubeletFlags",
	"maxpods":                  "kubeletConfig",
	"clusterdns":               "kubeletConfig",
}

// binder copies a tree into a Go value, and collects what doesn't fit.
type binder struct {
	faults []node.Finding
}

func (b *binder) fault(at *yaml.Node, code node.Code, path, message string) {
	if len(b.faults) < maxFaults {
		b.faults = append(b.faults, node.Finding{
			Code:    code,
			Field:   fmt.Sprintf("%.*s", maxPath, path),
			Message: syntaxErrorAt(at, "%s", message).Error(),
		})
	}
}

func (b *binder) bind(n *yaml.Node, target reflect.Value, path string) {
	if isNull(n) {
		return
	}
	shorthand, hasShorthand := target.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := target.Kind(); {
	case hasShorthand && n.Kind == yaml.ScalarNode:
		if err := shorthand.UnmarshalText([]byte(b.text(n, path))); err != nil {
			b.fault(n, node.CodeInvalid, path, err.Error())
		}
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		b.bind(n, target.Elem(), path)
	case kind == reflect.Interface:
		target.Set(reflect.ValueOf(FreeForm(n)))
	case kind == reflect.String && n.Kind == yaml.ScalarNode:
		target.SetString(b.text(n, path))
	case kind == reflect.Bool && n.Kind == yaml.ScalarNode:
		b.bindBool(n, target, path)
	case kind == reflect.Slice && n.Kind == yaml.SequenceNode:
		target.Set(reflect.MakeSlice(target.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			b.bind(item, target.Index(i), path+"["+strconv.Itoa(i)+"]")
		}
	case kind == reflect.Map && n.Kind == yaml.MappingNode:
		b.bindMap(n, target, path)
	case kind == reflect.Struct && n.Kind == yaml.MappingNode:
		b.bindStruct(n, target, path)
	default:
		b.fault(n, node.CodeWrongType, path, "must be "+describe(kind, hasShorthand))
	}
}

func describe(kind reflect.Kind, hasShorthand bool) string {
	switch {
	case hasShorthand:
		return "text or an object"
	case kind == reflect.String:
		return "text; quote it, or use a | block, if it has brackets or a colon"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list, such as [a, b]"
	default:
		return "an object, such as {key: value}"
	}
}

// text returns a scalar as it was typed, so that 1.10 and 010 stay what they are.
func (b *binder) text(n *yaml.Node, path string) string {
	if n.Tag != tagBinary {
		return n.Value
	}
	var decoded string
	if n.Decode(&decoded) != nil {
		b.fault(n, node.CodeInvalid, path, "!!binary must be followed by base64")
	}
	return decoded
}

func (b *binder) bindBool(n *yaml.Node, target reflect.Value, path string) {
	switch strings.ToLower(n.Value) {
	case "true", "yes", "on":
		target.SetBool(true)
	case "false", "no", "off":
		target.SetBool(false)
	default:
		b.fault(n, node.CodeWrongType, path, "must be true or false")
	}
}

func (b *binder) bindMap(n *yaml.Node, target reflect.Value, path string) {
	target.Set(reflect.MakeMapWithSize(target.Type(), len(n.Content)/2))
	for key, value := range Entries(n) {
		item := reflect.New(target.Type().Elem()).Elem()
		if item.Kind() == reflect.String && isNull(value) {
			item.SetString(value.Value) // a label's value may be the word null
		}
		b.bind(value, item, fmt.Sprintf("%s[%.*s]", path, maxPath, key.Value))
		target.SetMapIndex(reflect.ValueOf(key.Value), item)
	}
}

func (b *binder) bindStruct(n *yaml.Node, target reflect.Value, path string) {
	fields := fieldsOf(target.Type())
	if path != "" {
		path += "."
	}
	for key, value := range Entries(n) {
		if index, ok := fields[key.Value]; ok {
			b.bind(value, target.Field(index), path+key.Value)
		} else if len(b.faults) < maxFaults {
			b.fault(key, node.CodeUnknownField, path+key.Value, unknownField(key.Value, fields))
		}
	}
}

func unknownField(name string, fields map[string]int) string {
	nearest := otherNames[strings.ToLower(name)]
	if _, ok := fields[nearest]; !ok {
		nearest, _ = suggest.Nearest(name, maps.Keys(fields))
	}
	return "unknown field; the nearest known one is " + nearest
}
