package tune

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/batch"
)

// budgetLever is how many nodes may drift at once. The smaller budget wins a tie.
var budgetLever = lever{
	axis:       batch.BudgetAxis,
	defaults:   func(t *tuner, s *spec.Scenario) []string { return defaultBudgets(s, t.poolSizes) },
	edit:       func(_ *tuner, nodes string) (batch.Edit, error) { return batch.SweepEdit(batch.BudgetAxis, nodes), nil },
	preference: func(t *tuner, s *spec.Scenario) int { return allowedNodes(s.Karpenter.DriftBudget, t.poolSizes) },
}

var usualBudgets = []string{"1", "2", "3", "4", "5%", "10%", "15%", "25%", "50%", "100%"}

// allowedNodes is how many starting nodes a valid budget lets drift at once.
func allowedNodes(budget string, sizes map[string]int) (nodes int) {
	for _, size := range sizes {
		n, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(budget)), size, true)
		nodes += min(n, size)
	}
	return nodes
}

// defaultBudgets are those in use or in the scenario's sweep, and of the usual ones each that allows another number of nodes.
func defaultBudgets(s *spec.Scenario, sizes map[string]int) []string {
	budgets := slices.Clone(s.Sweep.Budgets)
	for _, pool := range s.Objects.NodePools {
		for _, b := range s.Karpenter.Budgets(pool.Spec.Disruption.Budgets) {
			if karpenter.Covers(b, karpv1.DisruptionReasonDrifted) {
				// The CRD lets leading zeros through, which a setting does not.
				budgets = lo.Union(budgets, []string{strings.TrimLeft(b.Nodes, "0")})
			}
		}
	}
	budgets = slices.DeleteFunc(budgets, func(nodes string) bool { return karpenter.Blocks(karpv1.Budget{Nodes: nodes}) })
	byNodes := func(a, b string) int { return cmp.Compare(allowedNodes(a, sizes), allowedNodes(b, sizes)) }
	for _, usual := range usualBudgets {
		// A percentage grows with the pool, so it does not stand in for the gentlest of all.
		if !slices.ContainsFunc(budgets, func(b string) bool { return b == usual || usual != "1" && byNodes(b, usual) == 0 }) {
			budgets = append(budgets, usual)
		}
	}
	slices.SortStableFunc(budgets, func(a, b string) int {
		return cmp.Or(byNodes(a, b), cmp.Compare(strings.Count(a, "%"), strings.Count(b, "%")))
	})
	return budgets
}
