package chart

import (
	"bytes"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func tickLabels(a Axis) string {
	return strings.Join(lo.Map(a.Ticks, func(t Tick, _ int) string { return t.Label }), " ") +
		lo.Ternary(a.Logarithmic, " (log)", "")
}

func categories(names ...string) Axis {
	return Categories("x", lo.Map(names, func(name string, _ int) Tick { return Tick{Label: name} }))
}

func (s *sheet) find(t *testing.T, text string) Point {
	t.Helper()
	l, found := lo.Find(s.labels, func(l label) bool { return l.Text == text })
	require.True(t, found, "no label %q", text)
	return l.At
}

// markers gives the centres of the first pen's markers.
func (s *sheet) markers() (centres []Point) {
	for _, shape := range s.shapes {
		if corner := penMarkers[0][0]; shape.Fill == Pen(0).colour() {
			centres = append(centres, Point{shape.Points[0].X - corner.X, shape.Points[0].Y - corner.Y})
		}
	}
	return centres
}

func TestMarksLieAtTheirTicks(t *testing.T) {
	for tick, seconds := range map[string]float64{"30m": 1800, "12h": 43200} { // linear, then logarithmic
		s := newSheet(Figure{Height: 380, X: categories("4", "8"), Y: TimeAxis(600, seconds), Series: []Series{
			{Look: Look{Symbol: Marker}, Marks: []Mark{{Point: Point{0, 600}}, {Point: Point{1, seconds}}}},
		}})
		markers := s.markers()
		require.Len(t, markers, 2)
		assert.InDelta(t, s.find(t, "4").X, markers[0].X, 0.01)
		assert.InDelta(t, s.find(t, "10m").Y, markers[0].Y, 0.01)
		assert.InDelta(t, s.find(t, "8").X, markers[1].X, 0.01)
		assert.InDelta(t, s.find(t, tick).Y, markers[1].Y, 0.01)
	}
}

func TestABandsMarksLieInItsRowAndTheirColumn(t *testing.T) {
	s := newSheet(Figure{Height: 380, X: categories("a", "b"), Y: TimeAxis(600), Bands: []Band{
		{Label: "stuck", Colour: white, Marks: []BandMark{{Look: Look{Symbol: Marker}, Category: 1, Tally: "1/3"}}},
	}})
	marker := s.markers()[0]
	assert.InDelta(t, s.find(t, "stuck").Y, marker.Y, 1)
	assert.InDelta(t, s.find(t, "1/3").Y, marker.Y, 1)
	assert.InDelta(t, s.find(t, "b").X, marker.X, 15)
	assert.Less(t, marker.Y, s.find(t, "10m").Y)
}

func TestLongLegendsStayOnTheSheet(t *testing.T) {
	long := strings.Repeat("long", 40)
	s := newSheet(Figure{Title: long, X: categories("a"), LegendTitle: long,
		Series: slices.Repeat([]Series{{Label: long}}, 16)})
	for _, l := range s.labels {
		assert.Less(t, l.At.Y, s.size.Y, l.Text)
		if l.Anchor == atStart {
			assert.Less(t, l.At.X+l.Style.room(l.Text), s.size.X, l.Text)
		}
	}
}

func TestAxesAreRoundAndInTheirUnit(t *testing.T) {
	for want, axis := range map[string]Axis{
		"0s 1s":                        TimeAxis(0),
		"0s 10m 20m 30m 40m 50m 1h":    TimeAxis(900, 3250),
		"0s 5d 10d 15d 20d 25d 30d":    TimeAxis(29 * 86400),
		"1m 2m 5m 10m 30m 1h 2h (log)": TimeAxis(100, 7200),
		"0 1 2 3":                      ValueAxis(result.Count, 3),
		"0 1":                          ValueAxis(result.Count, 0),
		"0 0.5 1 1.5 2":                ValueAxis(result.Count, 1.7),
		"0% 20% 40% 60% 80% 100%":      ValueAxis(result.Share, 0.93),
		"$0 $200 $400 $600 $800 $1000": ValueAxis(result.USD, 850),
		"-$0.01 $0.00 $0.01 $0.02":     ValueAxis(result.USD, -0.004, 0.02),
		"97 98 99 100":                 RangeAxis(result.Count, 98, 100, 5, true),
	} {
		assert.Equal(t, want, tickLabels(axis))
	}
}

func TestCrowdedCategoriesFitAPhone(t *testing.T) {
	for written, want := range map[string]string{
		"karpenter cluster-autoscaler":                       "karpenter cluster-autoscaler",
		"general-purpose-on-demand-only compute-optimised x": "#1 #2 #3",
		"0s 30s 1m 2m 5m 10m 15m 20m 30m 45m 1h 2h 4h Never": "0s 30s 1m 2m 5m 10m 15m 20m 30m 45m 1h 2h 4h Never",
	} {
		ticks, key := phoneLabels(categories(strings.Fields(written)...))
		var labels []string
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		assert.Equal(t, want, strings.Join(labels, " "))
		assert.Equal(t, want != written, len(key) == len(ticks))
	}
}

func TestATimelineKeepsADipOfOneSecond(t *testing.T) {
	steps := result.Steps{{Value: 10}, {Seconds: 43200, Value: 2}, {Seconds: 43201, Value: 10}}
	draw := func() Figure {
		return Clock{End: 86400}.Timelines("", "", Quantity{Unit: result.Count, LowIsBad: true}, Timeline{"Ready", steps})
	}
	assert.Equal(t, []Point{{0, 10}, {43200, 10}, {43200, 2}, {43200, 10}, {86400, 10}}, draw().Series[0].Lines[0])
	assert.Equal(t, "12h to 12h29m: Ready 2 to 10", draw().Hovers[hoverSlices/2].Tip)

	for i := range 100 {
		steps = append(steps, result.Step{Seconds: float64(50000 + i), Value: float64(9 + i%2)})
	}
	inline, err := draw().Inline()
	require.NoError(t, err)
	assert.Contains(t, inline, `d="M0 0H50V120H52V0H56V15H58V0H100"`)
	assert.Contains(t, inline, "the lowest value in each 28m48s")
}

func TestAnyNumberOfTimelinesIsDrawnInEveryFormat(t *testing.T) {
	timelines := lo.Times(9, func(n int) Timeline {
		return Timeline{fmt.Sprint("<run ", n, ">"), result.Steps{{Value: 1}, {Seconds: 60, Value: float64(n)}}}
	})
	f := Clock{End: 600, Events: []Event{{X: 60, Label: "1"}}}.Timelines("Nodes", "", Quantity{Unit: result.Count},
		timelines...)
	inline, err := f.Inline()
	require.NoError(t, err)
	svg, err := f.SVG()
	require.NoError(t, err)
	for _, text := range []string{string(inline), string(svg)} {
		assert.Contains(t, text, "&lt;run 8&gt;")
		assert.NotRegexp(t, `<run|NaN|ZgotmplZ`, text)
	}
	picture, err := f.PNG()
	require.NoError(t, err)
	_, err = png.Decode(bytes.NewReader(picture))
	assert.NoError(t, err)
}
