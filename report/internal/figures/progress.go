package figures

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Progress draws the nodes that a real rollout replaced, over the band from its slowest simulation to its fastest.
func Progress(e *result.Explanation) chart.Figure {
	f := progress(e, time.Time{})
	f.X.Title = "Time since the rollout began"
	return f
}

// ProgressOnCalendar is Progress against the time of day.
func ProgressOnCalendar(e *result.Explanation) chart.Figure { return progress(e, e.Start) }

func progress(e *result.Explanation, origin time.Time) chart.Figure {
	forecast := lo.FromPtr(e.Forecast)
	end, top := max(e.ObservedSeconds, 1), float64(len(e.Timeline))
	for _, steps := range forecast.Replaced {
		last := steps[len(steps)-1]
		end, top = max(end, last.Seconds), max(top, last.Value)
	}
	end *= lo.Ternary(forecast.Unfinished > 0, 1.25, 1.02) // room to show that a band stays flat
	clock := chart.Clock{End: end, Origin: origin}
	f := clock.Figure("Outdated nodes replaced", "The real rollout began at "+e.Start.Format(time.RFC3339)+".")
	f.Height, f.Y = 300, chart.RangeAxis(result.Count, 0, top, 6, true)
	f.Y.Title = "Nodes replaced"
	if e.Forecast != nil {
		f.Notes = append(f.Notes, forecast.Basis)
		f.Series = append(f.Series, band(forecast, end, top))
	}
	for _, stall := range e.Stalls {
		f.Events = append(f.Events, chart.Event{X: stall.StartSeconds, Label: "stall: " + stall.Cause})
	}
	f.Series = append(f.Series, chart.Series{Label: "real", Lines: [][]chart.Point{realProgress(e)}})
	return f
}

func realProgress(e *result.Explanation) []chart.Point {
	gone := lo.FilterMap(e.Timeline, func(n result.RealNode, _ int) (float64, bool) {
		return lo.FromPtr(n.GoneSeconds), n.GoneSeconds != nil
	})
	slices.Sort(gone)
	line := []chart.Point{{}}
	for i, at := range gone {
		line = append(line, chart.Point{X: at, Y: float64(i)}, chart.Point{X: at, Y: float64(i + 1)})
	}
	return append(line, chart.Point{X: e.ObservedSeconds, Y: float64(len(gone))})
}

// band lies between the fewest and the most nodes that any seed had replaced. Where all seeds agree, it stays
// thick enough to be seen.
func band(forecast result.Forecast, end, top float64) chart.Series {
	times := []float64{end}
	for _, steps := range forecast.Replaced {
		times = append(times, lo.Map(steps, func(s result.Step, _ int) float64 { return s.Seconds })...)
	}
	slices.Sort(times)
	times = slices.Compact(times)
	var upper, lower []chart.Point
	for i, to := range times[1:] {
		from := times[i]
		values := lo.Map(forecast.Replaced, func(steps result.Steps, _ int) float64 {
			step, _, _ := lo.FindLastIndexOf(steps, func(s result.Step) bool { return s.Seconds <= from })
			return step.Value
		})
		low, high := max(0, slices.Min(values)-top/100), slices.Max(values)+top/100
		upper = append(upper, chart.Point{X: from, Y: high}, chart.Point{X: to, Y: high})
		lower = append(lower, chart.Point{X: from, Y: low}, chart.Point{X: to, Y: low})
	}
	slices.Reverse(lower)
	return chart.Series{
		Label: "simulated, range of " + words.Count(forecast.Seeds, "seed"), Look: chart.Look{Fill: "#f3c98b", Thickness: 0.8},
		Areas: [][]chart.Point{append(upper, lower...)},
	}
}
