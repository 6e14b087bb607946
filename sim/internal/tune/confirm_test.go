package tune

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// The engines agree too well to show this, so one that stalls on short intervals stands in for the real one.
func TestAWinnerThatMissesOnTheRealControllersGivesWay(t *testing.T) {
	t.Parallel()
	stalling := world.Real
	stalling.Start = func(ctx context.Context, f *karpenter.Fleet, opts karpenter.Options) world.Controllers {
		_, interval := karpenter.WithoutOpenings(f.Pools[0].Object.Spec.Disruption.Budgets)
		opts.Observer, opts.ProvisionOnly = nil, opts.ProvisionOnly || interval.Minutes() < 15
		return world.Fast.Start(ctx, f, opts)
	}
	scenario, err := scenarios.Load("java-slow-start")
	require.NoError(t, err)
	scenario, err = scenario.With("timeout=4h")
	require.NoError(t, err)
	opts := Options{MinAvailable: 0.9, Values: map[string][]string{"budget": {"1"}, "interval": {"10m", "15m"}}}
	opts.Real = &stalling

	tuned, err := Run(t.Context(), scenario, opts)
	require.NoError(t, err)
	assert.Equal(t, result.MissesOnKarpenter, tuned.Cells[0].Standing.Verdict)
	assert.Equal(t, "15m", tuned.Recommendation.Settings["interval"])

	opts.Values["interval"] = []string{"10m"}
	tuned, err = Run(t.Context(), scenario, opts)
	require.NoError(t, err)
	assert.Nil(t, tuned.Recommendation)
	assert.Equal(t, result.MissesOnKarpenter, tuned.Tuning.ClosestMiss.Verdict)
}
