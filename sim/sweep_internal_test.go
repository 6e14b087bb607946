package sim

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/scenarios"
)

// The real engine is swapped for one that fails, so this test must not be parallel.
func TestASweepOutlivesItsConfirmation(t *testing.T) {
	defer func(was engineKind) { realKarpenter = was }(realKarpenter)
	realKarpenter.start = func(context.Context, *karpenter.Fleet, karpenter.Options) autoscaler { panic("broken") }
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	sweep, err := Sweep(t.Context(), scenario, SweepOptions{Budgets: []string{"1", "2"}, Intervals: []string{"0s"}, Seeds: 1})
	require.NoError(t, err)
	assert.Len(t, sweep.Cells[1].Runs, 1)
	assert.Nil(t, sweep.Verification)
	assert.Contains(t, sweep.Unconfirmed, "NOT CONFIRMED")
	assert.Regexp(t, "failed with budget .*broken", sweep.Warnings[len(sweep.Warnings)-1])
}
