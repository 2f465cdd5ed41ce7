package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/render/node"
)

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// A warning may be all that tells of a dropped setting, so none is ever left out.
func TestEveryWarningIsListedOrTheRequestIsRefused(t *testing.T) {
	for family, withWarnings := range map[string]func(count int) *node.Options{
		"bottlerocket": func(count int) *node.Options {
			return withCustom(t, "bottlerocket", "labels: {}", "[settings.kubernetes]\n"+numbered(count, "unknown-%d = 1\n"))
		},
		"nodeadm": func(count int) *node.Options {
			return options(t, "nodeadm", "kubeletConfig: {featureGates: {"+numbered(count, "Unknown%d: true, ")+"}}")
		},
		"eks": func(count int) *node.Options {
			return options(t, "eks", "kubeletConfig: {"+numbered(count, "unknown%d: true, ")+"}")
		},
	} {
		equal(t, family, len(rendered(t, family, withWarnings(200)).Warnings), 200)
		for _, count := range []int{201, 300} {
			contains(t, fmt.Sprint(refused(t, family, withWarnings(count), unlimited)), "over 200 warnings")
		}
	}
}

func TestManyWarningsHideNoError(t *testing.T) {
	o := withCustom(t, "bottlerocket", "kubeletConfig: {maxPod: 1}", "[settings.kubernetes]\n"+numbered(200, "unknown-%d = 1\n"))
	expect(t, refused(t, "bottlerocket", o, unlimited), "unknown-field kubeletConfig.maxPod")
}

func TestTheSameErrorsAreListedPast200(t *testing.T) {
	for family, o := range map[string]*node.Options{
		"eks":          options(t, "eks", "labels: {"+numbered(900, "-%d: a, ")+"}"),
		"windows":      options(t, "windows", "kubeletConfig: {"+numbered(900, "unknown%d: true, ")+"}"),
		"nodeadm":      options(t, "nodeadm", "kubeletConfig: {featureGates: {"+numbered(900, "Unknown%d: true, ")+"}}"),
		"kubeadm":      options(t, "kubeadm", "kubeletConfig: {kubeReserved: {"+numbered(900, "r%d: '1', ")+"}}"),
		"bottlerocket": withCustom(t, "bottlerocket", "", "[settings.kubernetes]\n"+numbered(900, "unknown-%d = 1\n")),
	} {
		first := refused(t, family, o, unlimited)
		for range 3 {
			equal(t, family, refused(t, family, o, unlimited), first)
		}
	}
}
