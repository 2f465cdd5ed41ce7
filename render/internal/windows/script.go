package windows

import (
	"regexp"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/windows/powershell"
	"github.com/userdataserver/userdata-server/render/node"
)

// phase is when a user's script runs.
type phase int

const (
	beforeBootstrap phase = iota
	afterBootstrap
)

func checkSteps(r *report.Report, steps []host.Step, when phase) {
	for _, step := range steps {
		checkScript(r, step.Script, when, func(int) report.Place { return step.At })
	}
}

// clues are in every script that checkScript finds something in. Most have none, and aren't parsed.
var clues = []string{"eksbootstrap", "restart", "shutdown", "--node-labels"}

// checkScript warns of the first call of the bootstrap script and of the first
// restart, and checks the labels that the script gives kubelet.
func checkScript(r *report.Report, script string, when phase, at func(line int) report.Place) {
	script = strings.ToLower(script) // PowerShell ignores letter case, and label prefixes are lower case
	if !slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(script, clue) }) {
		return
	}
	// AWS's templates keep the script's path in this variable.
	bootstrap := bootstrapPath{"$eksbootstrapscriptfile": true}
	var called, restarted bool
	for _, command := range powershell.Commands(script) {
		if !called && bootstrap.isCalledBy(command) {
			called = true
			r.Warnf(at(command.Line), node.CodeCallsBootstrap,
				"calls Start-EKSBootstrap.ps1, which is called again with the node's options; remove the call, or use the custom family")
		}
		if !restarted && when == beforeBootstrap && restarts(command) {
			restarted = true
			r.Warnf(at(command.Line), node.CodeMigration, "restarts the machine before bootstrap, which then never runs; move the restart to the end of postBootstrap")
		}
		if command.Assigns != "" {
			bootstrap[command.Assigns] = slices.ContainsFunc(command.Words, bootstrap.isIn)
		}
		checkLabels(r, command, at)
	}
}

// program returns the name of what a command runs, without its folder or .exe.
func program(command powershell.Command) string {
	name := command.Name()
	return strings.TrimSuffix(name[strings.LastIndexAny(name, `\/`)+1:], ".exe")
}

// bootstrapPath says which variables hold the bootstrap script's name or path.
type bootstrapPath map[string]bool

var variable = regexp.MustCompile(`\$\w+`)

func (b bootstrapPath) isIn(word powershell.Word) bool {
	return strings.Contains(word.Text, "start-eksbootstrap") ||
		slices.ContainsFunc(variable.FindAllString(word.Text, -1), func(name string) bool { return b[name] })
}

func (b bootstrapPath) isCalledBy(command powershell.Command) bool {
	switch program(command) {
	case "":
		return false
	case "powershell", "pwsh", "invoke-expression", "iex", "start-process", "invoke-command":
		return slices.ContainsFunc(command.Words, b.isIn)
	}
	return b.isIn(command.Words[0])
}

func restarts(command powershell.Command) bool {
	has := func(arguments ...string) bool {
		return slices.ContainsFunc(command.Words[1:], func(word powershell.Word) bool { return slices.Contains(arguments, word.Text) })
	}
	switch program(command) {
	case "restart-computer":
		return !has("-whatif", "-computername")
	case "shutdown":
		return has("/r", "-r", "/g", "-g")
	case "add-computer", "rename-computer", "install-windowsfeature", "add-windowsfeature", "uninstall-windowsfeature":
		return has("-restart") && !has("-whatif")
	}
	return false
}

// Values are often variables, so only keys are read.
var (
	labelsFlag = regexp.MustCompile(`--node-labels[= ][\x60"']*([^\s"']+)`)
	literalKey = regexp.MustCompile(`^[\w./-]+$`)
)

func checkLabels(r *report.Report, command powershell.Command, at func(line int) report.Place) {
	if name := program(command); strings.HasPrefix(name, "write-") || name == "echo" {
		return
	}
	for _, word := range command.Words {
		for _, flag := range labelsFlag.FindAllStringSubmatch(word.Text, -1) {
			for pair := range strings.SplitSeq(flag[1], ",") {
				if key, _, ok := strings.Cut(pair, "="); ok && literalKey.MatchString(key) {
					kubelet.CheckLabelKey(r, key, at(command.Line))
				}
			}
		}
	}
}
