//go:build unix

package sim_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/fleet"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func fleetFile(t testing.TB, nodes int) string {
	path := filepath.Join(t.TempDir(), "fleet.yaml")
	require.NoError(t, fleet.Write(path, nodes))
	return path
}

// runFleet loads and runs a fleet, as the command does.
func runFleet(t testing.TB, path string) *result.Run {
	scenario, err := scenarios.Load(path)
	require.NoError(t, err)
	run, err := sim.Run(t.Context(), scenario, sim.Options{})
	require.NoError(t, err)
	require.NotNil(t, run.Summary.RolloutSeconds)
	return run
}

func TestAFleetHasAboutItsNodesAndRollsOut(t *testing.T) {
	t.Parallel()
	assert.InEpsilon(t, 60, runFleet(t, fleetFile(t, 60)).Summary.StartingNodes, 0.4)
}

func BenchmarkFleet(b *testing.B) {
	for _, nodes := range []int{200, 1000, 2000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			path := fleetFile(b, nodes)
			benchmarkCPU(b, func() { runFleet(b, path) })
		})
	}
}

func BenchmarkFleet120Sweep(b *testing.B) {
	scenario, err := scenarios.Load(fleetFile(b, 120))
	require.NoError(b, err)
	benchmarkCPU(b, func() {
		sweep, err := sim.Sweep(b.Context(), scenario, sim.SweepOptions{Verify: new(false)})
		require.NoError(b, err)
		require.Equal(b, 45, len(sweep.Cells)*sweep.Seeds)
	})
}

func BenchmarkBacklog(b *testing.B) {
	for _, duration := range []string{"12h", "48h"} {
		b.Run(duration, func(b *testing.B) { benchmarkRun(b, "fast", "backlog", result.Duration, "duration="+duration) })
	}
}
