package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

// planSweep has no rollout. Its nth cell costs $100 less than the one before, give or take $1.
func planSweep(axes ...result.Axis) *result.Sweep {
	sweep := sweepOf(func(n int) (runs []result.Run) {
		for _, off := range []float64{1, 0, -1} {
			run := untriggeredRun()
			run.Summary.CostUSD, run.Summary.SimulatedSeconds = 1000-100*float64(n)+off, day
			runs = append(runs, run)
		}
		return runs
	}, axes...)
	for _, c := range sweep.Cells {
		c.Stats[totalCost] = statsOf(c.Runs, func(s result.Summary) *float64 { return &s.CostUSD })
	}
	return sweep
}

func TestASweepWithNoRolloutLeadsWithCost(t *testing.T) {
	sweep := planSweep(axis("family", "m", "c"))
	var text strings.Builder
	require.NoError(t, SweepText(&text, sweep))
	assert.Regexp(t, `^Cheapest: \$900.00 with family c: peak nodes 14.*\nDearest: \$1000.00 with family m.*\nEach run covers 1d`, text.String())
	page := sweepPage(t, sweep, nil, Origin{})
	assert.Contains(t, page, "family c: $900.00 ($899.00 to $901.00)")
	for _, output := range []string{text.String(), page} {
		assert.NotRegexp(t, `(?i)triggered|rollout time|node rollout`, output)
	}
	of, seed, _ := ChosenRun(sweep)
	assert.Equal(t, "c", of.Settings["family"])
	assert.Equal(t, int64(2), seed, "the median by cost")

	sweep.Cells[1].Runs[0].Summary.SimulatedSeconds = hour
	assert.Contains(t, sweepPage(t, sweep, nil, Origin{}), "The runs last from 1h to 1d")
}

func TestWhichChartsAreDrawnAndTheirNames(t *testing.T) {
	names := func(sweep *result.Sweep, asked ...result.Chart) (names []string) {
		sweep.Charts = asked
		var charts []Chart
		for _, of := range chartsOf(sweep) {
			charts = append(charts, Chart{Name: fileName(of, charts)})
			names = append(names, charts[len(charts)-1].Name)
		}
		return names
	}
	assert.Equal(t, []string{"costUSD-vs-x", "peakNodes-vs-x", "cpuUtilization-vs-x", "pendingP95Seconds-vs-x"},
		names(planSweep(axis("x", "1", "2"), axis("fixed", "1"))))
	assert.Equal(t, []string{"rollout-vs-budget", "rollout-vs-interval", "rollout-vs-workloads-0-startup"},
		names(sweepOf(alwaysFinishes, axis(budgetAxis, "1", "2"), axis("workloads[0].startup", "1s", "2s"))))
	assert.Equal(t, []string{"minReady-default-web-vs-a-b", "minReady-default-web-vs-A-b-2"},
		names(planSweep(), result.Chart{Measure: "minReady:default/web", Axis: "../a/b"}, result.Chart{Measure: "minReady:default/web", Axis: "A.b"}))
}

func TestCrowdedCategoriesFitAPhone(t *testing.T) {
	for written, want := range map[string]string{
		"karpenter cluster-autoscaler":                       "karpenter cluster-autoscaler",
		"general-purpose-on-demand-only compute-optimised x": "#1 #2 #3",
		"0s 30s 1m 2m 5m 10m 15m 20m 30m 45m 1h 2h 4h Never": "0s 30s 1m 2m 5m 10m 15m 20m 30m 45m 1h 2h 4h Never",
	} {
		ticks, key := categoryAxis(newPlot(planSweep(axis("x", strings.Fields(written)...)), result.Chart{Measure: totalCost, Axis: "x"}))
		var labels []string
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		assert.Equal(t, want, strings.Join(labels, " "))
		assert.Equal(t, want != written, len(key) == len(ticks))
	}
}

func TestAxesAreOrderedBySize(t *testing.T) {
	for written, want := range map[string]string{
		"100 9 20":           "9 20 100",
		`"50%" 5% 100%`:      `5% "50%" 100%`,
		"Never 1d 500m 0 2h": "0 2h 500m 1d Never",
		"2 500m 1500m":       "500m 1500m 2",
		"1Gi 512Mi":          "512Mi 1Gi",
		"m5d c6i spot":       "m5d c6i spot",
	} {
		p := newPlot(planSweep(axis("x", strings.Fields(written)...)), result.Chart{Measure: totalCost, Axis: "x"})
		var got []string
		for _, v := range p.categories {
			got = append(got, v.value)
		}
		assert.Equal(t, want, strings.Join(got, " "))
		assert.Equal(t, written != want, p.joins(p.series[0], 1), "no line joins names: %s", written)
	}
}

func TestScalesAreInTheMeasuresUnit(t *testing.T) {
	for want, c := range map[string]struct {
		unit   result.Unit
		values []float64
	}{
		"0 1 2 3":                      {result.Count, []float64{3}},
		"0 1":                          {result.Count, []float64{0}},
		"0 0.5 1 1.5 2":                {result.Count, []float64{1.7}},
		"0% 20% 40% 60% 80% 100%":      {result.Share, []float64{0.93}},
		"$0 $200 $400 $600 $800 $1000": {result.USD, []float64{850}},
		"-$0.01 $0.00 $0.01 $0.02":     {result.USD, []float64{-0.004, 0.02}},
	} {
		scale := newScale(c.unit, c.values)
		var labels []string
		for _, tick := range scale.ticks {
			labels = append(labels, scale.label(c.unit, tick))
		}
		assert.Equal(t, want, strings.Join(labels, " "))
	}
}

func TestAMarkerStandsAtItsCost(t *testing.T) {
	c, err := newCanvas()
	require.NoError(t, err)
	draw(c, newPlot(planSweep(axis("x", "a", "b", "c")), result.Chart{Measure: totalCost, Axis: "x"}))
	require.Len(t, c.markers(0), 3)
	assert.InDelta(t, c.find(t, "$1000").y, c.markers(0)[0].y, 0.01)
	assert.InDelta(t, c.find(t, "$800").y, c.markers(0)[2].y, 0.01)
}

func TestAnUnfinishedRolloutStaysMarkedUnderAnotherMeasure(t *testing.T) {
	p := newPlot(troubledSweep(), result.Chart{Measure: "peakNodes", Axis: budgetAxis})
	assert.Equal(t, 3, p.series[0].cells[0].seeds[neverFinishes])
	assert.Contains(t, p.cautions, "With 3 of 8 settings a rollout was left unfinished, so the value is that of a part of one.")
}
