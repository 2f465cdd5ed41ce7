package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

const connections = 32

// load is what wrk sends.
type load struct {
	family string
	// body has marks, which make each request distinct.
	body []byte
	// query is added to format=base64.
	query, token string
	// repeats, if above 1, is how often each request with a numberMark is sent.
	repeats int
	// mixed gives each request its own maxPods and reserved memory too.
	mixed bool
}

func (l load) path() string { return "/v1/userdata/" + l.family + "?format=base64" + l.query }

// sample is one run of wrk.
type sample struct {
	requests, rate float64
	p50, p99       time.Duration
}

// wrk fails unless every answer was a success.
func (b *bench) wrk(ctx context.Context, s *server.Server, l load, duration time.Duration) (sample, error) {
	b.loads++
	// The scripts count from 1 each time, so the run's number goes into the label too.
	body, err := b.writeFile("request.json", bytes.Replace(l.body, []byte(labelMark), fmt.Appendf(nil, "%04d%s", b.loads, labelMark), 1))
	if err != nil {
		return sample{}, err
	}
	name, scriptArgs := "workloads/distinct.lua", []string{body}
	if l.mixed {
		name = "workloads/mixed.lua"
	}
	if l.token != "" || bytes.Contains(l.body, []byte(numberMark)) {
		name, scriptArgs = "fresh.lua", append(scriptArgs, strconv.Itoa(b.loads), strconv.Itoa(max(1, l.repeats)))
	}
	if l.token != "" {
		scriptArgs = append(scriptArgs, l.token)
	}
	script, err := b.writeFile(name, must(files.ReadFile(name)))
	if err != nil {
		return sample{}, err
	}
	args := []string{
		"-t1", fmt.Sprint("-c", connections), fmt.Sprintf("-d%.0fs", duration.Seconds()),
		"--timeout=30s", "--latency", "-s", script, s.URL(l.path()), "--",
	}
	out, err := exec.CommandContext(ctx, "wrk", append(args, scriptArgs...)...).CombinedOutput()
	var result sample
	if err == nil {
		result, err = parseWrk(out)
	}
	if err != nil {
		return sample{}, fmt.Errorf("wrk: %w\n%s", err, out)
	}
	return result, nil
}

var (
	wrkErrors  = regexp.MustCompile(`Non-2xx|Socket errors`)
	wrkFigures = regexp.MustCompile(`(?s) 50% +(\S+).* 99% +(\S+)\s+([1-9]\d*) requests in .*Requests/sec: +(\S+)`)
)

func parseWrk(out []byte) (sample, error) {
	match := wrkFigures.FindStringSubmatch(string(out))
	if match == nil || wrkErrors.Match(out) {
		return sample{}, errors.New("not every request was answered with 200")
	}
	var s sample
	var errs [4]error
	s.p50, errs[0] = time.ParseDuration(match[1])
	s.p99, errs[1] = time.ParseDuration(match[2])
	s.requests, errs[2] = strconv.ParseFloat(match[3], 64)
	s.rate, errs[3] = strconv.ParseFloat(match[4], 64)
	return s, errors.Join(errs[:]...)
}
