package sim

import (
	"context"
	"slices"
	"time"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// Preview validates a scenario and builds its starting cluster, but simulates no rollout.
func Preview(ctx context.Context, scenario *scenarios.Scenario) (_ *result.Preview, err error) {
	if err := Validate(scenario); err != nil {
		return nil, err
	}
	s := scenario.Spec()
	t := trial{scenario: s, engine: fastKarpenter, seed: s.Seed}
	if _, lacks := findEngine(t.engine.name, s); lacks != nil {
		t.engine = realKarpenter
	}
	start, err := t.settle(ctx)
	if err != nil {
		return nil, err
	}
	defer t.catch(&err)
	w := t.newWorld(false)
	defer w.Loop.Close()
	w.populate(start)
	w.startKubernetes()
	w.Loop.RunUntil(-1)

	preview := &result.Preview{
		Scenario: s.Name, Contents: scenario.Describe(),
		Assumptions: scenario.Assumptions(), Warnings: slices.Concat(s.Warnings, t.startWarnings(w), w.taintLoopWarnings()),
	}
	for _, pool := range w.fleet.Pools {
		preview.Weeks = append(preview.Weeks, weekOf(s, pool))
	}
	return preview, nil
}

func weekOf(s *spec.Scenario, pool *karpenter.Pool) result.Week {
	const day = 24 * time.Hour
	week, midnight := result.Week{NodePool: pool.Name, Nodes: pool.Budgeted()}, s.Start.Truncate(day)
	calendar := karpenter.NewCalendar(midnight, pool.Object.Spec.Disruption.Budgets)
	for t, last := time.Duration(0), 0; t < 7*day; {
		inForce, until := calendar.At(t)
		// An empty pool's first node gets a budget of 1 from any percentage.
		allowed := inForce.Allowed(max(week.Nodes, 1))
		if t%day == 0 || allowed != last {
			week.Allowances = append(week.Allowances, result.Allowance{From: midnight.Add(t)})
		}
		t, last = min(until, t.Truncate(day)+day), allowed
		current := &week.Allowances[len(week.Allowances)-1]
		if current.Until = midnight.Add(t); allowed != karpenter.Unlimited {
			current.Nodes = &allowed
		}
	}
	return week
}
