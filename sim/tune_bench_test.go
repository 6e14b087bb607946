//go:build unix

package sim_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

// BenchmarkTune100Nodes has a goal that many settings meet, and one that none does.
func BenchmarkTune100Nodes(b *testing.B) {
	scenario, err := scenarios.Load("testdata/bench/mixed-100.yaml")
	require.NoError(b, err)
	for name, share := range map[string]float64{"met": 0.7, "missed": 0.9} {
		b.Run(name, func(b *testing.B) {
			benchmarkCPU(b, func() {
				tuned, err := sim.Tune(b.Context(), scenario, sim.TuneOptions{MinAvailable: share})
				require.NoError(b, err)
				require.Equal(b, name == "met", tuned.Recommendation != nil)
				runs := 0
				for _, cell := range tuned.Cells {
					runs += len(cell.Runs)
				}
				b.ReportMetric(float64(len(tuned.Cells)), "settings")
				b.ReportMetric(float64(runs), "search-runs")
			})
		})
	}
}
