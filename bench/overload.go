package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

const (
	// maxConcurrent is the default of --max-concurrent.
	maxConcurrent = 1024
	// quick bounds a probe, as kubelet's default timeout does, and a 503 that needs no waiting.
	quick = time.Second
	// patient bounds a request that may wait in the queue, or a second for a stalled connection's place.
	patient = 2 * time.Second
)

func (b *bench) overload(ctx context.Context) error {
	printHeader("Pressure", "Clients", "Answers", "p50", "Slowest")
	for _, pressure := range []func(context.Context) error{b.heldRequests, b.largeFlood, b.stalledClients, b.stalledUploads} {
		if err := pressure(ctx); err != nil {
			return err
		}
	}
	b.printVerdicts()
	return nil
}

func printAnswers(pressure, clients string, as answers) {
	printRow(pressure, clients, as, as.latency(0.5), as.latency(1))
}

// bystander is a well-behaved client, which must be served whatever the others do.
type bystander struct {
	name    string
	within  time.Duration
	request func(n int) answer
}

func prober(ctx context.Context, s *server.Server) bystander {
	paths := []string{"/healthz", "/readyz"}
	return bystander{"probes", quick, func(n int) answer { return get(ctx, oneShot, s.URL(paths[n%len(paths)])) }}
}

func renderer(ctx context.Context, s *server.Server, name string, w workload) bystander {
	body := w.indented()
	return bystander{name, patient, func(n int) answer { return post(ctx, oneShot, s.URL("/v1/userdata/eks"), "", numbered(body, n)) }}
}

// endure judges how the bystanders fare while apply runs, and the server's memory.
func (b *bench) endure(ctx context.Context, s *server.Server, pressure string, apply func() error, bystanders ...bystander) error {
	finishes := make([]func() answers, len(bystanders))
	for i, by := range bystanders {
		finishes[i] = repeatedly(ctx, 1, 20*time.Millisecond, by.request)
		defer finishes[i]()
	}
	if err := apply(); err != nil {
		return fmt.Errorf("%s: %w", pressure, err)
	}
	for i, by := range bystanders {
		as := finishes[i]()
		printAnswers(pressure, by.name, as)
		b.require(as.all(answer.succeeded), "%s: %s are served (%s)", pressure, by.name, as)
		b.target(as.latency(1) < by.within, "%s: %s take at most %s (target: under %s)", pressure, by.name, milliseconds(as.latency(1)), by.within)
	}
	peak, err := s.PeakMemory()
	b.judgeMemory(pressure+": the server", peak, stressMemory)
	return err
}

// heldRequests fills every place with requests that wait for Secrets Manager, then sends more.
func (b *bench) heldRequests(ctx context.Context) error {
	const pressure, surplus = "slow Secrets Manager", 500
	w := workloadOf("eks")
	secrets := newSecretsManager(w.text("caBundle"))
	defer secrets.Close()
	defer secrets.release()
	config, err := b.withSecrets(secrets)
	if err != nil {
		return err
	}
	s, err := server.Start(config)
	if err != nil {
		return err
	}
	defer s.Stop()

	body := w.with("caBundle", secretRef).indented()
	request := func(n int) answer {
		return post(ctx, oneShot, s.URL("/v1/userdata/eks"), clientToken, numbered(body, n))
	}
	return b.endure(ctx, s, pressure, func() error {
		waitForHeld := together(maxConcurrent, request)
		if err := awaitInFlight(ctx, s, maxConcurrent); err != nil {
			return err
		}
		refused := together(surplus, func(n int) answer { return request(maxConcurrent + n) })()
		secrets.release()
		held := waitForHeld()
		printAnswers(pressure, "within the limit", held)
		printAnswers(pressure, "past the limit", refused)
		b.require(held.all(answer.succeeded), "%s: requests within the limit are served (%s)", pressure, held)
		b.require(refused.all(answer.shed), "%s: those past it get 503 with Retry-After (%s)", pressure, refused)
		b.target(refused.latency(1) < quick, "%s: a 503 takes at most %s (target: under %s)", pressure, milliseconds(refused.latency(1)), quick)
		return nil
	}, prober(ctx, s))
}

