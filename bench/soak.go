package main

import (
	"context"
	"fmt"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

const (
	soakPeriods = 6
	// soakRepeats keeps the caches full: the server caches nothing that it sees once.
	soakRepeats = 2
	// flatGrowth allows for the collector's sawtooth.
	flatGrowth = 0.10
)

// soak gives one server the same mix of families in each period, so that the
// periods differ only in how much it has seen before.
func (b *bench) soak(ctx context.Context) error {
	s, err := server.Start(b.ours())
	if err != nil {
		return err
	}
	defer s.Stop()

	each := max(time.Second, b.soakFor/time.Duration(soakPeriods*len(b.families))).Round(time.Second)
	start, requests := time.Now(), 0.0
	var highest [soakPeriods]server.MiB
	printHeader("Until", "Requests so far", "Median memory", "Highest memory")
	for period := range soakPeriods {
		finish := watchMemory(ctx, s, func(server.MiB) {})
		for _, family := range b.families {
			result, err := b.wrk(ctx, s, load{family: family, body: workloadOf(family).everNew().indented(), repeats: soakRepeats}, each)
			if err != nil {
				finish()
				return fmt.Errorf("%s: %w", family, err)
			}
			requests += result.requests
		}
		samples, itself := finish(), func(m server.MiB) server.MiB { return m }
		highest[period] = quantile(samples, 1, itself)
		printRow(time.Since(start).Round(time.Second).String(), thousands(requests), median(samples, itself), highest[period])
	}
	// The first period fills the caches.
	early, late := max(highest[1], highest[2]), max(highest[soakPeriods-2], highest[soakPeriods-1])
	b.target(late <= early*(1+flatGrowth), "the soak goes from %s in periods 2 and 3 to %s in the last two (target: within %s)", early, late, percent(flatGrowth))
	peak, err := s.PeakMemory()
	if err != nil {
		return err
	}
	b.judgeMemory("the soak", peak, loadMemory)
	b.printVerdicts()
	return nil
}

// watchMemory shows each sample to seen, until the function that it returns is
// called or the server is gone.
func watchMemory(ctx context.Context, s *server.Server, seen func(server.MiB)) (finish func() []server.MiB) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan []server.MiB)
	go func() {
		var samples []server.MiB
		for sleep(ctx, 50*time.Millisecond) {
			resident, err := s.Memory()
			if err != nil {
				break
			}
			seen(resident)
			samples = append(samples, resident)
		}
		done <- samples
	}()
	return func() []server.MiB {
		cancel()
		return <-done
	}
}
