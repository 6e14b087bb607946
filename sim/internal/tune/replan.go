package tune

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// slowFrom is how many times as long as the fastest rollout a plan must take for edits to be worth a search.
	slowFrom = 2
	// clearlyFaster is the most of the recommendation's time that a plan with edits may take.
	clearlyFaster = 0.8
	// editingRuns is how many runs for each seed may go to edits, of all kinds together.
	editingRuns = 7.5
)

// tryEdits adds to a result what edits to the workloads would give. The result stands without them, so whatever
// stops that work, Ctrl-C included, is only a warning.
func (p *planner) tryEdits(ctx context.Context, out *result.Sweep) {
	err := p.simulateEdits(ctx, out.Tuning)
	switch {
	case ctx.Err() != nil:
		out.Warnings = append(out.Warnings, "Interrupted while trying edits to workloads. The budgets' search was complete.")
	case err != nil:
		out.Warnings = append(out.Warnings, "Not all edits to workloads could be tried: "+err.Error())
	}
	out.Tuning.Runs = len(p.made)
}

func (p *planner) simulateEdits(ctx context.Context, tuning *result.Tuning) error {
	trials := p.chosen.searched()
	if stuck, found := lo.Find(slices.Concat(trials, p.chosen.counterevidence), unfinished); found {
		return p.adviseOnStuck(ctx, stuck, tuning.ClosestMiss)
	}
	searchAgain := tuning.ClosestMiss != nil ||
		median(trials, rolloutTime) > slowFrom*median(p.fastest.searched(), rolloutTime)
	if !searchAgain && len(tuning.Unprotected) == 0 {
		return nil
	}
	allowed := int(editingRuns * float64(p.Seeds))
	lastRun := len(p.made) + allowed
	p.Expect(allowed / 2 * lo.Count([]bool{searchAgain, len(tuning.Unprotected) > 0}, true))
	job := p.Job(p.chosen.Cell, 0)
	start, err := p.SharedStart(ctx, job)()
	if err != nil {
		return err
	}
	var in *world.World
	if err := job.Inspect(start, func(w *world.World) { in = w }); err != nil {
		return err
	}
	if err := p.protect(ctx, in, tuning); err != nil || !searchAgain {
		return err
	}
	if tuning.ClosestMiss != nil && tuning.Protected != nil && tuning.Protected.Verdict == result.Meets {
		if err := p.confirmProtected(ctx, tuning); err != nil || tuning.WithEdits != nil {
			return err
		}
	}
	return p.replan(ctx, p.editsToReplan(in, tuning), tuning, lastRun)
}

// confirmProtected offers the closest miss itself with the edits that protect its workloads, if that keeps the goal on
// fresh seeds. A short search would seldom do better than the long one that chose its budgets.
func (p *planner) confirmProtected(ctx context.Context, tuning *result.Tuning) error {
	var edits []workloadEdit
	for _, u := range tuning.Unprotected {
		if u.Edit != nil {
			edits = append(edits, workloadEdit{WorkloadEdit: u.Edit.WorkloadEdit})
		}
	}
	c, _ := p.withEdits(edits)
	// Edits change how long drains take, and only a search sets the leads of freezes by that.
	if c == nil || len(p.chosen.closings) > 0 {
		return nil
	}
	c.picks = p.chosen.picks
	fresh, err := p.run(ctx, c, seedRange(p.Seeds, p.Seeds))
	if g := p.promiseOf(p.chosen); err == nil && g.metBy(fresh) {
		tuning.WithEdits = p.editedPlan(g, c, fresh, edits)
	}
	return err
}

// editedPlan tells a cell of edited manifests by its runs on fresh seeds.
func (p *planner) editedPlan(g promise, c *cell, fresh []*trial, edits []workloadEdit) *result.EditedPlan {
	measured := &cell{
		Cell: c.Cell, frozenCell: c.frozenCell, picks: c.picks, trials: c.trials, seeds: lo.LastOrEmpty(fresh).nthSeed + 1,
	}
	return &result.EditedPlan{
		Standing: g.standing(c, fresh), Set: c.Set, Pools: p.poolPlans(measured), NodePools: measure.Budgets(c.Scenario),
		Edits: lo.Map(edits, func(e workloadEdit, _ int) result.WorkloadEdit { return e.WorkloadEdit }),
	}
}

