package ignition

import (
	"path"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/linux"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/script"
	"github.com/userdataserver/userdata-server/render/internal/shell"
	"github.com/userdataserver/userdata-server/render/node"
)

const preUnitName = "userdata-pre-bootstrap.service"

// step is a script of preBootstrap or postBootstrap.
type step struct {
	Path string
	// MayReboot has it marked as done before it starts.
	MayReboot bool
}

func (b *builder) addSteps(setup *linux.Plan) {
	h := b.machine.Host
	for i, file := range setup.Pre {
		b.Pre = append(b.Pre, step{file.Path, b.mayRun(h.Pre[i], reboots)})
	}
	for i, file := range setup.Post {
		b.Post = append(b.Post, step{file.Path, b.mayRun(h.Post[i], reboots)})
	}
	// A step that needs the runtime would wait for ever if the runtime waited for it,
	// and a unit that the user has ordered around the steps could close a cycle.
	b.RuntimeWaits = !slices.ContainsFunc(h.Pre, func(s host.Step) bool { return b.mayRun(s, usesRuntime) }) &&
		!slices.ContainsFunc(b.given.unitFiles(), func(f host.File) bool {
			return strings.Contains(f.Content, "Before=") && strings.Contains(f.Content, preUnitName)
		})
}

// mayRun reports whether a step has a matching command, or runs code that we can't see.
func (b *builder) mayRun(s host.Step, matches func(*shell.Command) bool) bool {
	return len(s.Parsed.Commands) == 0 || slices.ContainsFunc(s.Parsed.Commands, func(c shell.Command) bool {
		return len(c.Args) > 0 && (matches(&c) || b.runsUnseenCode(&c))
	})
}

var (
	interpreters   = []string{".", "source", "sh", "bash", "python", "python3", "perl", "xargs", "systemd-run"}
	runtimeClients = []string{"ctr", "crictl", "nerdctl", "docker", "kubeadm"}
	startVerbs     = []string{"start", "restart", "reload", "try-restart", "reload-or-restart", "try-reload-or-restart", "condrestart", "--now"}
)

func (b *builder) runsUnseenCode(c *shell.Command) bool {
	dir := path.Dir(c.Args[0])
	ofImage := !strings.Contains(c.Args[0], "/") || slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, dir)
	return !ofImage || !shell.Known(c.Args[0]) || strings.HasSuffix(c.Name(), ".sh") || slices.Contains(interpreters, c.Name()) || b.given.installs(c.Name())
}

func reboots(c *shell.Command) bool {
	return script.Reboots(c) || c.Name() == "shutdown" || script.Calls("rpm-ostree", "--reboot")(c) || script.Calls("rpm-ostree", "-r")(c)
}

// usesRuntime counts the start of any unit, since that may be ordered after the runtime.
func usesRuntime(c *shell.Command) bool {
	return slices.Contains(runtimeClients, c.Name()) || (c.Name() == "systemctl" || c.Name() == "service") &&
		slices.ContainsFunc(c.Args[1:], func(arg string) bool { return slices.Contains(startVerbs, arg) || !shell.Known(arg) })
}

// checkSteps warns of steps that hang the boot, or that undo our set-up.
func (b *builder) checkSteps() {
	h := b.machine.Host
	if len(h.Pre)+len(h.Post) == 0 {
		return
	}
	var steps, beforeJoin []*script.Script
	for _, s := range slices.Concat(h.Pre, h.Post) {
		steps = append(steps, s.Parsed)
	}
	for _, s := range h.Pre {
		beforeJoin = append(beforeJoin, s.Parsed)
		for _, e := range b.given.entries {
			if e.commands != nil && slices.ContainsFunc(s.Parsed.Commands, func(c shell.Command) bool { return c.Name() == path.Base(e.Path) }) {
				beforeJoin = append(beforeJoin, &script.Script{Commands: e.commands, At: func(int) report.Place { return e.At }})
			}
		}
	}
	script.Warn(b.Report, beforeJoin, []script.Rule{{
		Matches: startsAndAwaits(b.given.unitsAfterSteps()), Code: node.CodeConflict,
		Message: "waits for kubelet or a later unit, which waits for preBootstrap, so the boot hangs; " +
			"remove the command for kubelet, which starts after the last step, and add --no-block for another unit",
	}})

	image := b.os.Distribution
	image.NeededUnits = []string{string(b.Runtime)}
	image.CheckUnits(b.Report, steps)
	changes := linux.ChangesOf(steps)
	image.CheckChanges(b.Report, nil, changes)
	for _, ours := range b.ourFiles() {
		if i := slices.IndexFunc(changes, func(c linux.Change) bool { return c.Path == ours.Path && !c.Partial }); i >= 0 {
			b.Warnf(changes[i].At, node.CodeOverridden, replacesGenerated, ours.Path)
		}
	}
}

// startsAndAwaits matches a call of systemctl that returns only when one of the units has started.
func startsAndAwaits(units []string) func(*shell.Command) bool {
	return func(c *shell.Command) bool {
		verb, named := script.Systemctl(c)
		starts := verb == "start" || verb == "restart" || verb == "reload-or-restart" || verb == "enable" && slices.Contains(c.Args, "--now")
		return starts && !c.Background && !slices.Contains(c.Args, "--no-block") &&
			slices.ContainsFunc(named, func(unit string) bool { return slices.Contains(units, unit) })
	}
}
