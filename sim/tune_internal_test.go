package sim

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// The engines agree too well to show this, so the real one is swapped for one that
// stalls on short intervals. That is why this test must not be parallel.
func TestAWinnerThatMissesOnTheRealControllersGivesWay(t *testing.T) {
	defer func(was engineKind) { realKarpenter = was }(realKarpenter)
	realKarpenter.start = func(ctx context.Context, f *karpenter.Fleet, opts karpenter.Options) autoscaler {
		opts.Observer, opts.ProvisionOnly = nil, opts.ProvisionOnly || f.DriftInterval.Minutes() < 15
		return fastKarpenter.start(ctx, f, opts)
	}
	scenario, err := scenarios.Load("java-slow-start")
	require.NoError(t, err)
	scenario, err = scenario.With("timeout=4h")
	require.NoError(t, err)
	opts := TuneOptions{MinAvailable: 0.9, SweepOptions: SweepOptions{Budgets: []string{"1"}, Intervals: []string{"10m", "15m"}}}

	tuned, err := Tune(t.Context(), scenario, opts)
	require.NoError(t, err)
	assert.Equal(t, result.MissesOnKarpenter, tuned.Cells[0].Standing.Verdict)
	assert.Equal(t, "15m", tuned.Recommendation.Settings["interval"])

	opts.Intervals = opts.Intervals[:1]
	tuned, err = Tune(t.Context(), scenario, opts)
	require.NoError(t, err)
	assert.Nil(t, tuned.Recommendation)
	assert.Equal(t, result.MissesOnKarpenter, tuned.Tuning.ClosestMiss.Verdict)
}
