package consumers_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

// shellcheck fails the test on any finding in the scripts, which are by file name.
func shellcheck(t *testing.T, scripts map[string]string) {
	t.Helper()
	if len(scripts) == 0 {
		t.Fatal("found no script")
	}
	args := []string{harness.Tool(t, "shellcheck"), "--norc"}
	for name, script := range scripts {
		args = append(args, harness.TempFile(t, name, script))
	}
	harness.Exec(t, harness.Command{Args: args}).Must(t)
}

func TestShellcheckPassesCloudInitScripts(t *testing.T) {
	t.Parallel()
	type scriptsCase struct {
		family  string
		request request
	}
	cases := map[string]scriptsCase{}
	for name, r := range spread(t, "eks") {
		cases["eks "+name] = scriptsCase{"eks", r}
	}
	for _, family := range []string{"eks", "nodeadm"} {
		cases[family+" restricted network"] = scriptsCase{family, load(t, "examples/restricted-network.yaml")}
		cases[family+" secrets"] = scriptsCase{family, load(t, "examples/secrets.yaml")}
		cases[family+" every option"] = scriptsCase{family, everyHostOption(t, family)}
	}
	each(t, cases, func(t *testing.T, c scriptsCase) {
		userdata := c.request.render(t, c.family, "--dry-run", "--profiles="+harness.RepoPath("examples/profiles"))
		scripts := map[string]string{}
		for _, part := range harness.ParseCloudInit(t, userdata).Parts {
			if len(part.Script) > 0 {
				scripts[part.CleanFilename] = string(part.Script)
			}
		}
		shellcheck(t, scripts)
	})
}

func TestShellcheckPassesIgnitionScripts(t *testing.T) {
	t.Parallel()
	all := ignitionSpread(t)
	withScripts := map[string]request{}
	for _, name := range []string{"bootstrap node", "every option", "every option with IAM", "IPv6 with IAM", "karpenter with a token"} {
		withScripts[name] = all[name]
	}
	each(t, withScripts, func(t *testing.T, r request) {
		scripts := map[string]string{}
		for _, file := range harness.ParseIgnition(t, r.render(t, "ignition"), downloads).Storage.Files {
			if content := string(downloads.Fetch(t, file.Contents)); strings.HasPrefix(content, "#!") {
				scripts[filepath.Base(file.Path)] = content
			}
		}
		shellcheck(t, scripts)
	})
}
