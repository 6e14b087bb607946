package report

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func alwaysFinishes(int) []result.Run { return runsAround(600) }

func drawn(t *testing.T, sweep *result.Sweep, xAxis string) *canvas {
	t.Helper()
	c, err := newCanvas()
	require.NoError(t, err)
	draw(c, newPlot(sweep, result.Chart{Measure: rolloutTime, Axis: xAxis}))
	return c
}

func (c *canvas) find(t *testing.T, text string) point {
	t.Helper()
	i := slices.IndexFunc(c.labels, func(l label) bool { return l.text == text })
	require.GreaterOrEqual(t, i, 0, "no label %q", text)
	return c.labels[i].at
}

// markers gives the centres of a series' markers, without the legend's.
func (c *canvas) markers(p pen) (centres []point) {
	for _, s := range c.shapes {
		if s.fill == p.colour() {
			corner := penMarkers[p][0]
			centres = append(centres, point{s.points[0].x - corner.x, s.points[0].y - corner.y})
		}
	}
	return centres[1:]
}

func TestChartsAreWellFormedWithHostileNames(t *testing.T) {
	const hostile = `</text><script>&"]]>`
	sweep := sweepOf(alwaysFinishes, axis(budgetAxis, "1", "2"), axis(hostile, hostile+"\x00"))
	sweep.Scenario = hostile + "\x1b\xff\uffff"
	charts, err := Charts(sweep)
	require.NoError(t, err)
	assert.Equal(t, []string{"rollout-vs-budget", "rollout-vs-interval"}, []string{charts[0].Name, charts[1].Name})
	for _, chart := range charts {
		var svg struct {
			Text   []string `xml:"text"`
			Script []string `xml:"script"`
		}
		require.NoError(t, xml.Unmarshal(chart.SVG, &svg))
		assert.Empty(t, svg.Script)
		assert.Contains(t, svg.Text[1], "Scenario "+hostile)
		_, err := png.Decode(bytes.NewReader(chart.PNG))
		require.NoError(t, err)
	}
}

func TestMediansLieAtTheirTicks(t *testing.T) {
	for tick, seconds := range map[string]float64{"30m": 30 * minute, "12h": 12 * hour} { // linear, then logarithmic
		c := drawn(t, sweepOf(func(n int) []result.Run { return runsAround([]float64{seconds, 600}[n]) }, axis(budgetAxis, "8", "4")), budgetAxis)
		markers := c.markers(0)
		require.Len(t, markers, 2)
		assert.InDelta(t, c.find(t, "4").x, markers[0].x, 0.01)
		assert.InDelta(t, c.find(t, "10m").y, markers[0].y, 0.01)
		assert.InDelta(t, c.find(t, "8").x, markers[1].x, 0.01)
		assert.InDelta(t, c.find(t, tick).y, markers[1].y, 0.01)
	}
}

func TestCellsWithoutATimeAreMarkedInTheirBands(t *testing.T) {
	c := drawn(t, troubledSweep(), budgetAxis)
	var heights []float64
	for _, m := range c.markers(0) {
		heights = append(heights, m.y)
	}
	assert.InDeltaSlice(t, []float64{
		c.find(t, "never finishes").y, c.find(t, "no rollout").y, c.find(t, "not run").y, c.find(t, "20m").y, c.find(t, "10m").y,
	}, heights, 1)
	assert.Len(t, heights, 5)
	assert.InDelta(t, c.find(t, "never finishes").y, c.find(t, "1/3").y, 1)
	assert.InDelta(t, c.find(t, "out of time").y, c.find(t, "2/3").y, 1)
}

func TestAChartWithNoTimesSaysSo(t *testing.T) {
	c := drawn(t, sweepOf(func(int) []result.Run { return nil }, axis(budgetAxis, "10%")), intervalAxis)
	assert.Less(t, c.markers(0)[0].y, c.find(t, "No run has a rollout time to plot.").y)
	assert.InDelta(t, c.find(t, "as configured").x, c.markers(0)[0].x, 0.01)
}

func TestSettingsAreOrderedByEffect(t *testing.T) {
	sweep := sweepOf(alwaysFinishes, axis(budgetAxis, "50%", "10", "10%", "3"), axis(intervalAxis, "1h", "15m", "0s", "5m"))
	labels := func(xAxis string) (labels []string) {
		for _, s := range newPlot(sweep, result.Chart{Measure: rolloutTime, Axis: xAxis}).series {
			labels = append(labels, s.label)
		}
		return labels
	}
	assert.Equal(t, []string{"10% (2 of 12)", "3", "50% (6 of 12)", "10"}, labels(intervalAxis))
	assert.Equal(t, []string{"0s (none)", "5m", "15m", "1h"}, labels(budgetAxis))

	sweep.Cells[0].Budgets["second"] = nil
	assert.Equal(t, []string{"10%", "3", "50%", "10"}, labels(intervalAxis), "a percentage applies to each pool, not to their sum")
}

func TestEqualSeriesDoNotHideEachOther(t *testing.T) {
	c := drawn(t, sweepOf(alwaysFinishes, axis(budgetAxis, "1"), axis(intervalAxis, "0s", "5m")), budgetAxis)
	assert.InDelta(t, markerWidth, c.markers(1)[0].x-c.markers(0)[0].x, 0.01)
}

func TestLongLegendsStayOnTheCanvas(t *testing.T) {
	long := strings.Repeat("long", 40)
	c := drawn(t, sweepOf(alwaysFinishes, axis(intervalAxis, "0s", "5m", "15m", "1h"), axis(long, "a", "b", "c", long)), budgetAxis)
	for _, l := range c.labels {
		assert.Less(t, l.at.y, c.size.y, l.text)
		if l.anchor == atStart {
			assert.Less(t, l.at.x+c.room(l.text, l.style), c.size.x, l.text)
		}
	}
}

func TestTimeScale(t *testing.T) {
	for want, seconds := range map[string][]float64{
		"0s 1s":                        {0},
		"0s 10m 20m 30m 40m 50m 1h":    {900, 3250},
		"0s 5d 10d 15d 20d 25d 30d":    {29 * day},
		"1m 2m 5m 10m 30m 1h 2h (log)": {100, 2 * hour},
	} {
		scale := newTimeScale(seconds)
		var ticks []string
		for _, tick := range scale.ticks {
			ticks = append(ticks, span(tick))
		}
		if scale.logarithmic {
			ticks = append(ticks, "(log)")
		}
		assert.Equal(t, want, strings.Join(ticks, " "))
	}
}
