package diagnose

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/amend"
)

// daysToSunday matches the end of a schedule whose range of days wraps, as in fri-sun.
var daysToSunday = regexp.MustCompile(`(?i)-(sun|0|7)$`)

func (d *diagnosis) budgetRemedy(pool *karpenter.Pool) remedy {
	calendar := karpenter.NewCalendar(d.Scenario.Start, pool.Object.Spec.Disruption.Budgets)
	if schedule := calendar.Broken(); schedule != "" {
		return remedy{edits: d.scheduleEdits(pool.Name, schedule), text: fmt.Sprintf(
			"Karpenter cannot parse the schedule %q, so NodePool %s has a budget of 0. "+
				"Correct it; a range of days may not wrap, so write sat,sun.", schedule, pool.Name)}
	}
	if slices.ContainsFunc(calendar.Ahead(d.Now()), func(s karpenter.Stretch) bool { return !s.Shut() }) {
		return remedy{}
	}
	r := remedy{text: fmt.Sprintf(`NodePool %s always has a budget of 0 in force for drift. `+
		`Raise that budget, take Drifted out of its reasons, or give it a schedule that leaves time open.`, pool.Name)}
	always := d.openToDrift(pool.Name, func(b karpv1.Budget) bool { return b.Schedule == nil })
	r.edits = slices.Concat(always, lo.Ternary(always == nil, d.openAllHours(pool.Name), nil))
	if budget := d.Scenario.Karpenter.DriftBudget; budget != "" && karpenter.Blocks(karpv1.Budget{Nodes: budget}) {
		r.edits = []amend.Edit{{Text: "Let one node drift at a time.", Set: []string{"karpenter.budget=1"}}}
	}
	return r
}

// writtenPool is a NodePool as its manifest has it, which is what a setting edits. It is empty for one that an event makes.
func (d *diagnosis) writtenPool(name string) *karpv1.NodePool {
	return lo.FindOrElse(d.Scenario.Objects.NodePools, &karpv1.NodePool{}, func(p *karpv1.NodePool) bool { return p.Name == name })
}

func budgetPath(poolName string, index int) string {
	return fmt.Sprintf("nodepool/%s:spec.disruption.budgets[%d]", poolName, index)
}

func (d *diagnosis) scheduleEdits(poolName, broken string) []amend.Edit {
	mended := daysToSunday.ReplaceAllString(broken, "-sat,sun")
	edit := amend.Edit{Text: fmt.Sprintf("Write the schedule as %q.", mended)}
	for i, b := range d.writtenPool(poolName).Spec.Disruption.Budgets {
		if lo.FromPtr(b.Schedule) == broken && mended != broken {
			edit.Set = append(edit.Set, fmt.Sprintf("%s.schedule=%q", budgetPath(poolName, i), mended))
		}
	}
	return lo.Ternary(edit.Set != nil, []amend.Edit{edit}, nil)
}

// openToDrift lets drift past some of a pool's budgets of 0, and leaves them in force for consolidation.
func (d *diagnosis) openToDrift(poolName string, chosen func(karpv1.Budget) bool) []amend.Edit {
	budgets := d.writtenPool(poolName).Spec.Disruption.Budgets
	var set []string
	limited := false // whether a budget will limit drift at all times
	for i, b := range budgets {
		if !karpenter.Covers(b, karpv1.DisruptionReasonDrifted) {
			continue
		}
		others := lo.Without(b.Reasons, karpv1.DisruptionReasonDrifted)
		if b.Reasons == nil {
			others = []karpv1.DisruptionReason{karpv1.DisruptionReasonEmpty, karpv1.DisruptionReasonUnderutilized}
		}
		switch {
		case !karpenter.Blocks(b) || !chosen(b):
			limited = limited || b.Schedule == nil
		case len(others) > 0:
			set = append(set, fmt.Sprintf("%s.reasons=%s", budgetPath(poolName, i), flow(others)))
		default:
			set, limited = append(set, budgetPath(poolName, i)+".nodes=1"), limited || b.Schedule == nil
		}
	}
	if set == nil {
		return nil
	}
	if !limited {
		set = append(set, budgetPath(poolName, len(budgets))+`={nodes: "1", reasons: [Drifted]}`)
	}
	return []amend.Edit{{Text: fmt.Sprintf("Let drift past the budget of 0 in NodePool %s.", poolName), Set: set}}
}

// openAllHours lets drift past every budget of 0 that has a schedule.
func (d *diagnosis) openAllHours(poolName string) []amend.Edit {
	edits := d.openToDrift(poolName, func(b karpv1.Budget) bool { return b.Schedule != nil })
	for i := range edits {
		edits[i].Risk = "Nodes are then replaced in the hours that the schedule keeps free."
	}
	return edits
}

// largerBudget lets more of a pool's nodes drift at once than did.
func (d *diagnosis) largerBudget(poolName string) []amend.Edit {
	nodes := d.run.Pools[poolName].NodesReplaced + d.run.Pools[poolName].NodesOutdated
	from := max(d.run.Concurrency[poolName].PeakAllowed, 1) + 1
	edit := amend.Edit{Text: fmt.Sprintf("Raise the budget of NodePool %s to {n} nodes.", poolName), From: from, To: nodes}
	for i, b := range d.writtenPool(poolName).Spec.Disruption.Budgets {
		binds := karpenter.InForce{b}.Allowed(nodes) < from
		if binds && !karpenter.Blocks(b) && karpenter.Covers(b, karpv1.DisruptionReasonDrifted) {
			edit.Set = append(edit.Set, budgetPath(poolName, i)+".nodes={n}")
		}
	}
	if d.Scenario.Karpenter.DriftBudget != "" {
		edit.Text, edit.Set = "Raise the drift budget to {n} nodes.", []string{"karpenter.budget={n}"}
	}
	return lo.Ternary(edit.Set != nil && from <= nodes, []amend.Edit{edit}, nil)
}
