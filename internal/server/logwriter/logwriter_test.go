package logwriter

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestABlockedOutputBlocksNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dropped atomic.Int64
		reader, pipe := io.Pipe()
		defer pipe.Close()
		w, start := New(pipe, func(lines int) { dropped.Add(int64(lines)) }), time.Now()
		if err := w.WriteAndWait([]byte("first\n")); !errors.Is(err, ErrBlocked) {
			t.Errorf("got %v", err)
		}
		line := []byte(strings.Repeat("a", 1023) + "\n")
		for range maxQueued/len(line) + 5 {
			_, _ = w.Write(line)
		}
		if err := w.WriteAndWait(line); !errors.Is(err, ErrBlocked) || dropped.Load() != 6 || time.Since(start) != blockedAfter {
			t.Errorf("got %v after %v, and %d lines were dropped", err, time.Since(start), dropped.Load())
		}
		go io.Copy(io.Discard, reader) //nolint:errcheck // it ends with the pipe
		synctest.Wait()
		if err := w.WriteAndWait(line); err != nil {
			t.Errorf("once the output is read again: %v", err)
		}
	})
}

// disk takes only as much as is free.
type disk struct {
	bytes.Buffer
	free int
}

func (d *disk) Write(data []byte) (int, error) {
	n, _ := d.Buffer.Write(data[:min(len(data), d.free)])
	if d.free -= n; n < len(data) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func TestAFullDiskFailsTheLineAndSpoilsNoLaterOne(t *testing.T) {
	out, dropped := &disk{free: 6}, 0
	w := New(out, func(lines int) { dropped += lines })
	first, second := w.WriteAndWait([]byte("one\n")), w.WriteAndWait([]byte("two\n"))
	out.free = 100
	_, _ = w.Write([]byte("three\n"))
	w.Flush()
	if first != nil || !errors.Is(second, syscall.ENOSPC) || dropped != 1 || out.String() != "one\ntw\nthree\n" {
		t.Errorf("got %v and %v, %d dropped, and %q", first, second, dropped, out)
	}
}
