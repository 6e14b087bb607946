package digest

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestACellWithNoMedianSaysWhy(t *testing.T) {
	medians := lo.Map(CellsOf(resulttest.TroubledSweep()), func(c Cell, _ int) string { return c.Median() })
	assert.Equal(t, []string{"never finishes", "out of time", "20m", "1h2m", "no rollout triggered", "25m", "10m",
		"not run"}, medians)
}

func TestTheChosenCellIsTheFastestOrTheCheapest(t *testing.T) {
	c, why, _ := Chosen(resulttest.TradingSweep())
	assert.Equal(t, "the fastest setting is 3", why+" is "+c.Settings[BudgetAxis])
	c, why, _ = Chosen(resulttest.PlanSweep(resulttest.Axis("family", "m", "c")))
	assert.Equal(t, "the cheapest setting is c", why+" is "+c.Settings["family"])
	_, _, found := Chosen(resulttest.SweepOf(func(int) []result.Run { return nil }))
	assert.False(t, found)
}

func TestUnfinishedRunsRankLast(t *testing.T) {
	runs := []result.Run{resulttest.UnfinishedRun(result.Stuck), resulttest.FinishedRun(900), resulttest.FinishedRun(600)}
	assert.Equal(t, runs[1], MedianRun(runs))
}

func TestEachWorstFigureMayComeFromAnotherRun(t *testing.T) {
	a, b := resulttest.FinishedRun(60), resulttest.FinishedRun(60)
	b.Workloads["default/web"] = result.Workload{MinReady: 47, MinWarm: 3, OutageSeconds: 9}
	worst := WorstWorkloads(a, b)[0]
	assert.Equal(t, []float64{46, 3, 9}, []float64{float64(worst.MinReady), float64(worst.MinWarm), worst.OutageSeconds})
}
