package report

import (
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/sim/result"
)

// The axes that pace a rollout.
const (
	budgetAxis   = "budget"
	intervalAxis = "interval"
)

// fate is what became of one planned run. Those with no rollout time are kept
// apart because they call for different remedies.
type fate int

const (
	finished fate = iota
	neverFinishes
	outOfTime
	notTriggered
	notRun
	unmeasured // only in a chart of another measure than the rollout time
	fateCount
)

var fateNames = [fateCount]string{"finished", "never finishes", "out of time", "no rollout triggered", "not run", "no value"}

func fateOf(run result.Run) fate {
	switch {
	case run.Summary.RolloutSeconds != nil:
		return finished
	case !run.Summary.Triggered:
		return notTriggered
	case run.Outcome == result.Stuck:
		return neverFinishes
	default:
		return outOfTime
	}
}

// cell is a cell of a sweep with its seeds counted by fate.
type cell struct {
	result.Cell
	rollout result.Stats
	shown   result.Stats // of the measure that a plot draws
	seeds   [fateCount]int
}

func cellsOf(sweep *result.Sweep) []cell {
	cells := make([]cell, len(sweep.Cells))
	for i, c := range sweep.Cells {
		cells[i] = cellOf(c, sweep.Seeds)
	}
	return cells
}

func cellOf(of result.Cell, planned int) cell {
	c := cell{Cell: of, rollout: of.Stats[rolloutTime]}
	for _, run := range c.Runs {
		c.seeds[fateOf(run)]++
	}
	if of.Standing == nil { // a tuning drops a setting on purpose
		c.seeds[notRun] = max(0, planned-len(c.Runs))
	}
	if len(c.Runs) == 0 {
		c.Checks = nil // they fail for want of a value, which says nothing of the settings
	}
	return c
}

// outOf is the number of seeds that could have met a fate. One that was not run met no other.
func (c cell) outOf(f fate) int {
	if f == notRun {
		return len(c.Runs) + c.seeds[notRun]
	}
	return len(c.Runs)
}

// medianFate is finished if there is a median rollout time, or else the commonest reason why there is none.
func (c cell) medianFate() fate {
	switch {
	case c.rollout.P50 != nil:
		return finished
	case len(c.Runs) == 0:
		return notRun
	}
	unfinished := c.seeds[neverFinishes:notRun]
	return neverFinishes + fate(slices.Index(unfinished, slices.Max(unfinished)))
}

func (c cell) median() string {
	if f := c.medianFate(); f != finished {
		return fateNames[f]
	}
	return span(*c.rollout.P50)
}

// spread is p5 to p95 of the rollout time. One seed has none.
func (c cell) spread() string {
	switch {
	case c.rollout.P5 == nil || len(c.Runs) < 2:
		return ""
	case c.rollout.P95 == nil:
		return span(*c.rollout.P5) + " to unfinished"
	}
	return span(*c.rollout.P5) + " to " + span(*c.rollout.P95)
}

// name gives the cell's settings, as in "budget 10%, interval 5m".
func (c cell) name(axes []result.Axis) string {
	var parts []string
	for _, axis := range axes {
		parts = append(parts, axis.Name+" "+c.Settings[axis.Name])
	}
	if len(c.WhatIf) > 0 {
		return joined(", ", parts...) + " (what-if)"
	}
	return joined(", ", parts...)
}

func whatIfsOf(cells []cell) (settings []string) {
	for _, c := range cells {
		settings = appendNew(settings, c.WhatIf...)
	}
	return settings
}

func runsOf(sweep *result.Sweep) (runs []result.Run) {
	for _, c := range sweep.Cells {
		runs = append(runs, c.Runs...)
	}
	return runs
}

func seedCount(sweep *result.Sweep) string {
	if sweep.Interrupted {
		return "up to " + count(sweep.Seeds, "seed")
	}
	return count(sweep.Seeds, "seed")
}

// interruption is empty for a sweep that ran to its end.
func interruption(sweep *result.Sweep) string {
	if !sweep.Interrupted {
		return ""
	}
	return fmt.Sprintf("Interrupted after %d of %s: these results are partial.", len(runsOf(sweep)), count(len(sweep.Cells)*sweep.Seeds, "run"))
}
