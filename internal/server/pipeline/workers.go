package pipeline

import (
	"context"
	"runtime"
	"time"
)

const (
	// maxWait is how long a request waits for a turn, each time it needs one.
	maxWait = time.Second
	// LargeBody is several times any request whose output fits EC2's limit.
	LargeBody = 64 << 10
)

// workers lets only as many requests compute at once as there are processors to
// run them. More would finish no sooner, and each holds memory.
type workers struct {
	// These are the lanes that each kind of request enters. Large ones first enter
	// one that admits them singly, so they never take every turn.
	ordinary, large []chan struct{}
}

func newWorkers() *workers {
	all := make(chan struct{}, runtime.GOMAXPROCS(0)+1)
	return &workers{ordinary: []chan struct{}{all}, large: []chan struct{}{make(chan struct{}, 1), all}}
}

// turn is one request's claim on the workers.
type turn struct {
	// lanes are entered in order, and held is how many of them have been.
	lanes    []chan struct{}
	held     int
	deadline time.Time
}

func (w *workers) turnFor(bodySize int, deadline time.Time) *turn {
	if bodySize > LargeBody {
		return &turn{lanes: w.large, deadline: deadline}
	}
	return &turn{lanes: w.ordinary, deadline: deadline}
}

func (t *turn) take(ctx context.Context) error {
	for _, lane := range t.lanes {
		if !t.enter(ctx, lane) {
			return &Error{Kind: Overloaded, Detail: "the server is too busy; try again"}
		}
		t.held++
	}
	return nil
}

func (t *turn) enter(ctx context.Context, lane chan<- struct{}) bool {
	select {
	case lane <- struct{}{}: // the usual case needs no timer
		return true
	default:
	}
	wait := maxWait
	if !t.deadline.IsZero() {
		wait = min(wait, time.Until(t.deadline))
	}
	select {
	case lane <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return false
	}
}

func (t *turn) release() {
	for ; t.held > 0; t.held-- {
		<-t.lanes[t.held-1]
	}
}
