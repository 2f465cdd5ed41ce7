package main

import (
	"bytes"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed workloads fresh.lua
var files embed.FS

// The marks that fresh.lua replaces in each request. distinct.lua knows only the first.
const (
	labelMark  = "L00000000"
	numberMark = "@number@"
	// signatureMark is twelve characters of a PEM, as they show in base64 of that PEM.
	signatureMark = "@signature-mark@"
)

type object = map[string]any

// workload is a request's fields. Its methods return changed copies.
type workload object

// typical returns the bytes of a family's workload file. Those are embedded, so
// a mistake in one is a bug here, and panics.
func typical(family string) []byte { return must(files.ReadFile("workloads/" + family + ".json")) }

func workloadOf(family string) workload {
	var w workload
	if err := json.Unmarshal(typical(family), &w); err != nil {
		panic(err)
	}
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// numbered returns a request that differs from those with other numbers.
func numbered(body []byte, n int) []byte {
	return bytes.Replace(body, []byte(labelMark), fmt.Appendf(nil, "L%08d", n), 1)
}

// indented is spelled as the workload files are, so that rates compare.
func (w workload) indented() []byte { return must(json.MarshalIndent(w, "", "  ")) }

func (w workload) asYAML() []byte { return must(yaml.Marshal(object(w))) }

func (w workload) compact() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(w); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func (w workload) with(field string, value any) workload {
	changed := maps.Clone(w)
	changed[field] = value
	return changed
}

func (w workload) only(fields ...string) workload {
	kept := maps.Clone(w)
	maps.DeleteFunc(kept, func(field string, _ any) bool { return !slices.Contains(fields, field) })
	return kept
}

func (w workload) text(field string) string { return w[field].(string) }

// variable matches a word of every workload's custom data that may be any number.
var variable = regexp.MustCompile(`524288|builds`)

// everNew marks everything that a server might cache from one request to the next.
func (w workload) everNew() workload {
	kubelet := maps.Clone(w["kubeletConfig"].(object))
	reserved := maps.Clone(kubelet["kubeReserved"].(object))
	kubelet["kubeReserved"], reserved["ephemeral-storage"] = reserved, "1"+numberMark
	return w.
		with("clusterName", "prod-"+numberMark).
		with("clusterEndpoint", strings.Replace(w.text("clusterEndpoint"), "0123456789AB", numberMark, 1)).
		with("caBundle", markSignature(w.text("caBundle"))).
		with("kubeletConfig", kubelet).
		with("customUserData", variable.ReplaceAllString(w.text("customUserData"), "1"+numberMark))
}

// markSignature marks the last full line of a certificate. That is signature,
// so the certificate parses whatever goes there.
func markSignature(bundle string) string {
	pem := must(base64.StdEncoding.DecodeString(bundle))
	content, _, _ := bytes.Cut(pem, []byte("\n-----END"))
	lastLine := bytes.LastIndexByte(content, '\n')
	at := (lastLine - 32) / 3 * 4
	return bundle[:at] + signatureMark + bundle[at+len(signatureMark):]
}

// tenfold has ten times the labels and taints, and custom data that does ten times as much.
func (w workload) tenfold(family string) workload {
	labels, taints := maps.Clone(w["labels"].(object)), slices.Clone(w["taints"].([]any))
	custom := w.text("customUserData")
	var more []string
	for n := 2; n <= 10; n++ {
		suffix := fmt.Sprint("-", n)
		for key, value := range w["labels"].(object) {
			labels[key+suffix] = strings.Replace(value.(string), labelMark, "another-1", 1)
		}
		for _, taint := range w["taints"].([]any) {
			taints = append(taints, workload(taint.(object)).with("key", taint.(object)["key"].(string)+suffix))
		}
		more = append(more, suffix)
	}
	return w.with("labels", labels).with("taints", taints).with("customUserData", growCustom(family, custom, more))
}

// growCustom adds about the workload's own amount of custom data for each suffix.
func growCustom(family, custom string, suffixes []string) string {
	each := func(text string) string {
		var out strings.Builder
		for _, suffix := range suffixes {
			out.WriteString(strings.ReplaceAll(text, "{}", suffix))
		}
		return out.String()
	}
	switch family {
	case "nodeadm":
		parts := custom[strings.Index(custom, "--PART\n"):strings.Index(custom, "--PART--")]
		return strings.Replace(custom, "--PART--", each(parts)+"--PART--", 1)
	case "bottlerocket":
		return strings.NewReplacer(
			"node-labels]\n", "node-labels]\n"+each("\"example.com/os{}\" = \"bottlerocket\"\n"),
			"sysctl]\n", "sysctl]\n"+each("\"net.ipv4.conf.eth{}.rp_filter\" = \"2\"\n\"net.ipv4.neigh.eth{}.gc_stale_time\" = \"120\"\n"),
		).Replace(custom) + each("\n[settings.host-containers.tools{}]\nenabled = false\nsuperpowered = false\nsource = \"registry.example.com/tools:1.0\"\n")
	case "ignition":
		file := "    - path: /etc/sysctl.d/90-inotify{}.conf\n      mode: 0644\n      contents:\n        inline: |\n          fs.inotify.max_user_watches = 524288\n"
		return strings.Replace(custom, "  files:\n", "  files:\n"+each(file), 1) + each("    - name: locksmithd{}.service\n      mask: true\n")
	default:
		return custom + each(custom)
	}
}
