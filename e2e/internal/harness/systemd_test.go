package harness

import (
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func TestVerifyUnitsFails(t *testing.T) {
	t.Parallel()
	for message, dropIn := range map[string]string{
		"Typo":            "[Service]\nTypo=1",
		"specifiers":      "[Service]\nEnvironment=A=%40",
		"/no/such":        "[Service]\nExecStartPre=/no/such",
		"missing.service": "[Unit]\nRequires=missing.service",
	} {
		wantFailure(t, message, func(t testing.TB) {
			root := NewRoot(t)
			root.StandInUnit("a.service")
			root.WriteFile("/etc/systemd/system/a.service.d/a.conf", dropIn, 0o644)
			root.VerifyUnits("a.service")
		})
	}
}

func TestRunUnitExpandsTheCommandLine(t *testing.T) {
	t.Parallel()
	root := NewRoot(t)
	root.StandIn("mark")
	for path, content := range map[string]string{
		"a.service":        "[Service]\nExecStart=/replaced\nEnvironment=LATE=early",
		"service.d/1.conf": "[Service]\nEnvironment=ALL=services",
		"service.d/2.conf": "[Service]\nEnvironment=ALL=hidden",
		"a.service.d/2.conf": `[Service]
Environment='WORDS=one "two three"' "ODD=50%% \"a\"\x21"
EnvironmentFile=-/run/late
ExecStartPre=-/bin/false
ExecStartPre=/bin/sh -c 'echo LATE=late >/run/late'
ExecStart=
ExecStart=/opt/daemon $WORDS ${WORDS} $UNSET \
  # a comment
  --all=${ALL} ${ODD} $LATE $$LATE %n
ExecStartPost=mark post`,
	} {
		root.WriteFile("/etc/systemd/system/"+path, content, 0o644)
	}

	run := root.StartUnit("a.service", func(Command) { root.Run("mark", "main") })

	expect.Equal(t, "state", run.State, UnitStarted)
	expect.Equal(t, "command line", run.Main.Args, []string{
		"/opt/daemon", "one", "two three", `one "two three"`, "--all=services", `50% "a"!`, "late", "$LATE", "a.service",
	})
	expect.Equal(t, "calls", root.CallLines(), []string{"mark main", "mark post"})
}

func TestRunUnitStates(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]UnitState{
		"[Unit]\nConditionPathExists=!/none":                         UnitStarted,
		"[Unit]\nConditionPathExists=|/none\nConditionPathExists=|/": UnitStarted,
		"[Unit]\nConditionPathExists=/none":                          UnitSkipped,
		"[Service]\nExecStartPre=/bin/false":                         UnitFailed,
		"[Service]\nEnvironmentFile=/none":                           UnitFailed,
	} {
		root := NewRoot(t)
		root.StandInUnit("a.service")
		root.WriteFile("/etc/systemd/system/a.service.d/a.conf", settings, 0o644)
		expect.Equal(t, settings, root.RunUnit("a.service").State, want)
		expect.Equal(t, settings+" ran", len(root.Calls("a")) == 1, want == UnitStarted)
	}
}

func TestParseEnvironmentFile(t *testing.T) {
	got := parseEnvironmentFile(`# COMMENT=1
export EXPORTED=1
BARE = a "b" \$c 50% ` + `
SINGLE='a\n
INNER=b'
DOUBLE="a \"b\" \n \\ $c"
CONTINUED=a\
b
EMPTY=
`)
	expect.Equal(t, "variables", got, map[string]string{
		"BARE":      `a "b" $c 50%`,
		"SINGLE":    "a\\n\nINNER=b",
		"DOUBLE":    `a "b" \n \ $c`,
		"CONTINUED": "ab",
		"EMPTY":     "",
	})
}
