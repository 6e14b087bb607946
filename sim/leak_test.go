package sim_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

// The test is not parallel, because it counts the goroutines of the whole process.
func TestRunsLeaveNoGoroutines(t *testing.T) {
	for _, engine := range sim.Engines() {
		t.Run(engine, func(t *testing.T) {
			// Cut short in a launch, the second story leaves a controller asleep on its coroutine.
			finished, cutShort := threeNodes().scenario(t), threeNodes().set("cloud.latency.launch=1m", "timeout=30s").scenario(t)
			runSeeds(t, finished, engine, 1) // what a library starts once is no leak
			baseline := goroutinesWhenIdle()
			runSeeds(t, finished, engine, 3)
			runSeeds(t, cutShort, engine, 3)
			// The bound only ends a failure; a pass does not depend on the machine's speed.
			for tries := 0; runtime.NumGoroutine() > baseline && tries < 500; tries++ {
				collectGarbage()
			}
			assert.LessOrEqual(t, runtime.NumGoroutine(), baseline)
		})
	}
}

func runSeeds(t testing.TB, scenario *scenarios.Scenario, engine string, seeds int64) {
	t.Helper()
	for seed := range seeds {
		_, err := sim.Run(t.Context(), scenario, sim.Options{Engine: engine, Seed: &seed})
		require.NoError(t, err)
	}
}

// goroutinesWhenIdle counts those that remain when collecting garbage ends no more of them.
func goroutinesWhenIdle() (count int) {
	for unchanged := 0; unchanged < 5; unchanged++ {
		collectGarbage()
		if now := runtime.NumGoroutine(); now != count {
			count, unchanged = now, 0
		}
	}
	return count
}

// collectGarbage also lets finalizers run: they alone stop the goroutines of Karpenter's caches.
func collectGarbage() {
	runtime.GC()
	time.Sleep(10 * time.Millisecond)
}
