package render_test

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

func TestSizeLimit(t *testing.T) {
	for family, padded := range map[string]func(string) string{
		"custom":       func(pad string) string { return pad },
		"eks":          func(pad string) string { return script + pad },
		"bottlerocket": func(pad string) string { return "settings.motd = '" + pad + "'" },
	} {
		sized := func(size int) *node.Options {
			overhead := len(rendered(t, family, withCustom(t, family, "", padded("x"))).UserData) - 1
			return withCustom(t, family, "", padded(strings.Repeat("x", size-overhead)))
		}
		equal(t, "size", len(must[*render.Result](t)(render.New().Render(family, sized(16384), render.Params{})).UserData), 16384)
		expect(t, refused(t, family, sized(16385), render.Params{}), "too-large maxSize: 16385 bytes, over the limit of 16384; ")
	}
}

func TestCompression(t *testing.T) {
	for _, family := range list("eks", "nodeadm", "bottlerocket", "ignition") {
		o := options(t, family, "")
		plain := rendered(t, family, o).UserData
		with := func(params render.Params) []byte {
			return must[*render.Result](t)(render.New().Render(family, o, params)).UserData
		}
		packed := with(render.Params{Compress: render.CompressAlways})
		equal(t, "auto under the limit", with(render.Params{Compress: render.CompressAuto, MaxSize: len(plain)}), plain)
		equal(t, "auto over the limit", with(render.Params{Compress: render.CompressAuto, MaxSize: len(plain) - 1}), packed)
		expect(t, refused(t, family, o, render.Params{MaxSize: len(plain) - 1}), "too-large maxSize: compress=auto")
		expect(t, refused(t, family, o, render.Params{Compress: render.CompressAuto, MaxSize: 100}), "too-large maxSize")
		if family == "ignition" {
			equal(t, "unwrapped", resourceBytes(t, parseIgnition(t, packed).Ignition.Config.Replace), plain)
		} else {
			equal(t, "unpacked", gunzipped(t, packed), plain)
			equal(t, "time in the header", packed[4:8], []byte{0, 0, 0, 0})
		}
	}
	o := options(t, "windows", "")
	expect(t, refused(t, "windows", o, render.Params{Compress: render.CompressAlways}), "unsupported compress: windows")
	expect(t, refused(t, "windows", o, render.Params{Compress: render.CompressAuto, MaxSize: 100}), "too-large maxSize")
}

func TestStrict(t *testing.T) {
	expect(t, refused(t, "nodeadm", options(t, "nodeadm", "kubeletConfig: {maxPodz: 1}"), render.Params{Strict: true}), "unknown-field kubeletConfig.maxPodz")
}

func TestPointer(t *testing.T) {
	const url = "https://userdata.example.com/v1/boot/abc"
	const restricted = "proxy: {httpsProxy: 'http://p:1'}\ntrustedCAs: ["
	params := render.Params{PointerURL: url}
	point := func(family string) *render.Result {
		return must[*render.Result](t)(render.New().Render(family, options(t, family, restricted+b64(caPEM)+"]\nfiles: [{path: /a, content: "+strings.Repeat("x", 20000)+"}]"), params))
	}
	config := parseIgnition(t, point("ignition").UserData).Ignition
	equal(t, "pointer", list(*config.Config.Replace.Source, *config.Proxy.HTTPSProxy, string(resourceBytes(t, config.Security.TLS.CertificateAuthorities[0]))), list(url, "http://p:1", caPEM))

	result := point("eks")
	expect(t, result.Warnings, "limitation proxy", "limitation trustedCAs")
	n := &booted{text: string(result.UserData)}
	n.readMIME(t)
	equal(t, "part", list(n.parts[0].mediaType, n.parts[0].body), list("text/x-include-once-url", "#include-once\n"+url+"\n"))

	expect(t, refused(t, "nodeadm", options(t, "nodeadm", ""), params), "unsupported delivery: nodeadm")
	expect(t, refused(t, "eks", options(t, "eks", "labels: {a b: c}"), params), "invalid labels[a b]")
}