// editsToReplan has an edit for each workload that keeps a given goal from being met, or that holds its pools back.
// It has none if that cannot be enough.
func (p *planner) editsToReplan(in *world.World, tuning *result.Tuning) (edits []workloadEdit) {
	accepted := func(edit workloadEdit) bool {
		c, _ := p.withEdits([]workloadEdit{edit})
		return c != nil
	}
	for _, u := range tuning.Unprotected {
		if p.goal.byDefault[u.Workload] {
			continue
		}
		if u.Edit != nil {
			edits = append(edits, workloadEdit{WorkloadEdit: u.Edit.WorkloadEdit})
			continue
		}
		// An edit that was not enough at the chosen pace may be at a slower one.
		e := p.editorOf(in, u.Workload)
		if e == nil {
			return nil
		}
		strongest, _, found := lo.FindLastIndexOf(e.protections(), accepted)
		if !found {
			return nil
		}
		edits = append(edits, strongest)
	}
	if len(edits) > 0 && p.goal.deadlineSeconds == nil {
		return edits // they are about the goal, and speed is no reason to ask more of other teams
	}
	waitedFor := lo.Map(p.chosen.searched()[0].Waits, func(w result.Wait, _ int) string { return w.Object })
	holding := workloadsHurtBy(lo.FlatMap(p.groups, func(g *poolGroup, _ int) []*candidate { return g.candidates })...)
	for _, s := range p.subjects {
		holds := slices.Contains(holding, s.Key()) || len(s.PDBs) > 0 && slices.Contains(waitedFor, s.PDBs[0].Ref())
		if !holds || slices.ContainsFunc(edits, func(e workloadEdit) bool { return e.Workload == s.Key() }) {
			continue
		}
		if e := p.editorOf(in, s.Key()); e != nil {
			edits = append(edits, e.selfPacing(waitedFor))
		}
	}
	return lo.Filter(edits, func(e workloadEdit, _ int) bool { return len(e.Set) > 0 })
}

// replan searches the pools' settings again, on edited manifests, until the tuning has made so many runs. It gives the
// result a plan that keeps the same goal on fresh seeds, if that is missed without the edits or takes clearly longer.
func (p *planner) replan(ctx context.Context, edits []workloadEdit, tuning *result.Tuning, lastRun int) error {
	// A new search writes the pools' budgets, so it cannot take an edit that adds to the chosen ones.
	edits = lo.Reject(edits, func(e workloadEdit, _ int) bool { return slices.ContainsFunc(e.Set, editsAPool) })
	for len(edits) > 0 {
		c, refused := p.withEdits(edits)
		if c != nil {
			break
		}
		edits = slices.Delete(edits, refused, refused+1)
	}
	if len(edits) == 0 {
		return nil
	}
	edited, err := p.newPlanner(ctx, variant{p.values, slices.Concat(p.edits, setOf(edits))})
	if err != nil {
		return err
	}
	g := p.promiseOf(p.chosen)
	toBeat := lo.Ternary(tuning.ClosestMiss == nil, clearlyFaster*median(p.chosen.searched(), rolloutTime), perNodeLeft)
	// The fresh seeds must fit after the search, and so must a last round that takes it past its limit.
	room := func() int { return lastRun - len(p.made) - p.Seeds - mostRuns }
	edited.stopExploringAt = room() * 2 / 3
	for round := 1; room() > 0 && round <= mostFreshRounds; round++ {
		edited.stopAt = edited.runs + room()
		if err := edited.search(ctx); err != nil {
			return err
		}
		c := edited.chosen
		if known := c.searched(); len(known) > 0 && (median(known, rolloutTime) > toBeat || lo.NoneBy(known, g.keptBy)) {
			break
		}
		fresh, err := edited.try(ctx, c, seedRange(round*p.Seeds, p.Seeds))
		if err != nil {
			return err
		}
		if g.metBy(fresh) && median(fresh, rolloutTime) <= toBeat && !edited.needsOtherLeads(c) {
			tuning.WithEdits = edited.editedPlan(g, c, fresh, edits)
			return nil
		}
	}
	tuning.EditedInVain = lo.Map(edits, func(e workloadEdit, _ int) string { return e.Workload })
	return nil
}

func editsAPool(setting string) bool { return strings.HasPrefix(setting, "nodepool/") }
