package main

import (
	"context"
	"os"
)

// The targets of speed.
const (
	floorShare = 0.40
	fullShare  = 0.80
	scaleCost  = 10
)

func (b *bench) plain(ctx context.Context) error {
	var groups []barGroup
	printRaceHeader("the floor")
	for _, family := range b.families {
		l := load{family: family, body: typical(family)}
		results, err := b.race(ctx, entrant{"floor", b.rival("floor"), l}, entrant{"peer", b.rival("peer"), l}, entrant{"ours", b.ours(), l})
		if err != nil {
			return err
		}
		printRace(family, results)
		floor, peer, ours := results[0], results[1], results[2]
		b.target(ours.share >= floorShare, "%s reaches %s of the floor (target: %s), %.1f times the peer",
			family, percent(ours.share), percent(floorShare), ours.rate/peer.rate)
		b.judgeMemory(family, ours.peak, loadMemory)
		groups = append(groups, barGroup{family, floor.rate, peer.rate, ours.rate})
	}
	b.printVerdicts()
	if b.chart == "" || len(groups) < len(allFamilies) {
		return nil
	}
	return os.WriteFile(b.chart, drawChart(groups), 0o644)
}

func (b *bench) cold(ctx context.Context) error {
	printRaceHeader("the peer")
	for _, family := range b.families {
		l := load{family: family, body: workloadOf(family).everNew().indented()}
		results, err := b.race(ctx, entrant{"peer", b.rival("peer"), l}, entrant{"ours", b.ours(), l})
		if err != nil {
			return err
		}
		printRace(family, results)
		ours := results[1]
		b.target(ours.share >= 1, "%s, cold, has %.2f times the peer's rate (target: at least 1)", family, ours.share)
		b.judgeMemory(family+", cold,", ours.peak, loadMemory)
	}
	b.printVerdicts()
	return nil
}

// scale runs cold too, since remembered custom data would hide the cost of parsing it.
func (b *bench) scale(ctx context.Context) error {
	printRaceHeader("1×")
	for _, family := range b.families {
		small := workloadOf(family)
		large := small.tenfold(family)
		if err := b.compareSizes(ctx, family, "warm", small, large); err != nil {
			return err
		}
		if err := b.compareSizes(ctx, family, "cold", small.everNew(), large.everNew()); err != nil {
			return err
		}
	}
	b.printVerdicts()
	return nil
}

func (b *bench) compareSizes(ctx context.Context, family, state string, small, large workload) error {
	sized := func(size string, w workload) entrant {
		return entrant{size + " " + state, b.ours(), load{family: family, body: w.indented(), query: "&maxSize=0"}}
	}
	results, err := b.race(ctx, sized("1×", small), sized("10×", large))
	if err != nil {
		return err
	}
	printRace(family, results)
	cost := 1 / results[1].share
	b.target(cost <= scaleCost, "%s, 10× %s, costs %.1f times as much (target: at most %d)", family, state, cost, scaleCost)
	b.judgeMemory(family+", 10× "+state+",", results[1].peak, loadMemory)
	return nil
}
