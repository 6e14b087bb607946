package upstream_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
)

// The test is not parallel, because it counts the goroutines of the whole process.
func TestRunsLeaveNoGoroutines(t *testing.T) {
	for _, engine := range sim.Engines() {
		t.Run(engine, func(t *testing.T) {
			// Cut short in a launch, the second story leaves a controller asleep on its coroutine.
			finished, cutShort := ThreeNodes().Scenario(t), ThreeNodes().Set("cloud.latency.launch=1m", "timeout=30s").Scenario(t)
			RunSeeds(t, finished, engine, 1) // what a library starts once is no leak
			baseline := GoroutinesWhenIdle()
			RunSeeds(t, finished, engine, 3)
			RunSeeds(t, cutShort, engine, 3)
			// The bound only ends a failure; a pass does not depend on the machine's speed.
			for tries := 0; runtime.NumGoroutine() > baseline && tries < 500; tries++ {
				CollectGarbage()
			}
			assert.LessOrEqual(t, runtime.NumGoroutine(), baseline)
		})
	}
}
