//go:build unix

package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

// inRunsOf benchmarks some work, and gives its CPU time in plain runs of a scenario.
func inRunsOf(b *testing.B, scenario *scenarios.Scenario, work func()) {
	const runs = 20
	before := cpuSeconds(b)
	_, err := sim.Repeat(b.Context(), scenario, sim.SweepOptions{Seeds: runs, NoFixes: true})
	require.NoError(b, err)
	each := (cpuSeconds(b) - before) / runs
	b.ReportMetric(benchmarkCPU(b, work)/each, "runs/op")
}

func BenchmarkTuneFleet(b *testing.B) {
	for _, nodes := range []int{45, 200} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			scenario, err := scenarios.Load(fleetFile(b, nodes))
			require.NoError(b, err)
			inRunsOf(b, scenario, func() {
				tuned, err := sim.Tune(b.Context(), scenario, sim.TuneOptions{SweepOptions: sim.SweepOptions{Verify: new(false)}})
				require.NoError(b, err)
				require.NotNil(b, tuned.Recommendation)
				b.ReportMetric(float64(tuned.Tuning.Runs), "simulations")
			})
		})
	}
}

// BenchmarkCompareFleet100 has edits that change every run a little, and so take the most seeds.
func BenchmarkCompareFleet100(b *testing.B) {
	base, err := scenarios.Load(fleetFile(b, 100))
	require.NoError(b, err)
	next, err := base.With("nodepool/general:spec.template.metadata.labels={team: shop}",
		"nodepool/spot:spec.disruption.budgets=[{nodes: 20%}]")
	require.NoError(b, err)
	inRunsOf(b, base, func() {
		c, err := sim.CompareSides(b.Context(), sim.Side{Scenario: base}, sim.Side{Scenario: next}, sim.CompareOptions{Tolerance: 0.05})
		require.NoError(b, err)
		b.ReportMetric(float64(c.Runs), "simulations")
	})
}
