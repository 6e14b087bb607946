package compare

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// experiment is something that is done to both sides, on the same seeds.
type experiment struct {
	settings   map[string]string // what tells it from another
	base, next *scenarios.Scenario
	baseRuns   []result.Run
	nextRuns   []result.Run
}

// layExperiments has the scenario as it stands, and an AMI rollout if that holds none.
func (g *gate) layExperiments() error {
	base, next := g.base.Spec(), g.next.Spec()
	asItStands := &experiment{settings: map[string]string{}, base: g.base.Scenario, next: g.next.Scenario}
	if base.MayDrift() && next.MayDrift() || !base.HasKarpenter() || !next.HasKarpenter() {
		g.experiments = []*experiment{asItStands}
		return nil
	}
	withRollout := func(s side) (*scenarios.Scenario, error) {
		if s.Spec().MayDrift() {
			return s.Scenario, nil
		}
		return s.WithRollout()
	}
	var badBase, badNext error
	rollout := &experiment{settings: map[string]string{}}
	rollout.base, badBase = withRollout(g.base)
	rollout.next, badNext = withRollout(g.next)
	g.experiments = []*experiment{rollout}
	somethingHappens := next.RunToEnd || next.DemandUntil > 0 || len(next.Events)+len(next.Expect) > 0
	if somethingHappens && !base.MayDrift() && !next.MayDrift() {
		rollout.settings["rollout"], asItStands.settings["rollout"] = "added", "none"
		g.experiments = append(g.experiments, asItStands)
	}
	return cmp.Or(badBase, badNext)
}

// untilSettled doubles the seeds, twice at most, for as long as a change is in doubt and none has been shown.
func (g *gate) untilSettled(ctx context.Context, base, next Manifests) (out *result.Comparison, err error) {
	looks := lo.Uniq([]int{min(max(g.Seeds/4, 5), g.Seeds), min(max(g.Seeds/2, 5), g.Seeds), g.Seeds})
	// Each look has its share of the chance of a false alarm.
	g.opts.looks, g.opts.isEdited = len(looks), func(workload string) bool { return len(g.editedOf(workload)) > 0 }
	for _, seeds := range looks {
		before, after := unrun(base), unrun(next)
		g.Plan(2 * len(g.experiments) * (seeds - len(g.experiments[0].baseRuns)))
		for _, e := range g.experiments {
			if err := g.extend(ctx, e, seeds); err != nil {
				return nil, err
			}
			before.Cells = append(before.Cells, result.Cell{Settings: e.settings, Runs: e.baseRuns})
			after.Cells = append(after.Cells, result.Cell{Settings: e.settings, Runs: e.nextRuns})
		}
		after.Scenario = before.Scenario // the names follow the folders, which differ
		out, err = judgeResults(before, after, g.opts)
		if err != nil {
			return nil, err
		}
		out.Scenario, out.Seeds = next.Scenario.Name(), seeds
		if slices.ContainsFunc(out.Changes, isSureHarm) || !slices.ContainsFunc(out.Changes, g.inDoubt) {
			break
		}
	}
	return out, nil
}

// inDoubt reports whether a change that has not been shown to be a regression may yet be one.
func (g *gate) inDoubt(c result.Change) bool {
	if c.Finding == result.Regression || c.Finding == result.Same || c.Low == nil {
		return false
	}
	worst := lo.Ternary(result.ComparedMeasure(c.Measure).Worse > 0, *c.High, -*c.Low)
	return worst > g.opts.Tolerance*c.Base
}

func (g *gate) extend(ctx context.Context, e *experiment, seeds int) error {
	more, err := g.run(ctx, lo.RangeFrom(len(e.baseRuns), seeds-len(e.baseRuns)), e.base, e.next)
	if err == nil {
		e.baseRuns, e.nextRuns = append(e.baseRuns, more[0]...), append(e.nextRuns, more[1]...)
	}
	return err
}

// run gives the runs of each scenario on some seeds, counted from the first.
func (g *gate) run(ctx context.Context, seeds []int, each ...*scenarios.Scenario) ([][]result.Run, error) {
	runs := lo.Times(len(each), func(int) []result.Run { return make([]result.Run, len(seeds)) })
	var jobs []*batch.Job
	for i, nth := range seeds {
		for j, scenario := range each {
			job := g.Job(&batch.Cell{Scenario: scenario.Spec(), StartsAs: scenario.Spec()}, nth)
			job.Timeline = g.opts.Timelines && nth == 0
			job.Done = func(run *result.Run) {
				runs[j][i] = *run
				g.Finished()
			}
			jobs = append(jobs, job)
		}
	}
	g.runs += len(jobs)
	return runs, g.Run(ctx, jobs)
}
