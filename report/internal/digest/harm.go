package digest

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Harm is what some runs did to their services. Each list has the hardest hit first.
type Harm struct {
	// Down had an outage. Those of SingleReplicas had only outages that no budget can avoid.
	Down, SingleReplicas []Workload
	// Cold have several replicas and never went down, but at some time none of them was warm.
	Cold       []Workload
	Overloaded []Workload
	// Forced is the most pods that one run deleted past a PDB or do-not-disrupt.
	Forced int
}

// HarmOf takes each figure from the run in which it is worst.
func HarmOf(runs ...result.Run) (h Harm) {
	single, avoidable := map[string]bool{}, map[string]bool{}
	for _, run := range runs {
		h.Forced = max(h.Forced, run.Summary.ForcedDeletions)
		alone := map[string]bool{}
		for _, f := range run.Findings {
			for _, name := range f.Workloads {
				if f.Cause == result.SingleReplica {
					alone[name], single[name] = true, true
				} else if f.Harm == result.HarmOutage {
					avoidable[name] = true
				}
			}
		}
		for name, w := range run.Workloads {
			if w.OutageSeconds > 0 && !alone[name] {
				avoidable[name] = true
			}
		}
	}
	for _, w := range WorstWorkloads(runs...) {
		switch {
		case single[w.Name] && !avoidable[w.Name]:
			h.SingleReplicas = append(h.SingleReplicas, w)
		case w.OutageSeconds > 0:
			h.Down = append(h.Down, w)
		case w.MinWarmShare == 0 && w.Replicas > 1:
			h.Cold = append(h.Cold, w)
		}
		// A single replica is overloaded whenever it is not warm, which says nothing new.
		if w.overloadSeconds() > 0 && (!single[w.Name] || w.overloadSeconds() > w.BelowTargetSeconds+1) {
			h.Overloaded = append(h.Overloaded, w)
		}
	}
	slices.SortStableFunc(h.Overloaded, func(a, b Workload) int {
		return cmp.Compare(b.overloadSeconds(), a.overloadSeconds())
	})
	return h
}

func (w Workload) overloadSeconds() float64 { return lo.FromPtr(w.Load).OverloadSeconds }

// Flaw says why a cell is not one to choose, as in "default/web goes down". It is empty for one that keeps its
// checks and its services up. A single replica's outage is no flaw, since every setting has it.
func (c Cell) Flaw() string {
	switch h := HarmOf(c.Runs...); {
	case len(h.Down) > 0:
		return h.Down[0].Name + " goes down"
	case len(h.Overloaded) > 0:
		return h.Overloaded[0].Name + " is overloaded"
	case len(h.Cold) > 0:
		return h.Cold[0].Name + " falls to 0% warm"
	case len(Failures(c.Checks)) > 0:
		return "it fails " + words.Count(len(Failures(c.Checks)), "check")
	case Unsettled(c.Runs) != "":
		return "it leaves the cluster unsettled"
	}
	return ""
}

// Sound is the cells that have no flaw.
func Sound(cells []Cell) []Cell {
	return lo.Filter(cells, func(c Cell, _ int) bool { return c.Flaw() == "" })
}

// KeepsUp describes the sound cells.
const KeepsUp = "keeps its checks and its services up"

// best is the first of the cells by some order, or the first sound one if that is another.
func best(cells []Cell, order func(a, b Cell) int, superlative string) (Cell, string) {
	first, sound := slices.MinFunc(cells, order), Sound(cells)
	if first.Flaw() == "" || len(sound) == 0 {
		return first, "the " + superlative + " setting"
	}
	return slices.MinFunc(sound, order), "the " + superlative + " setting that " + KeepsUp
}
