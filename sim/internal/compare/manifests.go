package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// mostSeeds is the default bound on the seeds of each side.
	mostSeeds = 20
	// extraRuns is the bound on the runs that simulate the merge and trace changes to edits.
	extraRuns = 15
)

// Manifests is one side of a comparison that has yet to be simulated.
type Manifests struct {
	Name     string
	Scenario *scenarios.Scenario
}

// gate is one comparison of manifests.
type gate struct {
	*batch.Batch
	opts        Options
	base, next  side
	edits       []result.Edit
	experiments []*experiment
	runs        int
	extraLeft   int // of extraRuns
}

// OfManifests does the work of sim.CompareSides.
func OfManifests(ctx context.Context, base, next Manifests, opts Options) (*result.Comparison, error) {
	if err := checkMeasures(opts.Measures); err != nil {
		return nil, err
	}
	g := &gate{opts: opts, edits: next.Scenario.EditsSince(base.Scenario), extraLeft: extraRuns}
	if len(g.edits) == 0 {
		return unedited(base, next, opts), nil
	}
	opts.Batch.Seeds = cmp.Or(opts.Batch.Seeds, mostSeeds)
	var err error
	g.Batch, err = batch.New(base.Scenario, nil, opts.Batch)
	if err != nil {
		return nil, err
	}
	g.base, g.next = newSide(base.Scenario), newSide(next.Scenario)
	if err := g.layExperiments(); err != nil {
		return nil, err
	}
	out, err := g.untilSettled(ctx, base, next)
	if err != nil {
		return nil, err
	}
	out.Edits, out.MostSeeds, out.Unread = g.edits, g.Seeds, g.next.Spec().Unread
	out.LostProtection = g.lostProtection()
	out.FailedChecks = g.newlyFailedChecks()
	deleted, err := g.deletedPools(ctx)
	if err != nil {
		return nil, err
	}
	out.LostProtection = append(lostPools(deleted), out.LostProtection...)
	out.Merge, err = g.simulateMerge(ctx, lo.Sum(lo.Values(deleted)))
	if err != nil {
		return nil, err
	}
	if err := g.traceEdits(ctx, out); err != nil {
		return nil, err
	}
	out.Runs, out.Followed = g.runs, g.followed(out.Merge)
	return out, conclude(out, opts)
}

// unedited compares sides that would run alike. They may still differ in what is not modelled, and so in their warnings.
func unedited(base, next Manifests, opts Options) *result.Comparison {
	c := &comparer{base: unrun(base), next: unrun(next)}
	c.out = newComparison(c.base, c.next, opts)
	c.out.Passed, c.out.Merge, c.out.Unread = true, &result.Merge{}, next.Scenario.Spec().Unread
	warned := func(m Manifests) []result.Run {
		return []result.Run{{Warnings: append([]string{}, m.Scenario.Warnings()...)}}
	}
	c.addNews(warned(base), warned(next))
	return c.out
}

// unrun is a result with no runs yet.
func unrun(m Manifests) *result.Saved {
	return &result.Saved{Name: m.Name, Sweep: &result.Sweep{
		Engine: world.Fast.Name, Scenario: m.Scenario.Name(), KarpenterVersion: m.Scenario.Spec().KarpenterVersion(),
	}}
}

// followed names the runs that have a Timeline, in the order in which the comparison tells of them.
func (g *gate) followed(merge *result.Merge) (followed []result.FollowedRun) {
	add := func(what string, runs []result.Run) {
		if len(runs) > 0 && runs[0].Timeline != nil {
			followed = append(followed, result.FollowedRun{Run: runs[0], What: what})
		}
	}
	add("the merge", merge.Runs)
	for _, e := range g.experiments {
		without := lo.Ternary(e.settings["rollout"] == "none", " with no rollout", "")
		add("the new side"+without, e.nextRuns)
		add("the base"+without, e.baseRuns)
	}
	return followed
}

func (g *gate) editedObjects() []string {
	return lo.Uniq(lo.Map(g.edits, func(e result.Edit, _ int) string { return e.Object }))
}

// editedOf lists those of a workload's own objects that were edited.
func (g *gate) editedOf(workload string) []string {
	own := lo.Union(g.base.objectsOf(workload), g.next.objectsOf(workload))
	return lo.Filter(g.editedObjects(), func(ref string, _ int) bool { return slices.Contains(own, ref) })
}

func (g *gate) lostProtection() []result.LostProtection {
	lost := slices.Concat(lostGuards(g.base, g.next),
		lostFreezes(measure.Budgets(g.base.Spec()), measure.Budgets(g.next.Spec()), g.next.consolidatingPools()))
	for i, l := range lost {
		lost[i].EditedObjects = g.editedOf(l.Object)
		if slices.Contains(g.editedObjects(), l.Object) {
			lost[i].EditedObjects = lo.Union(lost[i].EditedObjects, []string{l.Object})
		}
	}
	return lost
}

// newlyFailedChecks are those of the new side's `expect` that fail, unless the base fails them too.
func (g *gate) newlyFailedChecks() (failed []result.Check) {
	e := g.experiments[len(g.experiments)-1]
	failures := func(s *scenarios.Scenario, runs []result.Run) []result.Check {
		cell := batch.Cell{Scenario: s.Spec()}
		return result.Failures(cell.Result(runs).Checks)
	}
	name := func(c result.Check) string { return fmt.Sprint(c.Measure, " ", c.Workload, " ", c.Stat) }
	already := lo.KeyBy(failures(e.base, e.baseRuns), name)
	return lo.Reject(failures(e.next, e.nextRuns), func(c result.Check, _ int) bool { return lo.HasKey(already, name(c)) })
}
