package batch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

func TestCellsShareAStartUnlessAnEditChangesIt(t *testing.T) {
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	b, err := New(scenario, []result.Axis{
		{Name: BudgetAxis, Values: []string{"1", "2"}},
		{Name: "podAges", Values: []string{"mixed", "byNode"}},
	}, Options{})
	require.NoError(t, err)
	require.Len(t, b.Cells, 4)
	assert.Equal(t, []string{"karpenter.budget=2", "podAges=mixed"}, b.Cells[2].Set)
	assert.Same(t, b.Cells[0].StartsAs, b.Cells[2].StartsAs)
	assert.Same(t, b.Cells[1].StartsAs, b.Cells[3].StartsAs)
	assert.False(t, b.Cells[2].StartsAs.PodAgesByNode)
	assert.True(t, b.Cells[3].StartsAs.PodAgesByNode)
}
