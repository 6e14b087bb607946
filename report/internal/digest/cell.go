// Package digest derives from results what the text, the charts and the data formats must agree on: what became
// of each seed, a measure's median and spread, the hardest-hit workloads, and the cell and run to show.
package digest

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// The axes that pace a rollout.
const (
	BudgetAxis   = "budget"
	IntervalAxis = "interval"
)

// Fate is what became of one planned run. Those with no rollout time are kept
// apart because they call for different remedies.
type Fate int

// The fates, from best to least telling.
const (
	Finished Fate = iota
	NeverFinishes
	OutOfTime
	NotTriggered
	NotRun
	Unmeasured // only in a chart of another measure than the rollout time
	FateCount
)

var fateNames = [FateCount]string{"finished", "never finishes", "out of time", "no rollout triggered", "not run",
	"no value"}

func (f Fate) String() string { return fateNames[f] }

// FateOf tells what became of a run that was made.
func FateOf(run result.Run) Fate {
	switch {
	case run.Summary.RolloutSeconds != nil:
		return Finished
	case !run.Summary.Triggered:
		return NotTriggered
	case run.Outcome == result.Stuck:
		return NeverFinishes
	default:
		return OutOfTime
	}
}

// Cell is a cell of a sweep with its seeds counted by fate.
type Cell struct {
	result.Cell
	Rollout result.Stats
	Fates   [FateCount]int
}

// CellsOf counts the seeds of each cell.
func CellsOf(sweep *result.Sweep) []Cell {
	return lo.Map(sweep.Cells, func(c result.Cell, _ int) Cell { return CellOf(c, sweep.Seeds) })
}

// CellOf counts the seeds of a cell that was to have a planned number.
func CellOf(of result.Cell, planned int) Cell {
	c := Cell{Cell: of, Rollout: of.Stats[RolloutTime]}
	for _, run := range c.Runs {
		c.Fates[FateOf(run)]++
	}
	if of.Standing == nil { // a tuning drops a setting on purpose
		c.Fates[NotRun] = max(0, planned-len(c.Runs))
	}
	if len(c.Runs) == 0 {
		c.Checks = nil // they fail for want of a value, which says nothing of the settings
	}
	return c
}

// OutOf is the number of seeds that could have met a fate. One that was not run met no other.
func (c Cell) OutOf(f Fate) int {
	if f == NotRun {
		return len(c.Runs) + c.Fates[NotRun]
	}
	return len(c.Runs)
}

// MedianFate is finished if there is a median rollout time, or else the commonest reason why there is none.
func (c Cell) MedianFate() Fate {
	switch {
	case c.Rollout.P50 != nil:
		return Finished
	case len(c.Runs) == 0:
		return NotRun
	}
	unfinished := c.Fates[NeverFinishes:NotRun]
	return NeverFinishes + Fate(slices.Index(unfinished, slices.Max(unfinished)))
}

// Median is the median rollout time, or why there is none.
func (c Cell) Median() string {
	if f := c.MedianFate(); f != Finished {
		return f.String()
	}
	return units.Rounded(*c.Rollout.P50)
}

// Name gives the cell's settings, as in "budget 10%, interval 5m".
func (c Cell) Name(axes []result.Axis) string {
	var parts []string
	for _, axis := range axes {
		parts = append(parts, axis.Name+" "+c.Settings[axis.Name])
	}
	if len(c.WhatIf) > 0 {
		return words.Joined(", ", parts...) + " (what-if)"
	}
	return words.Joined(", ", parts...)
}

// Spread is p5 to p95 of the rollout time. One seed has none.
func (c Cell) Spread() string {
	if len(c.Runs) < 2 {
		return ""
	}
	return Range(c.Rollout.P5, c.Rollout.P95, units.Rounded)
}

// SettingName leaves out the manifests that stay as they are.
func SettingName(axes []result.Axis, settings map[string]string) string {
	changed := slices.DeleteFunc(slices.Clone(axes), func(a result.Axis) bool { return settings[a.Name] == "unchanged" })
	return Cell{Cell: result.Cell{Settings: settings}}.Name(changed)
}

// Notes is what a row of figures would hide about a cell.
func (c Cell) Notes() string {
	var notes []string
	if len(c.WhatIf) > 0 {
		notes = append(notes, "what-if")
	}
	if missing := c.Fates[NotRun]; missing > 0 && len(c.Runs) > 0 {
		notes = append(notes, fmt.Sprintf("partial: %s not run", words.Count(missing, "seed")))
	}
	harm := HarmOf(c.Runs...)
	if len(harm.Down) > 0 {
		notes = append(notes, "outage "+units.Rounded(harm.Down[0].OutageSeconds))
	} else if len(harm.SingleReplicas) > 0 {
		notes = append(notes, "single replica's outage "+units.Rounded(harm.SingleReplicas[0].OutageSeconds))
	}
	if len(harm.Overloaded) > 0 {
		notes = append(notes, "overload "+units.Rounded(harm.Overloaded[0].overloadSeconds()))
	}
	if harm.Forced > 0 {
		notes = append(notes, words.Count(harm.Forced, "forced deletion"))
	}
	if len(result.Failures(c.Checks)) > 0 {
		notes = append(notes, "check failed")
	}
	return words.Joined("; ", append(notes, Unsettled(c.Runs), words.HeldBy(c.Runs...))...)
}

// Unsettled counts the runs whose rollout time hides that the cluster did not recover.
func Unsettled(runs []result.Run) string {
	n := 0
	for _, run := range runs {
		if run.LeftUnsettled() {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return "cluster left unsettled on " + words.Count(n, "seed")
}
