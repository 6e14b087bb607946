package digest

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Harm is what some runs did to their services, as result.Harmed sorts it. Each list has the hardest hit first.
type Harm struct {
	Down, SingleReplicas, Cold, Overloaded []Workload
	// Forced is the most pods that one run deleted past a PDB or do-not-disrupt.
	Forced int
}

// HarmOf takes each figure from the run in which it is worst.
func HarmOf(runs ...result.Run) (h Harm) {
	for _, run := range runs {
		h.Forced = max(h.Forced, run.Summary.ForcedDeletions)
	}
	harmed, worst := result.HarmedIn(runs...), WorstWorkloads(runs...)
	named := func(names []string) []Workload {
		return lo.Filter(worst, func(w Workload, _ int) bool { return slices.Contains(names, w.Name) })
	}
	h.Down, h.SingleReplicas = named(harmed.Down), named(harmed.SingleReplicas)
	h.Cold, h.Overloaded = named(harmed.Cold), named(harmed.Overloaded)
	slices.SortStableFunc(h.Overloaded, func(a, b Workload) int {
		return cmp.Compare(b.overloadSeconds(), a.overloadSeconds())
	})
	return h
}

func (w Workload) overloadSeconds() float64 { return lo.FromPtr(w.Load).OverloadSeconds }

// Flaw says why a cell is not sound, as in "default/web goes down".
func (c Cell) Flaw() string {
	switch h := HarmOf(c.Runs...); {
	case len(h.Down) > 0:
		return h.Down[0].Name + " goes down"
	case len(h.Overloaded) > 0:
		return h.Overloaded[0].Name + " is overloaded"
	case len(h.Cold) > 0:
		return h.Cold[0].Name + " falls to 0% warm"
	case len(result.Failures(c.Checks)) > 0:
		return "it fails " + words.Count(len(result.Failures(c.Checks)), "check")
	case Unsettled(c.Runs) != "":
		return "it leaves the cluster unsettled"
	}
	return ""
}

// Sound is the cells that have no flaw.
func Sound(cells []Cell) []Cell {
	return lo.Filter(cells, func(c Cell, _ int) bool { return c.Sound() })
}

// KeepsUp describes the sound cells.
const KeepsUp = "keeps its checks and its services up"

// Fittest is the cells that a sweep may lead with, and what sets them apart, as in "passes its checks": those that are
// sound or else those that pass. If none does either, they are all the cells, and the phrase is empty.
func Fittest(cells []Cell) (fittest []Cell, merit string) {
	if sound := Sound(cells); len(sound) > 0 {
		return sound, KeepsUp
	}
	if passing := lo.Filter(cells, func(c Cell, _ int) bool { return c.Passes() }); len(passing) > 0 {
		return passing, "passes its checks"
	}
	return cells, ""
}

// Shortfall says what keeps a cell from being among the fittest, which have some merit. It is empty if nothing does.
func (c Cell) Shortfall(merit string) string {
	switch {
	case merit == KeepsUp:
		return c.Flaw()
	case merit != "" && !c.Passes():
		return "it fails " + words.Count(len(result.Failures(c.Checks)), "check")
	}
	return ""
}