func awaitInFlight(ctx context.Context, s *server.Server, want float64) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for {
		got, err := s.Metric("userdata_requests_in_flight")
		if err != nil || got >= want {
			return err
		}
		if !sleep(ctx, 10*time.Millisecond) {
			return fmt.Errorf("only %.0f of %.0f requests are in flight", got, want)
		}
	}
}

// largeRequest is valid, costly, and near the limit of a body.
func largeRequest() []byte {
	return rawRequest("/v1/userdata/eks?maxSize=0", workloadOf("eks").with("labels", manyLabels(24_000)).compact())
}

func (b *bench) largeFlood(ctx context.Context) error {
	const pressure, clients = "flood of large requests", 200
	s, err := server.Start(b.ours())
	if err != nil {
		return err
	}
	defer s.Stop()

	request := largeRequest()
	return b.endure(ctx, s, pressure, func() error {
		finish := repeatedly(ctx, clients, 100*time.Millisecond, func(int) answer { return exchangeOnce(ctx, s, request) })
		sleep(ctx, phase)
		flood := finish()
		printAnswers(pressure, fmt.Sprint(clients, " flooding"), flood)
		shed := flood.where(answer.shed)
		b.require(flood.all(func(a answer) bool { return a.succeeded() || a.shed() }), "%s: each gets 200, or 503 with Retry-After (%s)", pressure, flood)
		b.require(len(shed) > 0, "%s: the server was past its limit", pressure)
		b.target(shed.latency(0.99) < patient, "%s: the p99 of a 503 is %s (target: under %s)", pressure, milliseconds(shed.latency(0.99)), patient)
		return nil
	}, prober(ctx, s), renderer(ctx, s, "ordinary requests", workloadOf("eks")))
}

// stalledClients opens more connections than the server keeps, each slow in one of five ways.
func (b *bench) stalledClients(ctx context.Context) error {
	request := rawRequest("/v1/userdata/eks", typical("eks"))
	return b.stall(ctx, "3,000 slow and stalled clients", 3000, func(ctx context.Context, conn net.Conn, i int) {
		switch i % 5 {
		case 0: // says nothing
		case 1: // stops in the headers
			_, _ = conn.Write(request[:40])
		case 2: // stops in the body
			_, _ = conn.Write(request[:len(request)-100])
		case 3: // never reads its answers
			_, _ = conn.Write(bytes.Repeat(request, 3))
		default: // drips its body
			sent := len(request) - 1000
			_, err := conn.Write(request[:sent])
			for ; err == nil && sent < len(request) && sleep(ctx, 500*time.Millisecond); sent++ {
				_, err = conn.Write(request[sent : sent+1])
			}
		}
	})
}

// stalledUploads ties up the memory for bodies rather than the connections. Ever
// smaller bodies take up what room the larger ones leave.
func (b *bench) stalledUploads(ctx context.Context) error {
	request := largeRequest()
	return b.stall(ctx, "200 stalled uploads", 200, func(ctx context.Context, conn net.Conn, i int) {
		if sleep(ctx, time.Duration(i)*5*time.Millisecond) {
			_, _ = conn.Write(request[:(len(request)-1)>>(i/29)])
		}
	})
}

// stall ignores what becomes of the slow clients: the server may cut them off.
func (b *bench) stall(ctx context.Context, pressure string, clients int, misbehave func(context.Context, net.Conn, int)) error {
	s, err := server.Start(b.ours())
	if err != nil {
		return err
	}
	defer s.Stop()

	var running sync.WaitGroup
	defer running.Wait()
	stalling, stopStalling := context.WithCancel(ctx)
	defer stopStalling()
	w := workloadOf("eks")
	return b.endure(ctx, s, pressure, func() error {
		for i := range clients {
			conn, err := dial(ctx, s)
			if err != nil {
				return err
			}
			context.AfterFunc(stalling, func() { conn.Close() })
			running.Go(func() { misbehave(stalling, conn, i) })
		}
		sleep(ctx, time.Second+phase)
		return nil
	}, prober(ctx, s), renderer(ctx, s, "ordinary requests", w),
		renderer(ctx, s, "requests with a 10 KB script", w.with("customUserData", script(10_000))))
}
