package sim

import (
	"context"
	"testing"
	"time"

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
	options.OnProgress = func(p result.Progress) {
		if p.Confirming {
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

func TestTheAnswerComesBeforeTheConfirmation(t *testing.T) {
	t.Parallel()
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	options := SweepOptions{Budgets: []string{"1", "2"}, Intervals: []string{"0s"}, Seeds: 1, real: brokenEngine}
	confirming, answers := false, 0
	options.OnProgress = func(p result.Progress) { confirming = confirming || p.Confirming }
	options.OnAnswer = func(answer *result.Sweep) {
		answers++
		assert.False(t, confirming)
		assert.Len(t, answer.Cells[1].Runs, 1)
		assert.Contains(t, answer.Unconfirmed, "still to come")
	}
	sweep, err := Sweep(t.Context(), scenario, options)
	require.NoError(t, err)
	assert.Equal(t, 1, answers)
	assert.True(t, confirming)
	assert.NotContains(t, sweep.Unconfirmed, "still to come")
}

func TestAConfirmationThatWasNotAskedForStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	// Each run of this stand-in lists 10 objects a minute for 10 minutes.
	reading := &world.Engine{Name: "karpenter"}
	reading.Start = func(ctx context.Context, f *karpenter.Fleet, opts karpenter.Options) world.Controllers {
		if !opts.ProvisionOnly {
			for minute := range time.Duration(10) {
				f.Cluster.Loop.At(minute*time.Minute, func() { opts.OnRead(10) })
			}
		}
		return world.Fast.Start(ctx, f, opts)
	}
	sweep := func(engine *world.Engine, maxReads int64, verify *bool) *result.Sweep {
		sweep, err := Sweep(t.Context(), scenario, SweepOptions{
			Budgets: []string{"1"}, Intervals: []string{"15m"}, Seeds: 3, Verify: verify, real: engine, maxReads: maxReads,
		})
		require.NoError(t, err)
		return sweep
	}
	for maxReads, seeds := range map[int64]int{100: 1, 250: 2, 1000: 3} {
		assert.Len(t, sweep(reading, maxReads, nil).Verification.Karpenter.Runs, seeds)
	}
	assert.Len(t, sweep(reading, 1, new(true)).Verification.Karpenter.Runs, 3)

	stopped := sweep(nil, 3000, nil)
	assert.Nil(t, stopped.Verification)
	assert.Regexp(t, `^Confirmed in part: [1-9]\d* of \d+ decisions`, stopped.Unconfirmed)
	require.NotNil(t, stopped.PartialVerification)
	assert.Less(t, stopped.PartialVerification.Seconds, stopped.PartialVerification.OfSeconds)
	assert.Equal(t, stopped, sweep(nil, 3000, nil), "it stops at the same point each time")
}

func TestALoneRunReportsItsAdvance(t *testing.T) {
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	var shares []float64
	_, err = Run(t.Context(), scenario, Options{OnProgress: func(p result.Progress) { shares = append(shares, p.Share) }})
	require.NoError(t, err)
	require.Greater(t, len(shares), 2)
	assert.IsIncreasing(t, shares)
	assert.InDelta(t, 0.85, shares[len(shares)-1], 0.15)
}
