package result

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"
)

// Harmed names the services that some runs harmed.
type Harmed struct {
	// Down had an outage. Those of SingleReplicas had only outages that no budget can avoid.
	Down, SingleReplicas []string
	// Cold have several replicas and never went down, but at some time none of them was warm.
	Cold       []string
	Overloaded []string
}

// HarmedIn judges each service by its worst figures over the runs.
func HarmedIn(runs ...Run) (h Harmed) {
	type worst struct {
		outage, overload, belowTarget float64
		cold, single, avoidable       bool
	}
	services := map[string]*worst{}
	for _, run := range runs {
		for name, w := range run.Workloads {
			if w.Job != nil {
				continue
			}
			s := cmp.Or(services[name], &worst{})
			services[name] = s
			s.outage, s.belowTarget = max(s.outage, w.OutageSeconds), max(s.belowTarget, w.BelowTargetSeconds)
			s.overload = max(s.overload, lo.FromPtr(w.Load).OverloadSeconds)
			s.cold = s.cold || w.MinWarmShare == 0 && w.Replicas > 1
		}
		alone := map[string]bool{}
		for _, f := range run.Findings {
			for _, name := range f.Workloads {
				s := cmp.Or(services[name], &worst{})
				if f.Cause == SingleReplica {
					alone[name], s.single = true, true
				} else if f.Harm == HarmOutage {
					s.avoidable = true
				}
			}
		}
		for name, w := range run.Workloads {
			if w.Job == nil && w.OutageSeconds > 0 && !alone[name] {
				services[name].avoidable = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		s := services[name]
		switch {
		case s.single && !s.avoidable:
			h.SingleReplicas = append(h.SingleReplicas, name)
		case s.outage > 0:
			h.Down = append(h.Down, name)
		case s.cold:
			h.Cold = append(h.Cold, name)
		}
		// A single replica is overloaded whenever it is not warm, which says nothing new.
		if s.overload > 0 && (!s.single || s.overload > s.belowTarget+1) {
			h.Overloaded = append(h.Overloaded, name)
		}
	}
	return h
}

// LeftUnsettled reports whether a run has a rollout time that hides that the cluster did not recover.
func (r *Run) LeftUnsettled() bool {
	return r.Summary.RolloutSeconds != nil && (r.Outcome == Stuck || r.Outcome == Timeout)
}

// Passes reports whether no check of the cell failed.
func (c *Cell) Passes() bool { return len(Failures(c.Checks)) == 0 }

// Sound reports whether a cell keeps its checks and its services up. A single replica's outage does not count against
// it, since every setting has that.
func (c *Cell) Sound() bool {
	h := HarmedIn(c.Runs...)
	return c.Passes() && len(h.Down)+len(h.Cold)+len(h.Overloaded) == 0 &&
		!slices.ContainsFunc(c.Runs, func(run Run) bool { return run.LeftUnsettled() })
}

// Lead is the place of the cell that a reader is likeliest to deploy, or -1 if none that is eligible has a run. It is the
// fastest or, with no rollout, the cheapest: of those that are sound, or else of those that pass their checks, or else
// of all. One that has no median rollout time comes after all that have one.
func (s *Sweep) Lead(eligible func(cell int) bool) int {
	rollout := slices.ContainsFunc(s.Cells, func(c Cell) bool {
		return slices.ContainsFunc(c.Runs, func(run Run) bool { return run.Summary.Triggered })
	})
	lead, leadRank := -1, []float64(nil)
	for i := range s.Cells {
		c := &s.Cells[i]
		if len(c.Runs) == 0 || !eligible(i) {
			continue
		}
		median := lo.FromPtrOr(c.Stats[lo.Ternary(rollout, "rolloutSeconds", "costUSD")].P50, math.Inf(1))
		last := func(comesLast bool) float64 { return lo.Ternary(comesLast, 1.0, 0) }
		rank := []float64{last(math.IsInf(median, 1)), last(!c.Passes()), last(!c.Sound()), median}
		if lead < 0 || slices.Compare(rank, leadRank) < 0 {
			lead, leadRank = i, rank
		}
	}
	return lead
}
