package harness

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// UnitState is how far a unit got.
type UnitState string

// The states of a unit after one attempt to start it.
const (
	UnitStarted UnitState = "started"
	UnitSkipped UnitState = "skipped" // a condition wasn't met
	UnitFailed  UnitState = "failed"
)

// UnitRun is the outcome of starting a unit.
type UnitRun struct {
	State UnitState
	Main  Command // the expanded ExecStart of a long-running service
	Log   string  // what its commands wrote, and why it failed
}

// unsupportedSetting matches what would change a run in a way that RunUnit
// doesn't imitate. ConditionPathExists is the exception.
var unsupportedSetting = regexp.MustCompile(
	`^Unit\.(Condition|Assert)|^Service\.(ExecCondition|SuccessExitStatus|UMask|UnsetEnvironment|User|WorkingDirectory)$`)

// RunUnit makes one attempt to start a service, as systemd would. It starts no
// dependency and doesn't restart. The main process of a long-running service
// is returned instead of run.
func (r *Root) RunUnit(name string) UnitRun {
	r.t.Helper()
	return r.StartUnit(name, func(Command) {})
}

// StartUnit is RunUnit, but hands the main process of a long-running service
// to start, after ExecStartPre and before ExecStartPost.
func (r *Root) StartUnit(name string, start func(main Command)) UnitRun {
	r.t.Helper()
	s := service{root: r, name: name, unit: r.Unit(name)}
	for key := range s.unit {
		if unsupportedSetting.MatchString(key) && key != "Unit.ConditionPathExists" {
			r.t.Fatalf("%s: the harness doesn't support %s", name, key)
		}
	}
	if !s.conditionsMet() {
		return UnitRun{State: UnitSkipped}
	}
	main, err := s.start(start)
	if err != nil {
		return UnitRun{State: UnitFailed, Main: main, Log: s.log + err.Error()}
	}
	return UnitRun{State: UnitStarted, Main: main, Log: s.log}
}

type service struct {
	root *Root
	name string
	unit Unit
	log  string
}

// conditionsMet needs every plain condition, and one of any that start with "|".
func (s *service) conditionsMet() bool {
	var triggers []bool
	for _, condition := range s.unit["Unit.ConditionPathExists"] {
		condition, isTrigger := strings.CutPrefix(condition, "|")
		path, negated := strings.CutPrefix(condition, "!")
		met := s.root.resolves(s.expand(path)) != negated
		if isTrigger {
			triggers = append(triggers, met)
		} else if !met {
			return false
		}
	}
	return len(triggers) == 0 || slices.Contains(triggers, true)
}

func (s *service) start(startMain func(Command)) (main Command, err error) {
	for key, parent := range map[string]string{"Service.RuntimeDirectory": "/run/", "Service.StateDirectory": "/var/lib/"} {
		for _, dir := range s.unit.Words(key) {
			s.root.Mkdir(parent + s.expand(dir))
		}
	}
	if err := s.runAll("Service.ExecStartPre"); err != nil {
		return main, err
	}
	switch lines := s.unit["Service.ExecStart"]; {
	case s.unit.Last("Service.Type") == "oneshot":
		err = s.runAll("Service.ExecStart")
	case len(lines) != 1:
		err = fmt.Errorf("a long-running service needs one ExecStart, not %d", len(lines))
	default:
		if main, _, err = s.command(lines[0]); err == nil {
			startMain(main)
		}
	}
	if err != nil {
		return main, err
	}
	return main, s.runAll("Service.ExecStartPost")
}

func (s *service) runAll(key string) error {
	for _, line := range s.unit[key] {
		command, mayFail, err := s.command(line)
		if err != nil {
			return err
		}
		result := s.root.Exec(command)
		s.log += result.Stdout + result.Stderr
		if !result.OK() && !mayFail {
			return fmt.Errorf("%s=%s exited with %d", key, line, result.ExitCode)
		}
	}
	return nil
}

func (s *service) command(line string) (command Command, mayFail bool, err error) {
	env, err := s.environment()
	if err != nil {
		return command, false, err
	}
	words := s.words(line)
	program := strings.TrimLeft(words[0], "-:+!")
	prefixes := strings.TrimSuffix(words[0], program)
	args := words[1:]
	if !strings.Contains(prefixes, ":") {
		if args, err = expandVariables(args, env); err != nil {
			return command, false, err
		}
	}
	command.Args = append([]string{program}, args...)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		command.Env = append(command.Env, name+"="+env[name])
	}
	return command, strings.Contains(prefixes, "-"), nil
}

// environment is read anew for each command, as an earlier one may have
// written a file. Files beat Environment, whatever their order.
func (s *service) environment() (map[string]string, error) {
	env := map[string]string{}
	for _, line := range s.unit["Service.Environment"] {
		for _, assignment := range s.words(line) {
			name, value, ok := strings.Cut(assignment, "=")
			if !ok {
				s.root.t.Fatalf("%s: systemd would drop %q from Environment=%s", s.name, assignment, line)
			}
			env[name] = value
		}
	}
	for _, file := range s.unit["Service.EnvironmentFile"] {
		path, optional := strings.CutPrefix(s.expand(file), "-")
		if s.root.resolves(path) {
			maps.Copy(env, parseEnvironmentFile(s.root.ReadFile(path)))
		} else if !optional {
			return nil, fmt.Errorf("EnvironmentFile %s is missing", path)
		}
	}
	return env, nil
}

// words fails the test where systemd would only log, and lose the setting.
func (s *service) words(line string) []string {
	words, err := splitWords(line, cEscape)
	if err != nil {
		s.root.t.Fatalf("%s: %s: %v", s.name, line, err)
	}
	for i, word := range words {
		words[i] = s.expand(word)
	}
	return words
}

func (s *service) expand(text string) string {
	expanded, err := expandSpecifiers(text, s.name)
	if err != nil {
		s.root.t.Fatalf("%s: %v", s.name, err)
	}
	return expanded
}
