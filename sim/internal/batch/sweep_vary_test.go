package batch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
)

func TestAVariantsCellIsItsPlainRun(t *testing.T) {
	base := twoJitteredNodes().Set(`sweep={budget: [1, 2], vary: {size: {few: {}, many: {"deployment/web:spec.replicas": 12, podAges: byNode}}}}`)
	sweep, err := sim.Sweep(t.Context(), base.Scenario(t), sim.SweepOptions{Seeds: 1, Verify: new(false)})
	require.NoError(t, err)
	require.Len(t, sweep.Cells, 4)
	assert.Less(t, sweep.Cells[0].Runs[0].Summary.StartingNodes, sweep.Cells[1].Runs[0].Summary.StartingNodes)
	for _, cell := range sweep.Cells {
		alone := base.Set("size="+cell.Settings["size"], "karpenter.budget="+cell.Settings["budget"]).Run(t, "fast")
		assert.Equal(t, *alone.Run, cell.Runs[0])
	}
}

func TestAWarningNamesTheCellsThatItConcerns(t *testing.T) {
	s := ThreeNodes().Set("nodes=null", `sweep={budget: [1, 2], vary: {"deployment/web:spec.template.spec.nodeSelector": [null, {no: where}]}}`)
	sweep, err := sim.Sweep(t.Context(), s.Scenario(t), sim.SweepOptions{Seeds: 1, Verify: new(false)})
	require.NoError(t, err)
	unschedulable := sweep.Cells[1].Runs[0].Warnings
	require.NotEmpty(t, unschedulable)
	assert.NotContains(t, sweep.Cells[0].Runs[0].Warnings, unschedulable[0])
	assert.Contains(t, sweep.Warnings, "With deployment/web:spec.template.spec.nodeSelector {no: where}: "+unschedulable[0])
	assert.NotContains(t, sweep.Warnings, unschedulable[0])
}

func TestOnlyARolloutGetsTheDefaultGrid(t *testing.T) {
	for events, cells := range map[string]int{"[{at: 0s, drift: {}}]": 9, "[{at: 1m, scale: {target: deployment/web, replicas: 2}}]": 1} {
		sweep, err := sim.Sweep(t.Context(), twoJitteredNodes().Set("events="+events).Scenario(t), sim.SweepOptions{Seeds: 1, Verify: new(false)})
		require.NoError(t, err)
		assert.Len(t, sweep.Cells, cells)
	}
}

func TestALongRunIsNotConfirmedUnasked(t *testing.T) {
	for duration, confirmed := range map[string]bool{"10m": true, "7d": false} {
		s := twoJitteredNodes().Set("events=[]", "timeout=null", "duration="+duration, `sweep={vary: {"deployment/web:spec.replicas": [12, 4]}}`)
		sweep, err := sim.Sweep(t.Context(), s.Scenario(t), sim.SweepOptions{Seeds: 1})
		require.NoError(t, err)
		if require.Equal(t, confirmed, sweep.Verification != nil); confirmed {
			assert.Equal(t, sweep.Cells[1].Settings, sweep.Verification.Fast.Settings, "the cheaper")
		} else {
			assert.Contains(t, sweep.Unconfirmed, "last more than 6h")
		}
	}
}
