package tune

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// checkAsked refuses budgets and intervals that a sweep would, and more of them than can be run.
func (t *tuner) checkAsked(today *scenarios.Scenario) error {
	settings := 1
	for _, values := range t.asked {
		settings *= max(len(values), 1)
	}
	if settings > batch.MaxRuns/t.Seeds {
		return fmt.Errorf("%d settings of %d seeds each are above the limit of %d runs; try fewer values or seeds",
			settings, t.Seeds, batch.MaxRuns)
	}
	for _, axis := range []string{batch.BudgetAxis, batch.IntervalAxis} {
		if len(t.asked[axis]) == 0 {
			continue
		}
		if err := batch.CheckGrid(today, []result.Axis{{Name: axis, Values: t.asked[axis]}}); err != nil {
			return err
		}
	}
	return nil
}

// withoutWhatIfs returns the settings that make the scenario's Karpenter a stock one.
func (t *tuner) withoutWhatIfs(s *spec.Scenario) (settings []string) {
	if names := s.Karpenter.WhatIfs(); len(names) > 0 {
		t.warn("Tuning leaves out what a stock Karpenter cannot do, from today's settings too: %s.", strings.Join(names, ", "))
		settings = []string{"karpenter.pollInterval=null", "karpenter.recheckInterval=null"}
	}
	if s.Karpenter.Pacing != karpenter.Window {
		settings = append(settings, "karpenter.pacing=null", "karpenter.driftInterval=null", "sweep=null")
	}
	return settings
}

// withoutPacing returns the settings that take out the Scenario's own budget and interval, which would
// override those of the NodePools.
func withoutPacing(s *spec.Scenario) []string {
	return lo.Compact([]string{
		lo.Ternary(s.Karpenter.DriftBudget != "", "karpenter.budget=null", ""),
		lo.Ternary(s.Karpenter.DriftInterval > 0, "karpenter.driftInterval=null", ""),
	})
}

func (t *tuner) warnOfTheUntuned(s *spec.Scenario) {
	if len(s.Sweep.Vary) > 0 {
		t.warn("Tuning leaves out sweep.vary. To tune for one of its values, give it with --set.")
	}
	if i := slices.IndexFunc(s.Events, spec.Event.IsFault); i >= 0 {
		t.warn("The goal also counts the pods that the %s event at %v costs, "+
			"and no budget or interval holds those back. Tune without it to see the rollout alone.",
			s.Events[i].Name, s.Events[i].At)
	}
	for _, e := range s.Events {
		applied, _ := e.Action.(spec.Apply)
		for _, pool := range e.Applied().NodePools {
			if applied.PoolPaths[pool.Name] != "" {
				t.warn("The event at %v applies NodePool %s anew. It is tuned too, so give it the same budgets.", e.At, pool.Name)
			}
		}
	}
}
