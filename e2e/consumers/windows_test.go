package consumers_test

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// runWindows runs userdata, which must succeed, with the cmdlets that the examples call.
func runWindows(t *testing.T, userdata []byte) *harness.Root {
	t.Helper()
	root := harness.NewRoot(t)
	root.StandInCmdlet("Write-Mark", "Set-TimeZone", "Start-Service")
	if result := root.RunPowerShell(userdata); !result.OK() || result.Stderr != "" {
		t.Fatal(result)
	}
	return root
}

func TestPowerShellPassesTheParametersAskedFor(t *testing.T) {
	t.Parallel()
	each(t, spread(t, "windows"), func(t *testing.T, r request) {
		got := options(t, runWindows(t, r.render(t, "windows")).OnlyCall(harness.WindowsBootstrap).Args)
		delete(got, "-KubeletExtraArgs") // kubelet judges these
		expect.Equal(t, "parameters", got, map[string]string{
			"-EKSClusterName":    r.text("clusterName"),
			"-APIServerEndpoint": r.text("clusterEndpoint"),
			"-Base64ClusterCA":   r.text("caBundle"),
			"-ServiceCIDR":       r.text("clusterCIDR"),
			"-DNSClusterIP":      r.firstDNS(t),
		})
	})
}

func TestPowerShellRunsCustomDataAndThenBootstrap(t *testing.T) {
	t.Parallel()
	type scriptCase struct{ data, mark string }
	each(t, map[string]scriptCase{
		"exit":              {"Write-Mark a\nexit 0\nWrite-Mark b", "a"},
		"failure":           {"Write-Mark a\n$ErrorActionPreference = 'Stop'\nGet-Item /missing", "a"},
		"using and param":   {"using namespace System.Text\nparam($Name = 'a')\nWrite-Mark ([StringBuilder]$Name)", "a"},
		"tag in a string":   {"Write-Mark '</powershell> <persist>true</persist>' # </PowerShell>", "</powershell> <persist>true</persist>"},
		"tags and CRLF":     {"<powershell>\r\nWrite-Mark '</powershell>'\r\n</powershell>\r\n<persist>true</persist>\r\n", "</powershell>"},
		"plain here-string": {"Write-Mark @'\nit's $(a)\n'@", "it's $(a)"},
		"awkward":           {"Write-Mark @'\n" + awkwardText + "\n'@", awkwardText},
	}, func(t *testing.T, c scriptCase) {
		userdata := minimal(t).with(object{"customUserData": c.data}).render(t, "windows")
		// Nothing says how EC2Launch decodes anything else.
		if strings.ContainsFunc(string(userdata), func(c rune) bool { return c > '~' }) {
			t.Errorf("the userdata is not ASCII:\n%s", userdata)
		}
		root := runWindows(t, userdata)
		expect.Equal(t, "calls", root.CallLines(), []string{"Write-Mark " + c.mark, root.OnlyCall(harness.WindowsBootstrap).String()})
	})
}

//go:embed testdata/find_newer_syntax.ps1
var newerSyntaxFinder string

// newerSyntax returns each piece of a script that Windows PowerShell 5.1 can't parse.
func newerSyntax(t *testing.T, script string) []string {
	t.Helper()
	found := harness.Exec(t, harness.Command{
		Args: []string{
			harness.Tool(t, "pwsh"), "-NoProfile", "-NonInteractive",
			"-File", harness.TempFile(t, "find.ps1", newerSyntaxFinder), harness.TempFile(t, "script.ps1", script),
		},
		Env: []string{"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"},
	}).Must(t)
	return strings.FieldsFunc(found, func(c rune) bool { return c == '\n' })
}

func TestPowerShellSyntaxIsThatOfVersion5(t *testing.T) {
	t.Parallel()
	newer := []string{"$a ? 1 : 2", "a && b", "a &", "$a ?? 1", "$a ??= 1", "${a}?.b", "${a}?[0]", "\"`u{41}\"", "0b1", "1u", "function f { clean {} }"}
	expect.Equal(t, "findings in newer syntax", len(newerSyntax(t, strings.Join(newer, "\n"))), len(newer))

	userdata := everyHostOption(t, "windows").with(object{"customUserData": "# " + awkwardText}).render(t, "windows")
	expect.Equal(t, "findings in our script", newerSyntax(t, harness.ExtractPowerShell(t, userdata)), nil)
}
