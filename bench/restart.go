package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

// probePeriod is how late the client may learn that a replica is draining.
const probePeriod = time.Second

// replica is a place in a Deployment. Like a pod, each new server has a new address.
type replica struct {
	current atomic.Pointer[server.Server]
	// ready is the server as the last probe saw it, or nil if that failed.
	ready atomic.Pointer[server.Server]
}

func (r *replica) probe(ctx context.Context) answer {
	s := r.current.Load()
	a := get(ctx, oneShot, s.URL("/readyz"))
	if !a.succeeded() {
		s = nil
	}
	r.ready.Store(s)
	return a
}

func (b *bench) restart(ctx context.Context) error {
	var replicas [2]replica
	for i := range replicas {
		r := &replicas[i]
		s, err := server.Start(b.ours())
		if err != nil {
			return err
		}
		r.current.Store(s)
		defer func() { r.current.Load().Stop() }()
		r.probe(ctx)
		defer repeatedly(ctx, 1, probePeriod, func(int) answer { return r.probe(ctx) })()
	}
	finish := b.balanceLoad(ctx, replicas[:])
	defer finish()
	for i := range replicas {
		sleep(ctx, phase)
		if err := b.replace(ctx, &replicas[i]); err != nil {
			return err
		}
	}
	sleep(ctx, phase)

	all := finish()
	lost := len(all) - len(all.where(answer.succeeded))
	printHeader("Answers", "Lost", "p50", "p99", "Slowest")
	printRow(all, lost, all.latency(0.5), all.latency(0.99), all.latency(1))
	b.require(all.all(answer.succeeded), "restarts lose %d requests (target: none)", lost)
	b.printVerdicts()
	return nil
}

// balanceLoad spreads requests over the ready replicas, on kept connections and with no retries.
func (b *bench) balanceLoad(ctx context.Context, replicas []replica) (finish func() answers) {
	client := &http.Client{Timeout: oneShot.Timeout, Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	loads := make([]load, len(b.families))
	for i, family := range b.families {
		loads[i] = load{family: family, body: typical(family)}
	}
	return repeatedly(ctx, connections, 0, func(n int) answer {
		l := loads[n%len(loads)]
		for i := range replicas {
			if s := replicas[(n+i)%len(replicas)].ready.Load(); s != nil {
				return post(ctx, client, s.URL(l.path()), "", numbered(l.body, n))
			}
		}
		sleep(ctx, 10*time.Millisecond)
		return answer{err: errors.New("no replica is ready")}
	})
}

// replace drains the replica's server, starts another, and waits until the client uses it.
func (b *bench) replace(ctx context.Context, r *replica) error {
	old := r.current.Load()
	defer old.Stop()
	if err := old.Terminate(); err != nil {
		return fmt.Errorf("after SIGTERM: %w", err)
	}
	s, err := server.Start(b.ours())
	if err != nil {
		return err
	}
	r.current.Store(s)
	ctx, cancel := context.WithTimeout(ctx, 10*probePeriod)
	defer cancel()
	for r.ready.Load() != s {
		if !sleep(ctx, 10*time.Millisecond) {
			return errors.New("the new replica doesn't become ready")
		}
	}
	return nil
}
