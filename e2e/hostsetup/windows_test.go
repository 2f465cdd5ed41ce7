package hostsetup

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

const servicesKey = `HKLM:\SYSTEM\CurrentControlSet\Services\`

// newWindowsNode has stand-ins for the certificate store, access lists, the
// registry and services, none of which PowerShell has on Linux. Its bootstrap
// is taken to create containerd and kubelet, but not kube-proxy.
func newWindowsNode(t *testing.T) *harness.Root {
	t.Helper()
	root := harness.NewRoot(t)
	root.StandIn("mark", "icacls")
	root.StandInCmdlet("Restart-Service")
	root.StandInCmdletWith("Import-Certificate", `Get-Content -Raw $args[1] | Add-Content -NoNewline /run/imported`)
	root.StandInCmdletWith("Test-Path", `$args[0] -match 'containerd$|kubelet$'`)
	root.StandInCmdletWith("Get-ItemProperty", `@{Environment = 'KEPT=1', 'https_proxy=stale'}`)
	root.StandInCmdletWith("Set-ItemProperty", `Set-Content ('/run/' + ($args[0] -split '\\')[-1]) $args[-1]`)
	return root
}

// bootWindows fails the test unless the script ends well and reports no error.
func bootWindows(t *testing.T, root *harness.Root, options object, profile string) (stdout string) {
	t.Helper()
	result := root.RunPowerShell(render(t, "windows", options, profile))
	if !result.OK() || result.Stderr != "" {
		t.Fatal(result)
	}
	return result.Stdout
}

// onDrive returns where a Windows path is in the Root.
func onDrive(path string) string {
	return harness.WindowsDrive + strings.ReplaceAll(strings.TrimPrefix(path, "C:"), `\`, "/")
}

func TestWindowsFilesLand(t *testing.T) {
	t.Parallel()
	files := []file{
		{`C:\replaced`, "new", 0},
		{`C:\new\deep\private`, "a", 0o600},
		{`C:\a b\it's $HOME $(mark injected) [a] ` + "`n;&", "a", 0},
		{`C:\é\‘日本語’`, "a", 0},
	}
	for name, content := range contents {
		files = append(files, file{`C:\test\` + name, content, 0})
	}
	root := newWindowsNode(t)
	root.WriteFile(onDrive(`C:\replaced`), "the image's longer content", 0o644)
	root.StandInWith("icacls", `cp "$1" /run/content-when-restricted`)
	bootWindows(t, root, nil, filesProfile(files))

	for _, f := range files {
		expect.Equal(t, f.path, root.ReadFile(onDrive(f.path)), f.content)
	}
	expect.Equal(t, "icacls, for SYSTEM and Administrators", root.OnlyCall("icacls").Args, []string{
		onDrive(`C:\new\deep\private`), "/inheritance:r", "/grant:r", "*S-1-5-18:F", "*S-1-5-32-544:F",
	})
	expect.Equal(t, "content while anyone could read it", root.ReadFile("/run/content-when-restricted"), "")
	expect.Equal(t, "steps", steps(root, harness.WindowsBootstrap), []string{harness.WindowsBootstrap})
}

func TestWindowsRegistryConfigLands(t *testing.T) {
	t.Parallel()
	const hostsDir, logins = `C:\Program Files\containerd\certs.d\`, `C:\var\lib\kubelet\config.json`
	root := newWindowsNode(t)
	bootWindows(t, root, registriesOption, "")

	expect.Equal(t, "docker.io", root.ReadFile(onDrive(hostsDir+`docker.io\hosts.toml`)), privateHosts)
	expect.Equal(t, "a registry with a port", root.ReadFile(onDrive(hostsDir+`public.test_5000_\hosts.toml`)), publicHosts)
	wantLogins(t, root.ReadFile(onDrive(logins)))
	var restricted []string
	for _, call := range root.Calls("icacls") {
		restricted = append(restricted, call.Args[0])
	}
	expect.Equal(t, "restricted files", restricted, []string{onDrive(hostsDir + `docker.io\hosts.toml`), onDrive(logins)})
}

func TestWindowsImportsEachCA(t *testing.T) {
	t.Parallel()
	root, cas := newWindowsNode(t), newCAs(t, 2)
	bootWindows(t, root, object{"trustedCAs": []string{cas[0] + cas[1]}}, "")

	var stores []string
	for _, call := range root.Calls("Import-Certificate") {
		stores = append(stores, call.Option("-CertStoreLocation"))
	}
	expect.Equal(t, "stores", stores, []string{`Cert:\LocalMachine\Root`, `Cert:\LocalMachine\Root`})
	expect.Equal(t, "certificates", strings.Fields(root.ReadFile("/run/imported")), strings.Fields(cas[0]+cas[1]))
}

func everyWindowsStep(t *testing.T) object {
	t.Helper()
	return proxyOption.with(object{
		"trustedCAs":     newCAs(t, 1),
		"files":          []object{{"path": `C:\file`, "content": "sees-the-file", "mode": "0600"}},
		"customUserData": `<powershell>mark custom (Get-Content C:\file)</powershell>`,
		"preBootstrap":   []string{"mark pre 1", "param($Number = 2)\nmark pré $Number\nexit 0"},
		"postBootstrap":  []string{"mark post"},
	})
}

func TestWindowsStepsRunInOrderWithTheProxy(t *testing.T) {
	t.Parallel()
	root := newWindowsNode(t)
	bootWindows(t, root, everyWindowsStep(t), "")

	expect.Equal(t, "steps", steps(root, "Import-Certificate", "icacls", harness.WindowsBootstrap, "Restart-Service"), []string{
		"Import-Certificate", "icacls", "custom sees-the-file", "pre 1", "pré 2",
		harness.WindowsBootstrap, "Restart-Service", "Restart-Service", "post",
	})
	for _, call := range root.Calls("mark", harness.WindowsBootstrap) {
		for name, want := range proxyVariables {
			expect.Equal(t, call.Name+": "+name, call.Env[name], want)
		}
	}
	var changed []string
	for _, call := range root.Calls("Set-ItemProperty") {
		changed = append(changed, call.Args[0]+" "+call.Option("-Name")+" "+call.Option("-Type"))
	}
	expect.Equal(t, "registry values", changed, []string{
		servicesKey + "containerd Environment MultiString", servicesKey + "kubelet Environment MultiString",
	})
	for _, service := range []string{"containerd", "kubelet"} {
		expect.Equal(t, "environment of "+service, strings.Fields(root.ReadFile("/run/"+service)), []string{
			"KEPT=1", "HTTP_PROXY=" + httpProxy, "HTTPS_PROXY=" + httpsProxy, "NO_PROXY=" + noProxy,
		})
	}
	expect.Equal(t, "restarts", root.CallLines("Restart-Service"), []string{"Restart-Service containerd -Force", "Restart-Service kubelet -Force"})
	expect.Equal(t, "temporary files", root.Glob("/tmp/userdata-*"), nil)
}

func TestWindowsFailureStopsTheLaterSteps(t *testing.T) {
	t.Parallel()
	failingPre := func(script string) object { return object{"preBootstrap": []string{script, "mark later"}} }
	const custom = "custom sees-the-file"
	for name, test := range map[string]struct {
		options  object
		sabotage func(root *harness.Root)
		want     []string
	}{
		"preBootstrap exits":            {options: failingPre("mark pre; exit 3"), want: []string{custom, "pre"}},
		"preBootstrap throws":           {options: failingPre("mark pre; throw 'no'"), want: []string{custom, "pre"}},
		"preBootstrap's cmdlet fails":   {options: failingPre(`Get-Item C:\none; mark carried on`), want: []string{custom}},
		"preBootstrap's program fails":  {options: failingPre("mark pre; /bin/false"), want: []string{custom, "pre"}},
		"preBootstrap can't be parsed":  {options: failingPre("mark pre; if ("), want: []string{custom}},
		"a CA can't be imported":        {sabotage: func(root *harness.Root) { root.StandInCmdletWith("Import-Certificate", "Write-Error no") }},
		"a file can't be made private":  {sabotage: func(root *harness.Root) { root.StandInWith("icacls", "exit 5") }},
		"a directory has a file's path": {sabotage: func(root *harness.Root) { root.Mkdir(onDrive(`C:\file\inner`)) }},
		"bootstrap fails": {
			sabotage: func(root *harness.Root) { root.WriteFile(harness.WindowsBootstrapPath, "exit 1", 0o644) },
			want:     []string{custom, "pre 1", "pré 2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := newWindowsNode(t)
			if test.sabotage != nil {
				test.sabotage(root)
			}
			result := root.RunPowerShell(render(t, "windows", everyWindowsStep(t).with(test.options), ""))

			expect.Equal(t, "exit code", result.ExitCode, 1)
			expect.Equal(t, "steps", steps(root, harness.WindowsBootstrap), test.want)
		})
	}
}

func TestWindowsFailingCustomDataDoesNotStopTheJoin(t *testing.T) {
	t.Parallel()
	for _, failure := range []string{"exit 3", "throw 'no'", `$ErrorActionPreference = 'Stop'; Get-Item C:\none`} {
		t.Run(failure, func(t *testing.T) {
			t.Parallel()
			root := newWindowsNode(t)
			stdout := bootWindows(t, root, object{"customUserData": "mark custom; " + failure, "postBootstrap": []string{"mark post"}}, "")

			expect.Equal(t, "steps", steps(root, harness.WindowsBootstrap), []string{"custom", harness.WindowsBootstrap, "post"})
			expect.Contains(t, "output", stdout, "WARNING")
		})
	}
}

// The AWS cmdlets and Invoke-WebRequest take .NET's default proxy, not the variables.
func TestWindowsDefaultWebProxy(t *testing.T) {
	t.Parallel()
	bypassed := map[string]bool{
		"http://169.254.169.254/latest/api/token": true,
		"https://registry.corp.test/v2/":          true,
		"https://A.B.CORP.TEST:8443":              true,
		"https://exact.test":                      true,
		"https://ported.test:8443":                true,
		"https://kubernetes.default.svc":          true,
		"https://dns.cluster.local":               true,
		"https://10.96.0.1":                       true,
		"https://10.111.255.255:6443":             true,
		"https://192.168.1.130":                   true,

		"https://secretsmanager.test":      false,
		"https://notcorp.test":             false,
		"https://corp.test.elsewhere.test": false,
		"https://corpxtest":                false,
		"https://elsewhere.test/corp.test": false,
		"https://ported.test":              false,
		"https://10.95.255.255":            false,
		"https://10.112.0.0":               false,
		"https://110.96.0.1":               false,
		"https://192.168.1.127":            false,
	}
	// IsBypassed only matches text here. Nothing connects to these.
	probe := "$proxy = [Net.WebRequest]::DefaultWebProxy\nmark $proxy.Address.Authority $proxy.Credentials.UserName $proxy.Credentials.Password\n"
	want := []string{"proxy.test:3129 user@corp p@$s;&(word"}
	for _, url := range slices.Sorted(maps.Keys(bypassed)) {
		probe += fmt.Sprintf("mark '%[1]s' \"$($proxy.IsBypassed([Uri]'%[1]s'))\".ToLower()\n", url)
		want = append(want, url+" "+strconv.FormatBool(bypassed[url]))
	}
	root := newWindowsNode(t)
	bootWindows(t, root, proxyOption.with(object{
		"proxy":        object{"noProxy": []string{".corp.test", "exact.test", "ported.test:8443", "192.168.1.128/25"}},
		"preBootstrap": []string{probe},
	}), "")

	expect.Equal(t, "the proxy, and what bypasses it", steps(root), want)
}

// startServicesLate makes kube-proxy start only after so many sleeps, which take no time.
func startServicesLate(root *harness.Root, sleeps int) {
	root.StandInCmdletWith("Get-Service", fmt.Sprintf(`
		[pscustomobject]@{Status = 'Running'}
		[pscustomobject]@{Status = $(if ($global:slept -ge %d) { 'Running' } else { 'Stopped' })}`, sleeps))
	root.StandInCmdletWith("Start-Sleep", `$global:slept++`)
}

// Bootstrap returns once it has started a scheduled task, which starts the services.
func TestWindowsWaitsForTheServices(t *testing.T) {
	t.Parallel()
	post := object{"postBootstrap": []string{"mark post"}}
	for name, test := range map[string]struct {
		options object
		want    []string
	}{
		"postBootstrap": {post, []string{harness.WindowsBootstrap, "Start-Sleep", "Start-Sleep", "post"}},
		"proxy":         {proxyOption, []string{harness.WindowsBootstrap, "Start-Sleep", "Start-Sleep", "Restart-Service", "Restart-Service"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := newWindowsNode(t)
			startServicesLate(root, 2)
			bootWindows(t, root, test.options, "")
			expect.Equal(t, "steps", steps(root, harness.WindowsBootstrap, "Start-Sleep", "Restart-Service"), test.want)
		})
	}
	t.Run("they never start", func(t *testing.T) {
		t.Parallel()
		root := newWindowsNode(t)
		startServicesLate(root, 1_000_000)
		result := root.RunPowerShell(render(t, "windows", post, ""))

		expect.Equal(t, "exit code", result.ExitCode, 1)
		expect.Contains(t, "error", result.Stderr, "didn't start")
		expect.Equal(t, "steps", steps(root), nil)
	})
}
