package harness

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const (
	// WindowsDrive is where C: is in a Root. Cmdlets understand "C:\", but
	// .NET methods and programs don't.
	WindowsDrive = "/c"
	// WindowsBootstrap names the bootstrap script in Calls. Its arguments are
	// the bound parameters, as "-Name", "value".
	WindowsBootstrap = "Start-EKSBootstrap.ps1"
	// WindowsBootstrapPath is where a test can put its own version.
	WindowsBootstrapPath = WindowsDrive + "/Program Files/Amazon/EKS/" + WindowsBootstrap

	powerShellHome = harnessDir + "/powershell"
)

var (
	//go:embed powershell_profile.ps1
	powerShellProfile string
	//go:embed powershell_bootstrap.ps1
	powerShellBootstrap string

	powerShellBlock = regexp.MustCompile(`(?is)<powershell>(.*?)</powershell>`)
)

// ExtractPowerShell returns the script that EC2Launch v1 would run. It looks
// for tags, not XML: it decodes no entity, and a closing tag anywhere ends the
// script. It runs nothing unless there is exactly one block.
func ExtractPowerShell(t testing.TB, userdata []byte) string {
	t.Helper()
	blocks := powerShellBlock.FindAllSubmatch(userdata, -1)
	if len(blocks) != 1 {
		t.Fatalf("EC2Launch would run nothing: found %d powershell blocks in\n%s", len(blocks), userdata)
	}
	return string(blocks[0][1])
}

// StandInCmdlet defines PowerShell commands that record their arguments, with
// the items of a list joined by commas.
func (r *Root) StandInCmdlet(names ...string) {
	r.t.Helper()
	for _, name := range names {
		r.StandInCmdletWith(name, "")
	}
}

// StandInCmdletWith defines a PowerShell command that records its arguments
// and then runs statements, which can use $args and $input.
func (r *Root) StandInCmdletWith(name, statements string) {
	r.t.Helper()
	function := fmt.Sprintf("function %[1]s {\nWrite-StandInCall '%[1]s' $args\n%[2]s\n}\n", name, statements)
	r.WriteFile(powerShellHome+"/cmdlets/"+name, function, 0o644)
}

// RunPowerShell runs the script in Windows userdata against a stand-in
// bootstrap script. PowerShell exits 0 after most errors, a bad parameter
// included, so assert on the calls and on Stderr.
func (r *Root) RunPowerShell(userdata []byte) Result {
	r.t.Helper()
	const script = WindowsDrive + "/Windows/Temp/UserScript.ps1"
	r.WriteFile(script, ExtractPowerShell(r.t, userdata), 0o644)
	r.Mkdir(WindowsDrive + "/ProgramData")
	if !r.Exists(WindowsBootstrapPath) {
		r.WriteFile(WindowsBootstrapPath, powerShellBootstrap, 0o644)
	}

	// Unlike a wrapper script, a profile leaves the exit code as it is on a node.
	profile := []string{powerShellProfile}
	for _, path := range r.Glob(powerShellHome + "/cmdlets/*") {
		profile = append(profile, r.ReadFile(path))
	}
	r.WriteFile(powerShellHome+"/.config/powershell/profile.ps1", strings.Join(profile, "\n"), 0o644)

	return r.Exec(Command{
		Args: []string{Tool(r.t, "pwsh"), "-NonInteractive", "-File", script},
		Env: []string{
			"HOME=" + powerShellHome,
			"STAND_IN_CALL_LOG=" + callLog,
			"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
			"NO_COLOR=1",
			"SystemDrive=" + WindowsDrive,
			"SystemRoot=" + WindowsDrive + "/Windows",
			"ProgramFiles=" + WindowsDrive + "/Program Files",
			"ProgramData=" + WindowsDrive + "/ProgramData",
			"TEMP=" + WindowsDrive + "/Windows/Temp",
		},
	})
}
