package figures

import (
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

func rolloutAgainst(sweep *result.Sweep, name string) chart.Figure {
	return Lines(sweep, result.Chart{Measure: digest.RolloutTime, Axis: name})
}

func labels(f chart.Figure) []string {
	return lo.Compact(lo.Map(f.Series, func(s chart.Series, _ int) string { return s.Label }))
}

// banded lists the marks in the bands as "band: category tally".
func banded(f chart.Figure, symbol chart.Symbol) (marks []string) {
	for _, band := range f.Bands {
		for _, m := range band.Marks {
			if m.Symbol == symbol {
				marks = append(marks, words.Joined(" ", band.Label+":", f.X.Ticks[m.Category].Label, m.Tally))
			}
		}
	}
	return marks
}

func TestMediansStandAtTheirSettings(t *testing.T) {
	f := rolloutAgainst(resulttest.SweepOf(func(n int) []result.Run {
		return resulttest.RunsAround([]float64{1800,
			600}[n])
	}, resulttest.Axis(digest.BudgetAxis, "8", "4")), digest.BudgetAxis)
	assert.Equal(t, []chart.Tick{{At: 0, Label: "4"}, {At: 1, Label: "8"}}, f.X.Ticks)
	assert.Equal(t, [][]chart.Point{{{X: 0, Y: 600}, {X: 1, Y: 1800}}}, f.Series[0].Lines)
	assert.Equal(t, chart.Point{X: 1, Y: 1800}, f.Series[0].Marks[1].Point)
	assert.Equal(t, chart.Bar{X: 0, Low: 540, High: 720}, f.Series[0].Bars[0])

	f = Lines(resulttest.PlanSweep(resulttest.Axis("x", "a", "b", "c")), result.Chart{Measure: digest.TotalCost, Axis: "x"})
	assert.Equal(t, chart.Point{X: 2, Y: 800}, f.Series[0].Marks[2].Point)
}

func TestCellsWithoutATimeAreMarkedInTheirBands(t *testing.T) {
	f := rolloutAgainst(resulttest.TroubledSweep(), digest.BudgetAxis)
	assert.Equal(t, []string{
		"never finishes: 0", "never finishes: 1 1/3", "out of time: 0 2/3", "no rollout triggered: 25%",
		"not run: 6 2/3", "not run: 6",
	}, banded(f, chart.Marker))
	for _, line := range f.Series[0].Lines {
		assert.Less(t, len(line), 2, "no line bridges a cell that has no median")
	}
}

func TestSeedsNotRunDoNotDiluteAFate(t *testing.T) {
	sweep := resulttest.SweepOf(func(int) []result.Run { return []result.Run{resulttest.UnfinishedRun(result.Stuck)} },
		resulttest.Axis(digest.BudgetAxis, "0"))
	assert.Contains(t, banded(rolloutAgainst(sweep, digest.BudgetAxis), chart.Marker), "never finishes: 0 1/1")
}

func TestAChartWithNoTimesSaysSo(t *testing.T) {
	f := rolloutAgainst(resulttest.SweepOf(func(int) []result.Run { return nil },
		resulttest.Axis(digest.BudgetAxis, "10%")), digest.IntervalAxis)
	assert.Contains(t, f.Cautions, "No run has a rollout time to plot.")
	assert.Equal(t, []string{"not run: as configured"}, banded(f, chart.Marker))
}

func TestSettingsAreOrderedByEffect(t *testing.T) {
	sweep := resulttest.SweepOf(resulttest.AlwaysFinishes, resulttest.Axis(digest.BudgetAxis, "50%", "10", "10%", "3"),
		resulttest.Axis(digest.IntervalAxis, "1h", "15m", "0s", "5m"))
	assert.Equal(t, []string{"10% (2 of 12)", "3", "50% (6 of 12)", "10"},
		labels(rolloutAgainst(sweep, digest.IntervalAxis)))
	assert.Equal(t, []string{"0s (none)", "5m", "15m", "1h"}, labels(rolloutAgainst(sweep, digest.BudgetAxis)))

	sweep.Cells[0].Budgets["second"] = nil
	assert.Equal(t, []string{"10%", "3", "50%", "10"}, labels(rolloutAgainst(sweep, digest.IntervalAxis)),
		"a percentage applies to each pool")
}

func TestEqualSeriesDoNotHideEachOther(t *testing.T) {
	f := rolloutAgainst(resulttest.SweepOf(resulttest.AlwaysFinishes, resulttest.Axis(digest.BudgetAxis, "1"),
		resulttest.Axis(digest.IntervalAxis, "0s", "5m")), digest.BudgetAxis)
	assert.InDelta(t, 0.027, f.Series[1].Marks[0].X-f.Series[0].Marks[0].X, 1e-9)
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
		f := Lines(resulttest.PlanSweep(resulttest.Axis("x", strings.Fields(written)...)),
			result.Chart{Measure: digest.TotalCost, Axis: "x"})
		var got []string
		for _, v := range f.X.Ticks {
			got = append(got, v.Label)
		}
		assert.Equal(t, want, strings.Join(got, " "))
		assert.Equal(t, written != want, f.Series[0].Lines != nil, "no line joins names: %s", written)
	}
}

