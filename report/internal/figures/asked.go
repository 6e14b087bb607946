// Package figures turns results into figures: what each chart shows, in the units of its axes.
// Package chart draws them.
package figures

import (
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/sim/result"
)

// planningMeasures are charted, unless others are asked for, when there is no rollout.
var planningMeasures = []string{digest.TotalCost, "peakNodes", "cpuUtilization", "pendingP95Seconds"}

// Asked lists the charts that a sweep asks for or else its defaults, after the two that every rollout has.
func Asked(sweep *result.Sweep) (charts []result.Chart) {
	measures, asked := planningMeasures, sweep.Charts
	if !digest.Planning(sweep) && sweep.Sizing == nil {
		measures = []string{digest.RolloutTime}
		charts = []result.Chart{{Measure: digest.RolloutTime, Axis: digest.BudgetAxis},
			{Measure: digest.RolloutTime, Axis: digest.IntervalAxis}}
	}
	if len(searchesOf(sweep)) > 0 { // its cells make no grid
		return charts
	}
	if len(asked) == 0 && sweep.Tuning == nil {
		for _, axis := range sweep.Axes {
			for _, m := range measures {
				if len(axis.Values) > 1 || len(sweep.Cells) == 1 {
					asked = append(asked, result.Chart{Measure: m, Axis: axis.Name})
				}
			}
		}
	}
	return lo.Union(charts, lo.Filter(asked, func(of result.Chart, _ int) bool { return digest.Plottable(sweep, of.Axis) }))
}

func sweeps(sweep *result.Sweep, axis string) bool {
	return slices.ContainsFunc(sweep.Axes, func(a result.Axis) bool { return a.Name == axis })
}

// Settings compares the cells of a sweep: each measure against each axis, the grid, and speed against safety.
func Settings(sweep *result.Sweep) []html.Part {
	if len(sweep.Axes) == 0 {
		return nil
	}
	if len(searchesOf(sweep)) > 0 {
		return searchParts(sweep)
	}
	var lines html.Figures
	for _, of := range Asked(sweep) {
		if sweeps(sweep, of.Axis) {
			lines = append(lines, newGrid(sweep, of.Axis).lines(digest.MeasureOf(of.Measure)))
		}
	}
	parts := []html.Part{lines}
	if !digest.Planning(sweep) && (sweeps(sweep, digest.BudgetAxis) || sweeps(sweep, digest.IntervalAxis)) {
		parts = append(parts, heatMap(sweep))
	}
	if trades, left := tradesOf(sweep); len(trades) > 0 {
		parts = append(parts, html.Figure{Figure: tradeFigure(sweep, trades, left), Listed: true})
	}
	return parts
}
