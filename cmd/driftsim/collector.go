package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Simulations allocate heavily and keep little, so the heap may grow well past what is live before it is collected.
// A large heap gets no more than Go's usual share, so that a large cluster fits in memory.
const (
	leastGCPercent, mostGCPercent = 100, 400
	ampleGarbageBytes             = 512 << 20
)

// paceCollector sets the garbage collector's percentage, now and after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// The next collection frees this object. One that holds a pointer shares its memory with no other.
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}

func gcPercent(liveBytes uint64) int {
	return int(min(max(100*ampleGarbageBytes/max(liveBytes, 1), leastGCPercent), mostGCPercent))
}
