package measure

import (
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/result"
)

// Budgets gives the budgets of each NodePool at 0s, with the scenario's pacing in them.
func Budgets(s *spec.Scenario) map[string][]result.Budget {
	byPool := map[string][]result.Budget{}
	for _, pool := range s.Objects.NodePools {
		byPool[pool.Name] = AsWritten(s.Karpenter.Budgets(pool.Spec.Disruption.Budgets))
	}
	return byPool
}

// AsWritten writes budgets in the form that the CRD accepts, which their own JSON is not.
func AsWritten(budgets []karpv1.Budget) []result.Budget {
	written := []result.Budget{}
	for _, b := range budgets {
		budget := result.Budget{Nodes: b.Nodes}
		for _, reason := range b.Reasons {
			budget.Reasons = append(budget.Reasons, string(reason))
		}
		if b.Schedule != nil {
			budget.Schedule, budget.Duration = *b.Schedule, units.Short(b.Duration.Duration)
		}
		written = append(written, budget)
	}
	return written
}

// budgetsOverTime follows each pool's budgets through the scripted edits, as read makes them of those written.
func budgetsOverTime(s *spec.Scenario, read func(written []karpv1.Budget) []karpv1.Budget) budgetsAt {
	type edit struct {
		at       time.Duration
		calendar *karpenter.Calendar
	}
	edits := map[string][]edit{}
	for _, e := range slices.Concat([]spec.Event{{Action: spec.Apply{Objects: &s.Objects}}}, s.Events) {
		for _, pool := range e.Applied().NodePools {
			edits[pool.Name] = append(edits[pool.Name],
				edit{e.At, karpenter.NewCalendar(s.Start, read(pool.Spec.Disruption.Budgets))})
		}
	}
	return func(pool string, at time.Duration) (karpenter.InForce, time.Duration) {
		ahead := edits[pool]
		for len(ahead) > 1 && ahead[1].at <= at {
			ahead = ahead[1:]
		}
		inForce, until := ahead[0].calendar.At(at)
		if len(ahead) > 1 {
			until = min(until, ahead[1].at)
		}
		return inForce, until
	}
}

// Week gives how many of a pool's nodes may drift at once, through the seven days from the scenario's start.
func Week(s *spec.Scenario, pool *karpenter.Pool) result.Week {
	week, midnight := result.Week{NodePool: pool.Name, Nodes: pool.Budgeted()}, s.Start.Truncate(units.Day)
	calendar := karpenter.NewCalendar(midnight, pool.Object.Spec.Disruption.Budgets)
	for t, last := time.Duration(0), 0; t < 7*units.Day; {
		inForce, until := calendar.At(t)
		// An empty pool's first node gets a budget of 1 from any percentage.
		allowed := inForce.Allowed(max(week.Nodes, 1))
		if t%units.Day == 0 || allowed != last {
			week.Allowances = append(week.Allowances, result.Allowance{From: midnight.Add(t)})
		}
		t, last = min(until, t.Truncate(units.Day)+units.Day), allowed
		current := &week.Allowances[len(week.Allowances)-1]
		current.Until = midnight.Add(t)
		if allowed != karpenter.Unlimited {
			current.Nodes = &allowed
		}
	}
	return week
}
