package consumers_test

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const (
	shellScript = "text/x-shellscript"
	cloudConfig = "text/cloud-config"
	boothook    = "text/cloud-boothook"
)

// part is what cloud-init hands to a handler.
type part struct{ Type, Body string }

func marking(name string) string { return "#!/bin/bash\nmark " + name + "\n" }

func mimePart(contentType, body string, headers ...string) string {
	return strings.Join(append([]string{"Content-Type: " + contentType}, headers...), "\n") + "\n\n" + body
}

func base64Part(contentType, body string) string {
	return mimePart(contentType, base64.StdEncoding.EncodeToString([]byte(body)), "Content-Transfer-Encoding: base64")
}

func namedScript(filename, body string) string {
	return mimePart(shellScript, body, `Content-Disposition: attachment; filename="`+filename+`"`)
}

func multipartOf(boundary string, parts ...string) string {
	delimiter := "\n--" + boundary
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"" + boundary + "\"\n" +
		delimiter + "\n" + strings.Join(parts, delimiter+"\n") + delimiter + "--\n"
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	expect.NoError(t, err)
	expect.NoError(t, writer.Close())
	return packed.String()
}

type customDataCase struct {
	data  string
	parts []part
	marks []string // what the parts record, in running order
}

func customDataCases(t *testing.T) map[string]customDataCase {
	t.Helper()
	a, b, c := marking("a"), marking("b"), marking("c")
	both := []part{{shellScript, a}, {shellScript, b}}
	alone := func(script, mark string) customDataCase {
		return customDataCase{script, []part{{shellScript, script}}, []string{mark}}
	}
	const packages, hook = "#cloud-config\npackages: [jq] # grüße\n", "#cloud-boothook\n#!/bin/bash\nmark hook\n"
	const commands = "#cloud-config\nruncmd: [mark runcmd]\n"
	const archive = "\x00\xff\r\n\x1f"
	return map[string]customDataCase{
		"none":             {},
		"no final newline": alone("#!/bin/bash\nmark a", "a"),
		"awkward":          alone(marking("\"$(cat <<'END'\n"+awkwardText+"\nEND\n)\""), awkwardText),
		"long line":        alone(marking(strings.Repeat("x", 2000)), strings.Repeat("x", 2000)),
		"boundary look-alikes": alone(
			a+": <<'END'\n--==userdata==\nContent-Type: text/plain\n\n--==userdata==--\n--//\nFrom here \nEND\n", "a"),
		"CRLF and BOM": {"\ufeff" + strings.ReplaceAll(a, "\n", "\r\n"), both[:1], []string{"a"}},
		"cloud-config": {packages, []part{{cloudConfig, packages}}, nil},
		"runcmd":       {commands, []part{{cloudConfig, commands}}, []string{"runcmd"}},
		"boothook":     {hook, []part{{boothook, hook}}, []string{"hook"}},
		"MIME with CRLF": {
			strings.ReplaceAll(multipartOf("B", mimePart(shellScript, a), mimePart("text/plain", b)), "\n", "\r\n"),
			both, []string{"a", "b"},
		},
		"unclosed MIME": {
			strings.TrimSuffix(multipartOf("B", mimePart(shellScript, a), mimePart(shellScript, b)), "--\n") + "\n",
			both, []string{"a", "b"},
		},
		"base64 and gzip": {
			multipartOf("B", base64Part(shellScript, a), base64Part("application/x-gzip", gzipped(t, b))),
			both, []string{"a", "b"},
		},
		"quoted-printable": {
			multipartOf("B", mimePart(shellScript, "#!/bin/bash\nmark gr=C3=BC=\n=C3=9Fe\n", "Content-Transfer-Encoding: quoted-printable")),
			[]part{{shellScript, marking("grüße")}}, []string{"grüße"},
		},
		"binary part": {
			multipartOf("B", base64Part("application/octet-stream", archive)),
			[]part{{"application/octet-stream", archive}}, nil,
		},
		"nested": {
			multipartOf("OUT", multipartOf("IN", mimePart(shellScript, a), mimePart(boothook, hook)), mimePart(shellScript, b)),
			[]part{{shellScript, a}, {boothook, hook}, {shellScript, b}}, []string{"hook", "a", "b"},
		},
		"filenames that sort late": {
			multipartOf("B", namedScript("~zzz z.sh", a), namedScript("zz-userdata-bootstrap", b), namedScript("00.sh", c)),
			append(both, part{shellScript, c}), []string{"c", "b", "a"},
		},
		"one filename twice": {
			multipartOf("B", namedScript("setup.sh", a), namedScript("setup.sh", b)), both, []string{"a", "b"},
		},
	}
}

