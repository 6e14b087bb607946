package sim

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

var brokenEngine = &world.Engine{
	Name:  "karpenter",
	Start: func(context.Context, *karpenter.Fleet, karpenter.Options) world.Controllers { panic("broken") },
}

func TestASweepOutlivesItsConfirmation(t *testing.T) {
	t.Parallel()
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	sweep, err := Sweep(t.Context(), scenario, SweepOptions{Budgets: []string{"1", "2"}, Intervals: []string{"0s"}, Seeds: 1, real: brokenEngine})
	require.NoError(t, err)
	assert.Len(t, sweep.Cells[1].Runs, 1)
	assert.Nil(t, sweep.Verification)
	assert.Contains(t, sweep.Unconfirmed, "NOT CONFIRMED")
	assert.Contains(t, sweep.ConfirmationError, "broken")
	assert.Regexp(t, "failed with budget .*broken", sweep.Warnings[len(sweep.Warnings)-1])

	options := SweepOptions{Budgets: []string{"1", "2"}, Intervals: []string{"0s"}, Seeds: 1, Shard: &Shard{Count: 1}}
	shard, err := Sweep(t.Context(), scenario, options)
	require.NoError(t, err)
	merged, err := Merge(t.Context(), []*result.Saved{{Sweep: shard}}, MergeOptions{Scenario: scenario, real: brokenEngine})
	require.NoError(t, err)
	assert.Equal(t, sweep.Cells, merged.Cells)
	assert.Equal(t, sweep.ConfirmationError, merged.ConfirmationError)
}

func TestAnInterruptedConfirmationLeavesTheSweepWhole(t *testing.T) {
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := SweepOptions{Budgets: []string{"1", "2"}, Intervals: []string{"0s"}, Seeds: 1}
	options.OnProgress = func(_, total int) {
		if total > len(options.Budgets) { // the confirmation has been planned
			interrupt()
		}
	}
	sweep, err := Sweep(ctx, scenario, options)
	require.NoError(t, err)
	assert.False(t, sweep.Interrupted)
	assert.Len(t, sweep.Cells[1].Runs, 1)
	assert.Contains(t, sweep.Unconfirmed, "was interrupted")
	assert.Empty(t, sweep.ConfirmationError)
}

func TestATuningOutlivesItsConfirmation(t *testing.T) {
	t.Parallel()
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	options := TuneOptions{MinAvailable: 0.1}
	options.Budgets, options.Intervals, options.Seeds, options.Verify = []string{"1"}, []string{"0s"}, 1, new(true)
	options.real = brokenEngine
	tuned, err := Tune(t.Context(), scenario, options)
	require.NoError(t, err)
	assert.NotNil(t, tuned.Recommendation)
	assert.Contains(t, tuned.ConfirmationError, "broken")
}
