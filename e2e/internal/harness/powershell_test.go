package harness

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func TestRunPowerShell(t *testing.T) {
	t.Parallel()
	root := NewRoot(t)
	root.StandInCmdlet("Restart-Service")
	root.StandIn("netsh")
	result := root.RunPowerShell([]byte(`<PowerShell>
$env:HTTPS_PROXY = 'http://proxy'
Set-Content C:\ProgramData\note 'hello' -NoNewline
Restart-Service -Name a,b
netsh winhttp
& "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1" -eksclustername prod -KubeletExtraArgs '` + strings.ReplaceAll(awkward, "'", "''") + `'
exit 7
</powershell>`))

	expect.Equal(t, "result", result, Result{ExitCode: 7})
	expect.Equal(t, "file", root.ReadFile(WindowsDrive+"/ProgramData/note"), "hello")
	expect.Equal(t, "calls", root.CallLines("Restart-Service", "netsh"), []string{"Restart-Service -Name a,b", "netsh winhttp"})
	call := root.OnlyCall(WindowsBootstrap)
	expect.Equal(t, "parameters", call.Args, []string{"-EKSClusterName", "prod", "-KubeletExtraArgs", awkward})
	expect.Equal(t, "variable", call.Env["HTTPS_PROXY"], "http://proxy")
}

func TestBootstrapStandInRefusesUnknownParameter(t *testing.T) {
	t.Parallel()
	root := NewRoot(t)
	result := root.RunPowerShell([]byte(`<powershell>& "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1" -EKSClusterName a -Typo b</powershell>`))
	expect.Contains(t, "stderr", result.Stderr, "Typo")
	expect.Equal(t, "calls", root.CallLines(), nil)
}

func TestExtractPowerShell(t *testing.T) {
	expect.Equal(t, "script", ExtractPowerShell(t, []byte("<powershell>&amp; # </POWERSHELL> b</powershell>")), "&amp; # ")
	wantFailure(t, "found 2", func(t testing.TB) {
		ExtractPowerShell(t, []byte("<powershell>a</powershell><powershell>b</powershell>"))
	})
}
