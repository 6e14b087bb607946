package digest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

// RunsOf is every run of a sweep.
func RunsOf(sweep *result.Sweep) []result.Run {
	return lo.FlatMap(sweep.Cells, func(c result.Cell, _ int) []result.Run { return c.Runs })
}

// WhatIfsOf is the settings among the cells that cannot be deployed.
func WhatIfsOf(cells []Cell) []string {
	return lo.Uniq(lo.FlatMap(cells, func(c Cell, _ int) []string { return c.WhatIf }))
}

// Planning reports whether a sweep is about capacity, since none of its runs had a rollout.
func Planning(sweep *result.Sweep) bool {
	ran := false
	for _, c := range sweep.Cells {
		ran = ran || len(c.Runs) > 0
		if slices.ContainsFunc(c.Runs, func(run result.Run) bool { return run.Summary.Triggered }) {
			return false
		}
	}
	return ran
}

// MostPlotted is the most values or series that a chart may have.
const MostPlotted = 200

// Plottable reports whether a chart against the axis has few enough values and series to be drawn.
func Plottable(sweep *result.Sweep, axis string) bool {
	return !slices.ContainsFunc(sweep.Axes, func(a result.Axis) bool {
		return a.Name == axis && max(len(a.Values), len(sweep.Cells)/len(a.Values)) > MostPlotted
	})
}

// Ran is the cells that have runs.
func Ran(cells []Cell) []Cell {
	return lo.Filter(cells, func(c Cell, _ int) bool { return len(c.Runs) > 0 })
}

// Timed is the cells that have a median rollout time.
func Timed(cells []Cell) []Cell {
	return lo.Filter(cells, func(c Cell, _ int) bool { return c.Rollout.P50 != nil })
}

// ByTime compares cells that have a median rollout time.
func ByTime(a, b Cell) int { return cmp.Compare(*a.Rollout.P50, *b.Rollout.P50) }

// ByCost compares cells that have runs.
func ByCost(a, b Cell) int {
	return cmp.Compare(lo.FromPtr(a.Stats[TotalCost].P50), lo.FromPtr(b.Stats[TotalCost].P50))
}

// Chosen is the cell that stands for a sweep, and the reason. There is none if nothing was run.
func Chosen(sweep *result.Sweep) (chosen Cell, why string, found bool) {
	cells := Ran(CellsOf(sweep))
	if len(cells) == 0 {
		return chosen, "", false
	}
	if i := slices.IndexFunc(cells, func(c Cell) bool { return IsRecommended(sweep, c) }); i >= 0 {
		return cells[i], "the recommended setting", true
	}
	if t := sweep.Tuning; t != nil && t.ClosestMiss != nil {
		if i := slices.IndexFunc(cells,
			func(c Cell) bool { return maps.Equal(c.Settings, t.ClosestMiss.Settings) }); i >= 0 {
			return cells[i], "the setting that came closest to the goal", true
		}
	}
	if s := sweep.Sizing; s != nil && s.ClosestMiss != nil {
		chosen, found = lo.Find(cells, func(c Cell) bool { return maps.Equal(c.Settings, s.ClosestMiss.Settings) })
		return chosen, "the setting that came closest to passing", found
	}
	chosen = CellOf(sweep.Cells[sweep.Lead(func(int) bool { return true })], sweep.Seeds)
	order, why := ByCost, "the cheapest setting"
	if !Planning(sweep) {
		cells, order, why = Timed(cells), ByTime, "the fastest setting"
	}
	if len(cells) == 0 {
		return chosen, "one of the settings, as none has a median rollout time", true
	}
	if _, merit := Fittest(cells); slices.MinFunc(cells, order).Shortfall(merit) != "" {
		why += " that " + merit
	}
	return chosen, why, true
}

// IsRecommended reports whether a tuning recommends the cell.
func IsRecommended(sweep *result.Sweep, c Cell) bool {
	return sweep.Recommendation != nil && len(c.Runs) > 0 && maps.Equal(sweep.Recommendation.Settings, c.Settings)
}

// Label is the cell's name, as the text report of its command has it.
func (c Cell) Label(sweep *result.Sweep) string {
	if sweep.Tuning != nil {
		return SettingName(sweep.Axes, c.Settings)
	}
	return c.Name(sweep.Axes)
}

// MedianRun ranks as Stats does: nearest-rank, with unfinished runs last. Runs with no rollout rank by cost.
func MedianRun(runs []result.Run) result.Run {
	ranked := slices.SortedStableFunc(slices.Values(runs), func(a, b result.Run) int {
		if FateOf(a) == Finished && FateOf(b) == Finished {
			return cmp.Compare(*a.Summary.RolloutSeconds, *b.Summary.RolloutSeconds)
		}
		if FateOf(a) == NotTriggered && FateOf(b) == NotTriggered {
			return cmp.Compare(a.Summary.CostUSD, b.Summary.CostUSD)
		}
		return cmp.Compare(FateOf(a), FateOf(b))
	})
	return ranked[(len(ranked)-1)/2]
}
