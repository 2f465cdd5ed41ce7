package main

import (
	"context"
	"sync"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

const burstSize = 1000

type burstResult struct {
	answers answers
	last    time.Duration
	peak    server.MiB
}

func (b *bench) burst(ctx context.Context) error {
	printHeader("Family", "Answers in all rounds", "Median time to the last answer", "Longest", "Peak memory")
	for _, family := range b.families {
		var rounds []burstResult
		var all answers
		for range b.rounds {
			round, err := b.burstOnce(ctx, family)
			if err != nil {
				return err
			}
			rounds, all = append(rounds, round), append(all, round.answers...)
		}
		last := func(r burstResult) time.Duration { return r.last }
		peak := quantile(rounds, 1, func(r burstResult) server.MiB { return r.peak })
		printRow(family, all, median(rounds, last), quantile(rounds, 1, last), peak)
		b.require(all.all(answer.succeeded), "%s answers a burst with no errors", family)
		b.judgeMemory(family+", in a burst,", peak, loadMemory)
	}
	b.printVerdicts()
	return nil
}

// burstOnce opens every connection to a new server before any sends, so that
// all are open at once. The time includes connecting.
func (b *bench) burstOnce(ctx context.Context, family string) (burstResult, error) {
	s, err := server.Start(b.ours())
	if err != nil {
		return burstResult{}, err
	}
	defer s.Stop()

	l := load{family: family, body: typical(family)}
	var connected, answered sync.WaitGroup
	connected.Add(burstSize)
	answered.Add(burstSize)
	start := time.Now()
	result := burstResult{answers: together(burstSize, func(i int) answer {
		conn, err := dial(ctx, s)
		connected.Done()
		a := answer{err: err}
		if err == nil {
			defer conn.Close()
			connected.Wait()
			a = exchange(conn, rawRequest(l.path(), numbered(l.body, i)), start)
		}
		answered.Done()
		answered.Wait()
		return a
	})()}
	result.last = result.answers.latency(1)
	result.peak, err = s.PeakMemory()
	return result, err
}