func TestAnUnfinishedRolloutStaysMarkedUnderAnotherMeasure(t *testing.T) {
	f := Lines(resulttest.TroubledSweep(), result.Chart{Measure: "peakNodes", Axis: digest.BudgetAxis})
	assert.Contains(t, banded(f, chart.Marker), "never finishes: 0")
	assert.Contains(t, f.Cautions,
		"With 3 of 8 settings a rollout was left unfinished, so the value is that of a part of one.")
}

func TestTheRealMedianIsRinged(t *testing.T) {
	sweep := resulttest.ConfirmedSweep(resulttest.VerificationOf(resulttest.RunsAround(1800), resulttest.RunsAround(600)))
	for name, place := range map[string]struct{ row, column int }{digest.BudgetAxis: {1, 0}, digest.IntervalAxis: {0, 1}} {
		f := rolloutAgainst(sweep, name)
		ring := f.Series[len(f.Series)-1]
		assert.Equal(t, "real Karpenter, 3 seeds", ring.Label)
		assert.Equal(t, chart.Point{X: f.Series[place.row].Marks[place.column].X, Y: 1800}, ring.Marks[0].Point)
		assert.GreaterOrEqual(t, f.Y.High, 1800.0)
	}
	sweep = resulttest.ConfirmedSweep(resulttest.VerificationOf(resulttest.Thrice(resulttest.UnfinishedRun(result.Stuck)),
		resulttest.RunsAround(600)))
	assert.Equal(t, []string{"never finishes: 1"}, banded(rolloutAgainst(sweep, digest.BudgetAxis), chart.Ring))
}

func TestTheGridGivesNoTimeToARolloutThatHasNone(t *testing.T) {
	var shown []string
	for _, row := range heatMap(resulttest.TroubledSweep()).Rows {
		for _, c := range row.Cells {
			shown = append(shown, words.Joined("; ", c.Value, c.Note))
		}
	}
	assert.Equal(t, []string{
		"never finishes", "out of time", "20m", "1h2m; 2/3 finished", "no rollout triggered", "25m", "10m; 1 seed",
		"not run",
	}, shown)
}

func TestTradesNameTheRecommendationFirst(t *testing.T) {
	sweep := resulttest.TradingSweep()
	sweep.Recommendation = &result.Recommendation{Settings: sweep.Cells[1].Settings}
	trades, left := tradesOf(sweep)
	f := tradeFigure(sweep, trades, left)
	assert.Equal(t, []string{
		"budget 1: p95 24m, 89.9% warm; recommended",
		"1. budget 3: p95 12m, 50% warm",
		"no faster and no safer than a setting on the dashed line",
	}, labels(f))
	assert.Equal(t, "recommended", f.Series[2].Marks[0].Flag)
	assert.Equal(t, chart.Point{X: 1440, Y: 0.8999}, f.Series[2].Marks[0].Point)
	assert.Equal(t, []float64{0.4, 1}, []float64{f.Y.Low, f.Y.High})
}
