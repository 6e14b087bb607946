package narrative

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// fewFlags is the most flags that are shown to be pasted, unless all are asked for.
const fewFlags = 8

// fasterWithEdits tells what a search on edited manifests gave, if there was one.
func fasterWithEdits(t *result.Tuning) string {
	switch {
	case len(t.EditedInVain) > 0:
		return fmt.Sprintf("A short search with edits to %s found no %s.", workloadNames(t.EditedInVain),
			lo.Ternary(t.ClosestMiss == nil, "clearly faster plan", "plan that meets the goal"))
	case t.WithEdits != nil && t.ClosestMiss == nil:
		return fmt.Sprintf("With edits to %s it could take %s; see below.", words.Count(len(t.WithEdits.Edits), "workload"),
			p95Time(t.WithEdits.Standing))
	}
	return ""
}

// editedPlan tells the plan that needs edits to workloads.
func (p *story) editedPlan(sweep *result.Sweep) {
	t, plan := sweep.Tuning, sweep.Tuning.WithEdits
	if plan == nil {
		return
	}
	listed, own := lo.FilterReject(plan.Edits, func(e result.WorkloadEdit, _ int) bool {
		return slices.ContainsFunc(t.Unprotected, func(u result.Unprotected) bool {
			return u.Edit != nil && slices.Equal(u.Edit.Set, e.Set)
		})
	})
	var items []string
	for _, alike := range lo.PartitionBy(own, func(e result.WorkloadEdit) string { return e.Text }) {
		names := lo.Map(alike, func(e result.WorkloadEdit, _ int) string { return e.Workload })
		items = append(items, fmt.Sprintf("Give %s %s.", tree.Enumerate(names, lo.Ternary(p.all, len(names), 2)), alike[0].Text))
	}
	if more := len(items) - fewNames; more > 1 && !p.all {
		items = append(items[:fewNames], fmt.Sprintf("Make %d other kinds of edit.", more))
	}
	if len(listed) > 0 {
		items = append(items, fmt.Sprintf("Make the edits above to %s.",
			workloadNames(lo.Map(listed, func(e result.WorkloadEdit, _ int) string { return e.Workload }))))
	}
	items = append(items, fmt.Sprintf("Then use %s. The rollout takes %s (p95), and the goal held on %d of %d fresh seeds.",
		planName(sweep, plan.Settings, plan.Pools), p95Time(plan.Standing), plan.Kept, plan.Seeds))
	p.List(lo.Ternary(t.ClosestMiss == nil, "A faster plan", "A plan that meets the goal")+", if the workloads' owners agree", items)
	if p.all || t.ClosestMiss == nil && len(plan.Set) <= fewFlags {
		p.Line("    " + tree.SetFlags(plan.Set...))
	} else {
		p.Note("--all gives its --set values, budgets included.")
	}
}

// whatWouldHelp lists a closest miss's advice, with the flags that end each piece on a line to paste.
func (p *story) whatWouldHelp(advice []string) {
	var points page.Points
	for _, piece := range advice {
		text, flags, found := strings.Cut(piece, ": --")
		switch count := strings.Count(flags, " --") + 1; {
		case !found:
			points = append(points, page.Point{Text: piece})
		case count > fewFlags && !p.all:
			points = append(points, page.Point{Text: fmt.Sprintf("%s. That takes %d flags, which --all gives.", text, count)})
		default:
			points = append(points, page.Point{Text: text + ":", Options: []page.Option{{Command: "--" + flags}}})
		}
	}
	if len(points) > 0 {
		p.Add(page.Heading("What would help"), points)
	}
}
