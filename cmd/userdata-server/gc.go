package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// The collector runs when the heap reaches heapTarget, or has gained leastGarbage. Go's
	// default allows as much garbage as is live: that collects a small heap a hundred times
	// a second in a burst, and doubles a large one just when memory is short.
	heapTarget, leastGarbage = 24 << 20, 8 << 20
	// The percentage stays within these.
	leastGCPercent, mostGCPercent = 33, 500
	// suddenGrowth bounds what the heap gains before the next adjustment. In a burst
	// that comes late, and a small heap's percentage would apply to a large one.
	suddenGrowth = 32 << 20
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
	live := int64(max(1, samples[0].Value.Uint64()+samples[1].Value.Uint64())) //nolint:gosec // far below the maximum
	garbage := max(leastGarbage, heapTarget-live)
	debug.SetGCPercent(int(min(mostGCPercent, max(leastGCPercent, 100*garbage/live))))
	debug.SetMemoryLimit(min(givenMemoryLimit, 2*live+suddenGrowth))
	// The next collection finds this unreachable. A pointer in it keeps it from
	// sharing its memory with something that lives on.
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneGC() }, struct{}{})
}