func partsOf(parsed harness.CloudInit) []part {
	var parts []part
	for _, found := range parsed.Parts {
		parts = append(parts, part{found.Type, string(found.Body)})
	}
	return parts
}

func TestCloudInitFindsTheCustomPartsAndOneOfOurs(t *testing.T) {
	t.Parallel()
	compression := map[string]string{"eks": "never", "nodeadm": "always"}
	for family, compress := range compression {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			// The part that we add doesn't depend on the custom data.
			ours := partsOf(harness.ParseCloudInit(t, minimal(t).render(t, family)))
			expect.Equal(t, "parts of our own", len(ours), 1)

			each(t, customDataCases(t), func(t *testing.T, c customDataCase) {
				userdata := minimal(t).with(object{"customUserData": c.data}).render(t, family, "--compress="+compress)
				parsed := harness.ParseCloudInit(t, userdata)
				expect.Equal(t, "parts", partsOf(parsed), slices.Concat(c.parts, ours))
				expect.Equal(t, "includes", parsed.Includes, nil)
			})
		})
	}
}

func TestCloudInitRunsBootstrapLast(t *testing.T) {
	t.Parallel()
	each(t, customDataCases(t), func(t *testing.T, c customDataCase) {
		userdata := minimal(t).with(object{"customUserData": c.data}).render(t, "eks", "--compress=always")
		node := newAmazonLinux(t, "eks")
		node.StandInWith(eksBootstrap, "mark bootstrap")
		bootQuietly(t, node, userdata)

		expect.Equal(t, "order", node.Steps(), append(c.marks, "bootstrap"))
	})
}

//go:embed testdata/merge_cloud_configs.py
var cloudConfigMerger string

func mergeCloudConfigs(t *testing.T, userdata []byte) object {
	t.Helper()
	return parseYAML(t, harness.Exec(t, harness.Command{
		Args:  []string{"/usr/bin/python3", "-c", cloudConfigMerger},
		Env:   []string{"PYTHONPATH=" + harness.ToolsPath(t, "debian/usr/lib/python3/dist-packages")},
		Stdin: toJSON(t, harness.ParseCloudInit(t, userdata).Parts),
	}).Must(t))
}

func TestCloudInitKeepsTheListsOfEveryCloudConfig(t *testing.T) {
	t.Parallel()
	data := multipartOf("B",
		mimePart(cloudConfig, "#cloud-config\nruncmd: [a]\nwrite_files: [{path: /a}]\ntimezone: UTC\n"),
		mimePart("text/plain", "#cloud-config\nruncmd: [b]\nwrite_files: [{path: /b}]\n"),
		base64Part("application/x-gzip", gzipped(t, "#cloud-config\nruncmd: [[c, d]]\npackages: [jq]\n")))
	want := parseYAML(t, "{runcmd: [a, b, [c, d]], write_files: [{path: /a}, {path: /b}], timezone: UTC, packages: [jq]}")

	expect.Equal(t, "runcmd of the custom data as it was sent", toJSON(t, mergeCloudConfigs(t, []byte(data))["runcmd"]), `[["c","d"]]`)
	for _, family := range []string{"eks", "nodeadm"} {
		userdata := everyHostOption(t, family).with(object{"customUserData": data}).render(t, family)
		expect.Equal(t, family, mergeCloudConfigs(t, userdata), want)
	}
}
