package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// gcHeadroom is the garbage allowed between collections. Go's default allows
	// as much as is live: that collects a small heap a hundred times a second in
	// a burst, and doubles a large one just when memory is short.
	gcHeadroom = 12 << 20
	// The percentage stays within these.
	leastGCPercent, mostGCPercent = 33, 400
	// suddenGrowth bounds what the heap gains before the next adjustment. In a burst
	// that comes late, and a small heap's percentage would apply to a large one.
	suddenGrowth = 64 << 20
)

// givenMemoryLimit is GOMEMLIMIT, or the largest number.
var givenMemoryLimit = debug.SetMemoryLimit(-1)

// tuneGC adjusts the collector after each collection, unless GOGC is set.
func tuneGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	live := max(1, samples[0].Value.Uint64()+samples[1].Value.Uint64())
	debug.SetGCPercent(int(min(mostGCPercent, max(leastGCPercent, 100*gcHeadroom/live)))) //nolint:gosec // at most mostGCPercent
	debug.SetMemoryLimit(min(givenMemoryLimit, int64(2*live+suddenGrowth)))               //nolint:gosec // far below the maximum
	// The next collection finds this unreachable. A pointer in it keeps it from
	// sharing its memory with something that lives on.
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneGC() }, struct{}{})
}
