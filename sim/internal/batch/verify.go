package batch

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// VerifySeeds is the number of seeds in a verification, unless more or fewer are asked for.
const VerifySeeds = 3

// VerifyCell runs a cell on both engines, from the starting clusters of the batch's, which must be the fast one.
func (b *Batch) VerifyCell(ctx context.Context, c *Cell, seeds int) (_ *result.Verification, err error) {
	realEngine := *cmp.Or(b.Real, &world.Real)
	// Each run catches its own panic. This is for one in comparing them.
	defer (&world.Trial{Engine: realEngine, Seed: b.FirstSeed, Settings: c.Set}).Catch(&err)

	fastRuns, realRuns := make([]result.Run, seeds), make([]result.Run, seeds)
	checkers := make([][]*plan.DecisionChecker, seeds)
	var jobs []*Job
	for s := range seeds {
		quick, real := b.Job(c, s), b.Job(c, s)
		quick.Done = func(run *result.Run) { fastRuns[s] = *run }
		real.Done = func(run *result.Run) {
			realRuns[s] = *run
			b.Progress(1, 0)
		}
		real.Engine = realEngine
		real.Observer = func(f *karpenter.Fleet) karpenter.DecisionObserver {
			checkers[s] = append(checkers[s], plan.NewDecisionChecker(f))
			return checkers[s][len(checkers[s])-1]
		}
		jobs = append(jobs, quick, real)
	}
	b.Progress(0, seeds)
	if err := b.Run(ctx, jobs); err != nil {
		return nil, err
	}
	v := &result.Verification{
		APIVersion: result.APIVersion, Scenario: b.Name, Karpenter: c.Result(realRuns), Fast: c.Result(fastRuns),
		KarpenterVersion: c.Scenario.KarpenterVersion(),
		Questions:        []result.Question{}, MapOrderTies: diagnose.MapOrderTies(c.Scenario), Warnings: Warnings(fastRuns),
	}
	b.addDecisions(v, checkers)
	real, quick := v.Karpenter.Stats["rolloutSeconds"].P50, v.Fast.Stats["rolloutSeconds"].P50
	if real != nil && quick != nil {
		v.RolloutDifference = new(math.Round(1e5*(*quick-*real)/max(*real, 1e-3)) / 1e5)
	}
	endAlike := slices.EqualFunc(realRuns, fastRuns, func(a, b result.Run) bool { return a.Outcome == b.Outcome })
	timesAlike := real == nil && quick == nil ||
		v.RolloutDifference != nil && math.Abs(*v.RolloutDifference) <= result.Tolerance
	v.Agree = v.Differences == 0 && endAlike && timesAlike
	return v, nil
}

func (b *Batch) addDecisions(v *result.Verification, checkers [][]*plan.DecisionChecker) {
	asked, acted := map[string]int{}, map[string]int{}
	for s, ofSeed := range checkers {
		for i, checker := range ofSeed {
			for topic, count := range checker.Compared {
				asked[topic] += count
				acted[topic] += checker.Acted[topic]
			}
			if d := checker.First; d != nil && v.FirstDifference == nil {
				v.FirstDifference = &result.Difference{
					Seed: b.FirstSeed + int64(s), Seconds: d.At.Seconds(), Question: d.Question, Karpenter: d.Real,
					Fast: d.Fast,
				}
				if i < len(ofSeed)-1 { // in the world of its own in which the start is built
					v.FirstDifference.Seconds = -world.LeadIn.Seconds()
				}
			}
			v.Differences += checker.Differences
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(asked)) {
		v.Questions = append(v.Questions, result.Question{Topic: topic, Asked: asked[topic], Acted: acted[topic]})
	}
}
