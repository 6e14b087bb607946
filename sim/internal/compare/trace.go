package compare

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

// traceSeeds is how often the new side is run with one object put back.
const traceSeeds = 3

// traceEdits names the edits behind each change that matters. With one object edited there is no question. With
// several, each suspect is put back as the base has it, for as long as the runs last, and a change is traced to the
// one that undoes most of it. Otherwise a change only has its suspects.
func (g *gate) traceEdits(ctx context.Context, out *result.Comparison) error {
	var untraced []*result.Change
	for _, i := range out.ByGravity() {
		c := &out.Changes[i]
		if c.Finding == result.Same || c.MayBeChance() {
			continue
		}
		c.EditedObjects, c.Traced = g.suspects(c), len(g.editedObjects()) == 1
		if !c.Traced && c.Finding != result.Tolerated {
			untraced = append(untraced, c)
		}
	}
	for _, e := range g.experiments {
		own := lo.Filter(untraced, func(c *result.Change, _ int) bool { return maps.Equal(c.Settings, e.settings) })
		if err := g.traceIn(ctx, e, own); err != nil {
			return err
		}
	}
	return nil
}

// suspects are the edited objects, the likeliest first: a workload's own, and then those that bear on all of them.
func (g *gate) suspects(c *result.Change) []string {
	_, workload, _ := strings.Cut(c.Measure, ":")
	shared := lo.Filter(g.editedObjects(), func(ref string, _ int) bool {
		return strings.Count(ref, "/") < 2 || strings.HasPrefix(ref, "daemonset/")
	})
	return lo.Union(g.editedOf(workload), shared, g.editedObjects())
}

func (g *gate) traceIn(ctx context.Context, e *experiment, changes []*result.Change) error {
	seeds := min(traceSeeds, len(e.baseRuns))
	// Each change has its first suspect tried before any has its second.
	suspects := lo.Uniq(lo.Interleave(lo.Map(changes, func(c *result.Change, _ int) []string { return c.EditedObjects })...))
	suspects = suspects[:min(len(suspects), g.extraLeft/seeds)]
	g.Plan(len(suspects) * seeds)
	undone := map[*result.Change]float64{} // by the best suspect so far
	for _, suspect := range suspects {
		reverted, err := e.next.WithObjectOf(e.base, suspect)
		if err != nil { // the other edits need this one
			continue
		}
		runs, err := g.run(ctx, lo.Range(seeds), reverted)
		if err != nil {
			return err
		}
		g.extraLeft -= seeds
		for _, c := range changes {
			if share := shareUndone(c, e.baseRuns[:seeds], e.nextRuns[:seeds], runs[0]); share > max(undone[c], 0.5) {
				undone[c], c.EditedObjects, c.Traced = share, []string{suspect}, true
			}
		}
	}
	return nil
}

// shareUndone is the share of a change that goes when an object is put back. It is 0 if these few seeds do not show
// most of the change to begin with.
func shareUndone(c *result.Change, base, next, reverted []result.Run) float64 {
	mean := func(runs []result.Run) float64 {
		return lo.MeanBy(runs, func(run result.Run) float64 { return valuesOf(&run)[c.Measure] })
	}
	before, after := mean(base), mean(next)
	share := 1 - math.Abs(mean(reverted)-before)/math.Abs(after-before)
	if (after-before)/(c.New-c.Base) < 0.5 || math.IsNaN(share) {
		return 0
	}
	return share
}

// valuesOf has every measure that a comparison may judge in a run.
func valuesOf(run *result.Run) map[string]float64 {
	values, e := run.Measures(), endingOf(run)
	for name, failed := range map[string]bool{
		result.Unfinished.Name: e.unfinished, result.Unsettled.Name: e.unsettled, result.Unmet.Name: e.unmet,
	} {
		values[name] = lo.Ternary(failed, 1.0, 0)
	}
	maps.Copy(values, overWorkloads(run, slices.Sorted(maps.Keys(run.Workloads))))
	return values
}
