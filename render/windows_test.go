package render_test

import (
	"strings"
	"testing"
)

func TestWindows(t *testing.T) {
	once := func(texts ...string) func(*testing.T, *booted) {
		return func(t *testing.T, n *booted) {
			for _, text := range texts {
				equal(t, "count of "+text, strings.Count(n.text, text), 1)
			}
		}
	}
	const quoted = "Write-Host '</powershell>' # <persist>true</persist> here\ndir\n"
	runExamples(t, on("windows", []example{
		{name: "service range", then: func(t *testing.T, n *booted) { equal(t, "range", n.cidr, "10.100.0.0/16") }},
		{
			name: "in tags", custom: "<PowerShell>\ndir\n</PowerShell>\n<persist>true</persist>\n", warnings: list("limitation customUserData: line 4"),
			then: once("<powershell>", "\ndir\n", "</powershell>\n<persist>true</persist>\n"),
		},
		{name: "bare, then a tag", custom: "dir\n<persist>true</persist>\n", warnings: list("limitation customUserData: line 2"), then: once("\ndir\n", "</powershell>\n<persist>true</persist>\n")},
		{name: "a comment, then tags", custom: "# note\n<powershell>\ndir\n</powershell>\n", then: once("<powershell>", "\ndir\n")},
		{name: "a comment between blocks", custom: "<powershell>\na\n</powershell>\n# note\n<powershell>\nb\n</powershell>", then: once("<powershell>", "\na\n", "\nb\n")},
		{name: "code between blocks", custom: "<powershell>\na\n</powershell>\nc\n<powershell>\nb\n</powershell>", errors: list("syntax customUserData: line 1")},
		{name: "code on the tag's line", custom: "# note\n<powershell>a\nb\n</powershell>", then: once("\na\nb\n")},
		{name: "only a closing tag", custom: "a\n</powershell>", errors: list("syntax customUserData: line 2")},
		{name: "base64 of a command", custom: b64("netsh advfirewall reset"), then: once("\nnetsh advfirewall reset\n")},
		{name: "two blocks", custom: "<powershell>a</powershell>\n<powershell>b</powershell>", then: once("<powershell>", "\na\n", "\nb\n")},
		{name: "tags in a bare script", custom: quoted, then: once("</powershell>", b64(quoted))},
		{name: "tags in a string in tags", custom: "<powershell>\n" + quoted + "</powershell>", then: once("</powershell>", b64(quoted))},
		{name: "tags in a here-string", custom: "$a = @'\n<powershell>\nx\n</powershell>\n'@\n", then: once("</powershell>", b64("$a = @'\n<powershell>\nx\n</powershell>\n'@\n"))},
		{name: "non-ASCII", custom: "echo 'it’s 東京'\n", then: once(b64("echo 'it’s 東京'\n"))},
		{name: "unclosed", custom: "\n<powershell>\ndir\n", errors: list("syntax customUserData: line 2")},
		{name: "text after the tags", custom: "<powershell>a</powershell>\nb", errors: list("syntax customUserData")},
		{name: "batch", custom: "<script>\necho a\n</script>", then: once("<script>echo a</script>")},
		{name: "calls bootstrap", custom: "dir\n& Start-EKSBootstrap.ps1\n", warnings: list("calls-bootstrap customUserData: line 2")},
		{name: "backslashes in a flag", yaml: `kubeletFlags: ['--root-dir=D:\kubelet']`, then: hasFlags(`--root-dir=D:\kubelet`)},
		{name: "a shell script as a step", yaml: "preBootstrap: ['#!/bin/bash']", errors: list("wrong-format preBootstrap[0]")},
		{name: "one file, two spellings", yaml: `files: [{path: 'C:\A\b'}, {path: /a/B}]`, errors: list("duplicate files[1].path")},
	}))
}
