package nodeadm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/cloudinit"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/script"
	"github.com/userdataserver/userdata-server/render/internal/shell"
	"github.com/userdataserver/userdata-server/render/node"
)

// reboots reports whether a reboot can be seen that may cut cloud-init's last
// stage short. One in a boothook or bootcmd only puts that stage off.
func (c *checker) reboots() bool {
	rebooters := c.rebootingFiles()
	reboots := func(s *script.Script) bool {
		return slices.ContainsFunc(s.Commands, func(command shell.Command) bool {
			return script.Reboots(&command) || len(command.Args) > 0 && rebooters[command.Args[0]]
		})
	}
	for _, part := range c.parts {
		for _, s := range part.Scripts {
			if (!s.EveryBoot || strings.HasPrefix(part.Type, cloudinit.TypeScript)) && reboots(s) {
				return true
			}
		}
	}
	return slices.ContainsFunc(c.Host.Pre, func(step host.Step) bool {
		return reboots(step.Parsed) || slices.ContainsFunc(step.Parsed.Commands, rebootsSoon) || !shell.IsShell(step.Script) && rebootWord.MatchString(step.Script)
	})
}

var (
	rebootWord = regexp.MustCompile(`\breboot\b`)
	laterTime  = regexp.MustCompile(`^(\+([5-9]|\d\d+)|\d+:\d+)$`)
)

// rebootsSoon matches a reboot that is scheduled for the next five minutes, as by shutdown -r.
func rebootsSoon(command shell.Command) bool {
	return command.Name() == "shutdown" && slices.Contains(command.Args, "-r") && !slices.ContainsFunc(command.Args, laterTime.MatchString)
}

// rebootingFiles returns the paths of the scripts that the user writes and runs, and that reboot.
func (c *checker) rebootingFiles() map[string]bool {
	programs, paths := map[string]bool{}, map[string]bool{}
	for command := range commandsOf(c.early) {
		if len(command.Args) > 0 {
			programs[command.Args[0]] = true
		}
	}
	for _, change := range c.changes {
		if programs[change.Path] && (strings.Contains(change.Content, "reboot") || strings.Contains(change.Content, "shutdown")) {
			parsed := script.Parse(&report.Report{}, change.Content, func(int) report.Place { return change.At })
			paths[change.Path] = paths[change.Path] || parsed.Reboot() != nil
		}
	}
	return paths
}

// checkTemporaryFiles warns of a file that a step needs after an earlier step has rebooted.
func (c *checker) checkTemporaryFiles() {
	steps := slices.Concat(c.Host.Pre, c.Host.Post)
	first := slices.IndexFunc(steps, func(step host.Step) bool { return step.Parsed.Reboot() != nil })
	if first < 0 {
		return
	}
	for _, file := range c.Host.All() {
		isTemporary := strings.HasPrefix(file.Path, "/tmp/") || strings.HasPrefix(file.Path, "/run/")
		if isTemporary && slices.ContainsFunc(steps[first+1:], func(step host.Step) bool { return strings.Contains(step.Script, file.Path) }) {
			c.Warnf(file.At.Child("path"), node.CodeLimitation, "the reboot in %s empties this folder before a later step uses the file; use /etc, /opt or /var", steps[first].At)
		}
	}
}

// checkReboots warns of a reboot in custom data that costs more than time.
func (c *checker) checkReboots() {
	const remedy = "; reboot in a step of preBootstrap, after which the node carries on"
	var once []*script.Script
	for _, part := range c.parts {
		for _, s := range part.Scripts {
			reboot := s.Reboot()
			if !s.EveryBoot {
				once = append(once, s)
			} else if reboot != nil && !reboot.Conditional && !slices.ContainsFunc(s.Commands, func(c shell.Command) bool { return c.Name() == "exit" }) {
				c.Warnf(s.At(reboot.Line), node.CodeLimitation, "this runs at every boot, so the node would reboot for ever"+remedy)
			}
		}
	}
	for i, s := range once {
		if reboot := s.Reboot(); reboot != nil && i < len(once)-1 {
			c.Warnf(s.At(reboot.Line), node.CodeLimitation, "cloud-init never runs the custom scripts that a reboot cuts off"+remedy)
		}
	}
}
