package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

// kubernetes-sigs/karpenter#3197
func TestKarpentersOwnTimeFlattensTheBudgetCurveAtScale(t *testing.T) {
	t.Parallel()
	scenario, err := scenarios.Load("testdata/bench/tight-1000.yaml")
	require.NoError(t, err)
	gainFromTriplingTheBudget := func(thinkTime string) float64 {
		scenario, err := scenario.With("podAges=byNode", "karpenter.thinkTime="+thinkTime)
		require.NoError(t, err)
		sweep, err := sim.Sweep(t.Context(), scenario, sim.SweepOptions{Budgets: []string{"10", "30"}, Seeds: 1})
		require.NoError(t, err)
		return *sweep.Cells[0].Stats["rolloutSeconds"].P50 / *sweep.Cells[1].Stats["rolloutSeconds"].P50
	}
	assert.InDelta(t, 1, gainFromTriplingTheBudget("null"), 0.02)
	assert.Greater(t, gainFromTriplingTheBudget("0s"), 1.1)
}
