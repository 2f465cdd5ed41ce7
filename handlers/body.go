package handlers

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	maxBody = 1 << 20
	// ordinaryBody is the size of a pooled buffer. Every request may have one.
	ordinaryBody = 8 << 10
	// largeBodies is the memory that all larger bodies share.
	largeBodies = 16 << 20
)

var buffers = sync.Pool{New: func() any { return new([ordinaryBody]byte) }}

// bodyReader reads bodies within a memory bound. Memory is claimed as bytes
// arrive, so a client that announces a large body and stalls holds little.
type bodyReader struct {
	claimed atomic.Int64
}

// body is a request's bytes. Its buffer can then be used for the answer.
type body struct {
	bytes   []byte
	pooled  *[ordinaryBody]byte
	claimed int64
}

func (b *bodyReader) newBody() *body {
	pooled, _ := buffers.Get().(*[ordinaryBody]byte)
	return &body{bytes: pooled[:0], pooled: pooled}
}

func (b *bodyReader) release(body *body) {
	buffers.Put(body.pooled)
	if body.claimed > 0 {
		b.claimed.Add(-body.claimed)
	}
}

func (b *bodyReader) read(r *http.Request, body *body) error {
	if encoding := r.Header["Content-Encoding"]; len(encoding) > 0 && encoding[0] != "identity" {
		return newProblem(http.StatusBadRequest, "the body must not be compressed; remove Content-Encoding")
	}
	for r.ContentLength <= maxBody && len(body.bytes) <= maxBody {
		if len(body.bytes) == cap(body.bytes) {
			more := min(len(body.bytes), maxBody+1-len(body.bytes))
			if body.claimed += int64(more); b.claimed.Add(int64(more)) > largeBodies {
				return overloaded("the server is reading too many large requests; try again")
			}
			body.bytes = slices.Grow(body.bytes, more)[: len(body.bytes) : len(body.bytes)+more]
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
