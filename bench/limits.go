package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

const (
	inputTime = time.Second
	// An input that runs this far past the targets is cut off, to spare the machine.
	runawayTime              = 15 * time.Second
	runawayMemory server.MiB = 1024
)

// expectation is the answer that an input must get.
type expectation string

const (
	// accepted shows that an input near a limit was worked through, not turned away early.
	accepted expectation = "200"
	refused  expectation = "400, 413 or 422"
	// either is for inputs that no stated limit decides, where only the cost matters.
	either expectation = "200, 400, 413 or 422"
)

func (e expectation) allows(status int) bool {
	switch status {
	case http.StatusOK:
		return e != refused
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return e != accepted
	}
	return false
}

// input is a costly request.
type input struct {
	name     string
	families []string
	want     expectation
	// body makes it from the family's typical request.
	body func(workload) []byte
}

// cost is what a new server spent on one input.
type cost struct {
	answer
	cpu  time.Duration
	peak server.MiB
}

func (b *bench) limits(ctx context.Context) error {
	printHeader("Input", "Family", "Bytes", "Answer", "Time", "CPU time", "Peak memory")
	var costs []cost
	for _, in := range slices.Concat(requestInputs(), listInputs(), customInputs()) {
		for _, family := range b.families {
			if !slices.Contains(in.families, family) || !strings.Contains(in.name, b.inputs) || ctx.Err() != nil {
				continue
			}
			body := in.body(workloadOf(family))
			c, err := b.costOf(ctx, family, body)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", in.name, family, err)
			}
			printRow(in.name, family, thousands(float64(len(body))), c.outcome(), c.took, c.cpu, c.peak)
			b.judgeInput(in, family, len(body), c)
			costs = append(costs, c)
		}
	}
	if len(costs) == 0 {
		return fmt.Errorf("no input's name has %q", b.inputs)
	}
	slowest := quantile(costs, 1, func(c cost) time.Duration { return c.took })
	b.target(slowest < inputTime, "the slowest of %d inputs takes %s (target: under %s)", len(costs), milliseconds(slowest), inputTime)
	b.judgeMemory("the costliest input", quantile(costs, 1, func(c cost) server.MiB { return c.peak }), stressMemory)
	b.printVerdicts()
	return nil
}

// judgeInput records only failures, as the table shows the rest.
func (b *bench) judgeInput(in input, family string, size int, c cost) {
	switch {
	case !in.want.allows(c.status):
		var problem struct{ Detail string }
		_ = json.Unmarshal(c.body, &problem) // userdata has none
		b.require(false, "%s, %s: want %s, got %s %s", in.name, family, in.want, c.outcome(), problem.Detail)
	case size > maxBody && in.name != overlongBody:
		b.require(false, "%s, %s: the body is over 1 MiB, so it tests no other limit", in.name, family)
	}
	if c.took >= inputTime || c.peak >= stressMemory {
		b.target(false, "%s, %s: %s (%s of CPU) and %s", in.name, family, milliseconds(c.took), milliseconds(c.cpu), c.peak)
	}
}

func (b *bench) costOf(ctx context.Context, family string, body []byte) (cost, error) {
	s, err := server.Start(b.ours())
	if err != nil {
		return cost{}, err
	}
	defer s.Stop()
	before, err := s.CPUTime()
	if err != nil {
		return cost{}, err
	}
	ctx, cutOff := context.WithTimeout(ctx, runawayTime)
	defer cutOff()
	defer watchMemory(ctx, s, func(resident server.MiB) {
		if resident > runawayMemory {
			cutOff()
		}
	})()

	c := cost{answer: exchangeOnce(ctx, s, rawRequest("/v1/userdata/"+family+"?format=base64&maxSize=0", body))}
	after, err := s.CPUTime()
	if err != nil {
		return cost{}, fmt.Errorf("the server is gone: %w", err)
	}
	c.cpu = after - before
	c.peak, err = s.PeakMemory()
	return c, err
}
