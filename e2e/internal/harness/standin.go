package harness

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// callLog is a sequence of fields that each end in NUL, the one byte that no
// argument can hold. A call is its name, then its arguments and its
// environment, each after a count.
const callLog = harnessDir + "/calls"

// The environment comes from /proc, as bash adds to its own and drops from it.
const standInScript = `#!/bin/bash
mapfile -d '' environment </proc/$$/environ
{
  /usr/bin/flock 1
  printf '%%s\0' "${0##*/}" $# "$@" ${#environment[@]} "${environment[@]}"
} >>%s
%s
`

// Call is one run of a stand-in.
type Call struct {
	Name string // the program's base name, or the cmdlet's name
	Args []string
	Env  map[string]string
}

func (c Call) String() string {
	return strings.Join(append([]string{c.Name}, c.Args...), " ")
}

// Option returns the argument after the last one equal to name, such as
// "--kubelet-extra-args" or "-EKSClusterName", or "" if there is none.
func (c Call) Option(name string) string {
	for i := len(c.Args) - 2; i >= 0; i-- {
		if c.Args[i] == name {
			return c.Args[i+1]
		}
	}
	return ""
}

// StandIn installs programs that record their call and succeed. Each is an
// absolute path, or a name that replaces the program on PATH.
func (r *Root) StandIn(programs ...string) {
	r.t.Helper()
	for _, program := range programs {
		r.StandInWith(program, "")
	}
}

// StandInWith installs a program that records its call and then runs bash
// commands, such as "exit 1" or `exec /real/program "$@"`.
func (r *Root) StandInWith(program, commands string) {
	r.t.Helper()
	if !filepath.IsAbs(program) {
		for _, dir := range filepath.SplitList(systemPath) {
			r.Remove(filepath.Join(dir, program))
		}
		program = filepath.Join("/usr/bin", program)
	}
	r.WriteFile(program, fmt.Sprintf(standInScript, callLog, commands), 0o755)
}

// Calls returns the calls of the named stand-ins, or of all if none is named,
// in the order in which they were made.
func (r *Root) Calls(names ...string) []Call {
	r.t.Helper()
	fields := strings.Split(r.Run("/usr/bin/flock", callLog, "cat", callLog).Must(r.t), "\x00")
	takeList := func() []string {
		count, err := strconv.Atoi(fields[0])
		check(r.t, err)
		list := slices.Clone(fields[1 : 1+count])
		fields = fields[1+count:]
		return list
	}
	var calls []Call
	for len(fields) > 1 {
		call := Call{Name: fields[0], Env: map[string]string{}}
		fields = fields[1:]
		call.Args = takeList()
		for _, variable := range takeList() {
			name, value, _ := strings.Cut(variable, "=")
			call.Env[name] = value
		}
		if len(names) == 0 || slices.Contains(names, call.Name) {
			calls = append(calls, call)
		}
	}
	return calls
}

// CallLines returns Calls as "name arg arg", for checking their order.
func (r *Root) CallLines(names ...string) []string {
	r.t.Helper()
	var lines []string
	for _, call := range r.Calls(names...) {
		lines = append(lines, call.String())
	}
	return lines
}

// OnlyCall returns the call of a stand-in that must have run exactly once.
func (r *Root) OnlyCall(name string) Call {
	r.t.Helper()
	calls := r.Calls(name)
	if len(calls) != 1 {
		r.t.Fatalf("%s was called %d times, want once; all calls: %q", name, len(calls), r.CallLines())
	}
	return calls[0]
}
