package pipeline

import (
	"context"
	"runtime"
	"time"
)

const (
	// maxWait is how long a request waits for a turn, each time it needs one.
	maxWait = time.Second
	// largeBody is several times any request whose output fits EC2's limit.
	largeBody = 64 << 10
)

// workers lets only as many requests compute at once as there are processors to
// run them. More would finish no sooner, and each holds memory.
type workers struct {
	all chan struct{}
	// large admits one large request at a time, so those never take every turn.
	large chan struct{}
}

func newWorkers() *workers {
	return &workers{all: make(chan struct{}, runtime.GOMAXPROCS(0)+1), large: make(chan struct{}, 1)}
}

// turn is one request's claim on the workers.
type turn struct {
	// lanes are entered in order, and held is how many of them have been.
	lanes []chan struct{}
	held  int
}

func (w *workers) turnFor(bodySize int) *turn {
	if bodySize > largeBody {
		return &turn{lanes: []chan struct{}{w.large, w.all}}
	}
	return &turn{lanes: []chan struct{}{w.all}}
}

func (t *turn) take(ctx context.Context) error {
	for _, lane := range t.lanes {
		if !enter(ctx, lane) {
			return &Error{Kind: Overloaded, Detail: "the server is too busy; try again"}
		}
		t.held++
	}
	return nil
}

func enter(ctx context.Context, lane chan<- struct{}) bool {
	select {
	case lane <- struct{}{}: // the usual case needs no timer
		return true
	default:
	}
	select {
	case lane <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	case <-time.After(maxWait):
		return false
	}
}

func (t *turn) release() {
	for ; t.held > 0; t.held-- {
		<-t.lanes[t.held-1]
	}
}
