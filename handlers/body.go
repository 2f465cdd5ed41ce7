package handlers

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
)

const (
	maxBody = 1 << 20
	// ordinaryBody is the size of a pooled buffer. Every request may have one for its
	// body, and one for its answer.
	ordinaryBody = 8 << 10
	// sharedMemory is for all bodies past that size. Those past pipeline.LargeBody get only
	// half of it, so that they never crowd out the requests that fit EC2's limit.
	sharedMemory = 12 << 20
	// stalledAfter is how long a body may take to arrive while others need its memory.
	stalledAfter = time.Second
)

var buffers = sync.Pool{New: func() any { return new([ordinaryBody]byte) }}

func newBuffer() *[ordinaryBody]byte {
	buffer, _ := buffers.Get().(*[ordinaryBody]byte)
	return buffer
}

// bodyReader reads bodies within a memory bound. Memory is claimed as bytes
// arrive, so a client that announces a large body and sends none holds none.
type bodyReader struct {
	mu      sync.Mutex
	claimed int
	// arriving holds the bodies that have a claim and are still being read, oldest first.
	arriving []*body
}

// body is a request's bytes. Its buffer is then used for the userdata.
type body struct {
	bytes  []byte
	pooled *[ordinaryBody]byte

	// These are set by its first claim, and guarded by the reader's lock.
	claimed int
	since   time.Time
	control *http.ResponseController
}

func newBody() *body {
	pooled := newBuffer()
	return &body{bytes: pooled[:0], pooled: pooled}
}

func (b *bodyReader) release(body *body) {
	buffers.Put(body.pooled)
	if body.control != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.claimed -= body.claimed
	}
}

func (b *bodyReader) read(w http.ResponseWriter, r *http.Request, body *body) error {
	if encoding := r.Header["Content-Encoding"]; len(encoding) > 0 && encoding[0] != "identity" {
		return newProblem(http.StatusBadRequest, "the body must not be compressed; remove Content-Encoding")
	}
	defer b.arrived(body)
	for r.ContentLength <= maxBody && len(body.bytes) <= maxBody {
		if size := len(body.bytes); size == cap(body.bytes) {
			more := min(size, maxBody+1-size)
			if !b.claim(w, body, more) {
				return overloaded("the server is reading too many large requests; try again")
			}
			body.bytes = append(make([]byte, 0, size+more), body.bytes...)
		}
		n, err := r.Body.Read(body.bytes[len(body.bytes):cap(body.bytes)])
		switch body.bytes = body.bytes[:len(body.bytes)+n]; {
		case err == nil, len(body.bytes) > maxBody:
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return newProblem(http.StatusRequestTimeout, "the body took too long to arrive")
		default:
			return newProblem(http.StatusBadRequest, "the body was cut short")
		}
	}
	return newProblem(http.StatusRequestEntityTooLarge, "the body is over 1 MiB; move large content into a profile, or fetch it at boot")
}

// claim takes shared memory for a body, from stalled ones if it must.
func (b *bodyReader) claim(w http.ResponseWriter, body *body, more int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if body.control == nil {
		body.control, body.since, b.arriving = http.NewResponseController(w), time.Now(), append(b.arriving, body)
	}
	limit := sharedMemory
	if len(body.bytes) >= pipeline.LargeBody {
		limit /= 2
	}
	for b.claimed+more > limit {
		if len(b.arriving) == 0 || b.arriving[0] == body || time.Since(b.arriving[0].since) < stalledAfter {
			return false
		}
		stalled := b.arriving[0]
		_ = stalled.control.SetReadDeadline(time.Now()) // its handler wakes, and answers 408
		b.claimed, stalled.claimed, b.arriving = b.claimed-stalled.claimed, 0, slices.Delete(b.arriving, 0, 1)
	}
	b.claimed, body.claimed = b.claimed+more, body.claimed+more
	return true
}

func (b *bodyReader) arrived(done *body) {
	if done.control != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.arriving = slices.DeleteFunc(b.arriving, func(other *body) bool { return other == done })
	}
}
