package secrets

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// getSecretValue stands in for the AWS cmdlet. It answers from /aws, after
// failing once for each byte of /run/failures.
const getSecretValue = `$failures = [IO.File]::ReadAllText('/run/failures')
if ($failures) { [IO.File]::WriteAllText('/run/failures', $failures.Substring(1)); Write-Error 'access denied'; return }
$id = $args[$args.IndexOf('-SecretId:') + 1]
$bytes = [IO.File]::ReadAllBytes("/aws/$id")
if ($id -eq 'test/binary') { [pscustomobject]@{SecretBinary = [IO.MemoryStream]::new($bytes); SecretString = $null} }
else { [pscustomobject]@{SecretBinary = $null; SecretString = [Text.Encoding]::UTF8.GetString($bytes)} }`

const windowsEndpoint = "https://127.0.0.1:1"

// bootWindows has the node fetch each reference into the file C:\agent\NAME.
func bootWindows(t *testing.T, failures int, refs map[string]object) (*harness.Root, harness.Result) {
	t.Helper()
	root := harness.NewRoot(t)
	root.StandIn("icacls")
	root.StandInCmdlet("Start-Sleep")
	root.StandInCmdletWith("Get-SECSecretValue", getSecretValue)
	root.WriteFile("/run/failures", strings.Repeat("x", failures), 0o644)
	for id, value := range map[string]string{"test/text": textValue, "test/json": jsonValue, "test/binary": binaryValue} {
		root.WriteFile("/aws/"+id, value, 0o600)
	}
	var files []object
	for name, ref := range refs {
		files = append(files, object{"path": `C:\agent\` + name, "content": onNode(ref, windowsEndpoint)})
	}

	result := root.RunPowerShell([]byte(runRender(t, "windows", request(t, object{"files": files}), settings{}).Must(t)))
	wantNoSecret(t, "the output", result.String())
	return root, result
}

func TestWindowsWritesExactBytes(t *testing.T) {
	t.Parallel()
	lookups := map[string]lookup{
		"string":       {object{"id": "test/text"}, textValue},
		"binary":       {object{"id": "test/binary"}, binaryValue},
		"json-string":  {object{"id": "test/json", "jsonKey": "password"}, canary + " \"é\"\n"},
		"json-empty":   {object{"id": "test/json", "jsonKey": "empty"}, ""},
		"json-number":  {object{"id": "test/json", "jsonKey": "port"}, "5432"},
		"json-false":   {object{"id": "test/json", "jsonKey": "off"}, "false"},
		"json-object":  {object{"id": "test/json", "jsonKey": "nested"}, `{"list":[1,"` + canary + `"]}`},
		"json-odd-key": {object{"id": "test/json", "jsonKey": "a.b c"}, canary},
	}
	refs := map[string]object{}
	for name, lookup := range lookups {
		refs[name] = lookup.ref
	}
	root, result := bootWindows(t, 0, refs)

	result.Must(t)
	for name, lookup := range lookups {
		expect.Equal(t, name, root.ReadFile(harness.WindowsDrive+"/agent/"+name), lookup.want)
	}
	expect.Equal(t, "files made private", len(root.Calls("icacls")), len(lookups))
	root.OnlyCall(harness.WindowsBootstrap)
}

func TestWindowsRetriesWithTheWholeReference(t *testing.T) {
	t.Parallel()
	root, result := bootWindows(t, 2, map[string]object{
		"secret": {"id": "test/text", "region": farRegion, "versionStage": "AWSPREVIOUS", "versionId": oldVersionID},
	})

	result.Must(t)
	expect.Equal(t, "waits", root.CallLines("Start-Sleep"), []string{"Start-Sleep -Seconds 2", "Start-Sleep -Seconds 4"})
	calls := root.Calls("Get-SECSecretValue")
	if len(calls) != 3 {
		t.Fatalf("got %d tries, want 3", len(calls))
	}
	for name, want := range map[string]string{
		"SecretId": "test/text", "Region": farRegion, "VersionStage": "AWSPREVIOUS", "VersionId": oldVersionID, "EndpointUrl": windowsEndpoint,
	} {
		expect.Equal(t, name, calls[2].Option("-"+name+":"), want)
	}
	root.OnlyCall(harness.WindowsBootstrap)
}

func TestWindowsDoesNotJoinWithoutItsSecret(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		failures int
		ref      object
		want     string
	}{
		"denied":                {8, object{"id": "test/text"}, "access denied"},
		"missing key":           {0, object{"id": "test/json", "jsonKey": "absent"}, "no JSON key absent"},
		"not JSON":              {0, object{"id": "test/text", "jsonKey": "password"}, "no JSON key password"},
		"key in another case":   {0, object{"id": "test/json", "jsonKey": "PASSWORD"}, "no JSON key PASSWORD"},
		"key that .NET has too": {0, object{"id": "test/json", "jsonKey": "Count"}, "no JSON key Count"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root, result := bootWindows(t, test.failures, map[string]object{"secret": test.ref})

			expect.Equal(t, "exit code", result.ExitCode, 1)
			expect.Contains(t, "error", result.Stderr, test.want)
			expect.Equal(t, "the file exists", root.Exists(harness.WindowsDrive+"/agent/secret"), false)
			expect.Equal(t, "bootstrap", root.CallLines(harness.WindowsBootstrap), nil)
		})
	}
}
