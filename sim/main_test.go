package sim_test

import (
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	// The real controllers make much short-lived garbage on a small heap.
	debug.SetGCPercent(400)
	m.Run()
}
