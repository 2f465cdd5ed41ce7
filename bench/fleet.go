package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

// fleetSize is the number of profiles, or of pools.
const fleetSize = 1000

// reload measures the processor time that a large set of profiles costs as its files change.
func (b *bench) reload(ctx context.Context) error {
	butane := workloadOf("ignition").text("customUserData")
	profile := func(n int) []byte {
		return workload{"options": object{"customUserData": variable.ReplaceAllString(butane, fmt.Sprint(n))}}.indented()
	}
	profiles := map[string][]byte{}
	for n := range fleetSize {
		profiles[fmt.Sprintf("p%d.yaml", n)] = profile(n)
	}
	dir, err := b.writeFiles("fleet", profiles)
	if err != nil {
		return err
	}
	s, err := server.Start(b.ours("--profiles=" + dir))
	if err != nil {
		return err
	}
	defer s.Stop()

	const settled, idle = 5 * time.Second, 10 * time.Second
	changeTo := func(content []byte, logged string) func() error {
		return func() error {
			_, err := b.writeFile("fleet/p0.yaml", content)
			return errors.Join(err, awaitLog(ctx, s, logged))
		}
	}
	wait := func(d time.Duration) func() error {
		return func() error {
			sleep(ctx, d)
			return nil
		}
	}
	printHeader("Step", "CPU time")
	var before time.Duration
	for _, step := range []struct {
		name   string
		do     func() error
		target time.Duration
	}{
		{"starting", wait(0), time.Minute},
		{"one file changes", changeTo(profile(fleetSize), `"msg":"reloaded"`), time.Second},
		{"one file turns bad", changeTo([]byte("options: ["), "reload failed"), time.Second},
		{"the next 5 s", wait(settled), time.Second},
		{"10 s more, while it is bad", wait(idle), idle / 100},
	} {
		stepErr := step.do()
		cpu, err := s.CPUTime()
		if err := errors.Join(stepErr, err); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		printRow(step.name, cpu-before)
		b.target(cpu-before < step.target, "%s: %s of CPU (target: under %s)", step.name, milliseconds(cpu-before), step.target)
		before = cpu
	}
	b.printVerdicts()
	return nil
}

func awaitLog(ctx context.Context, s *server.Server, text string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for sleep(ctx, 50*time.Millisecond) {
		if log, err := s.Log(); err != nil || bytes.Contains(log, []byte(text)) {
			return err
		}
	}
	return fmt.Errorf("the log never had %s", text)
}

// diff compares two folders of pools of every family, in which every tenth pool has changed.
func (b *bench) diff(ctx context.Context) error {
	pools := map[string][]byte{}
	for n := range fleetSize {
		family := b.families[n%len(b.families)]
		w := workloadOf(family).with("family", family)
		w = w.with("customUserData", variable.ReplaceAllString(w.text("customUserData"), fmt.Sprint(1000+n)))
		name := fmt.Sprintf("/pool-%d.yaml", n)
		pools["old"+name] = numbered(w.asYAML(), n)
		if n%10 == 0 {
			w = w.with("taints", []string{"changed:NoSchedule"})
		}
		pools["new"+name] = numbered(w.asYAML(), n)
	}
	dir, err := b.writeFiles("pools", pools)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "taskset", "-c", b.serverCPU, filepath.Join(b.bin, "userdata-server"), "diff", dir+"/old", dir+"/new", "--format=json")
	command.Env = server.Environment("")
	var stderr strings.Builder
	command.Stderr = &stderr
	start := time.Now()
	out, err := command.Output()
	took := time.Since(start)
	if command.ProcessState == nil || command.ProcessState.ExitCode() != 1 || !json.Valid(out) {
		return fmt.Errorf("want JSON and exit status 1, got %w: %.500s", err, &stderr)
	}
	printHeader("Pools", "Time", "CPU time")
	printRow(thousands(fleetSize), took, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
	changed := bytes.Count(out, []byte("taints[changed:NoSchedule]"))
	b.require(changed == fleetSize/10, "diff finds the new taint in %d pools, of %d that have it", changed, fleetSize/10)
	const diffLimit = 5 * time.Second
	b.target(took < diffLimit, "diff takes %s (target: under %s)", milliseconds(took), diffLimit)
	b.printVerdicts()
	return nil
}
