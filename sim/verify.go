package sim

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

const verifySeeds = 3

// VerifyOptions adjust a verification.
type VerifyOptions struct {
	Seed       *int64 // the first seed; nil for the scenario's
	Seeds      int    // 0 for 3
	Workers    int    // runs at once; 0 for one on each core
	OnProgress func(done, total int)
}

// Verify runs a scenario on both engines. While the real controllers drive, each
// of their decisions is also put to the fast planners. That the engines differ
// is a result, not an error.
func Verify(ctx context.Context, scenario *scenarios.Scenario, opts VerifyOptions) (*result.Verification, error) {
	if !scenario.Spec().HasKarpenter() {
		return nil, errors.New("there is no NodePool, so no Karpenter runs and the engines have nothing to differ on; use run, or add a NodePool")
	}
	b, err := newBatch(scenario, nil, SweepOptions{
		Seed: opts.Seed, Seeds: cmp.Or(opts.Seeds, verifySeeds), Workers: opts.Workers, OnProgress: opts.OnProgress,
	})
	if err != nil {
		return nil, err
	}
	return b.verify(ctx, b.cells[0], b.Seeds)
}

func (b *batch) confirms(run *result.Run) bool {
	return *cmp.Or(b.Verify, new(slowToConfirm(run.Summary) == ""))
}

func (b *batch) verify(ctx context.Context, c cell, seeds int) (*result.Verification, error) {
	fastRuns, realRuns, checkers := make([]*result.Run, seeds), make([]*result.Run, seeds), make([][]*plan.DecisionChecker, seeds)
	b.progress(0, seeds)
	group, ctx := b.workers(ctx)
	for s := range seeds {
		group.Go(func() error {
			quick, real := b.trial(c, fastKarpenter, s), b.trial(c, realKarpenter, s)
			real.observer = func(f *karpenter.Fleet) karpenter.DecisionObserver {
				checkers[s] = append(checkers[s], plan.NewDecisionChecker(f))
				return checkers[s][len(checkers[s])-1]
			}
			// Both go on from the fast engine's start, so that a tie in building it does not set them apart.
			if _, err := real.settle(ctx); err != nil {
				return err
			}
			start, err := quick.settle(ctx)
			if err != nil {
				return err
			}
			if fastRuns[s], err = quick.runFrom(ctx, start); err != nil {
				return err
			}
			if realRuns[s], err = real.runFrom(ctx, start); err == nil {
				b.progress(1, 0)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	v := &result.Verification{
		APIVersion: result.APIVersion, Scenario: b.name, Karpenter: c.result(realRuns), Fast: c.result(fastRuns),
		Questions: []result.Question{}, MapOrderTies: mapOrderTies(c.scenario), Warnings: []string{},
	}
	for _, run := range fastRuns {
		v.Warnings = appendNew(v.Warnings, run.Warnings)
	}
	b.addDecisions(v, checkers)
	real, quick := v.Karpenter.Stats["rolloutSeconds"].P50, v.Fast.Stats["rolloutSeconds"].P50
	if real != nil && quick != nil {
		v.RolloutDifference = new(math.Round(1e5*(*quick-*real)/max(*real, 1e-3)) / 1e5)
	}
	endAlike := slices.EqualFunc(realRuns, fastRuns, func(a, b *result.Run) bool { return a.Outcome == b.Outcome })
	timesAlike := real == nil && quick == nil || v.RolloutDifference != nil && math.Abs(*v.RolloutDifference) <= result.Tolerance
	v.Agree = v.Differences == 0 && endAlike && timesAlike
	return v, nil
}

func (b *batch) addDecisions(v *result.Verification, checkers [][]*plan.DecisionChecker) {
	asked, acted := map[string]int{}, map[string]int{}
	for s, ofSeed := range checkers {
		for i, checker := range ofSeed {
			for topic, count := range checker.Compared {
				asked[topic] += count
				acted[topic] += checker.Acted[topic]
			}
			if d := checker.First; d != nil && v.FirstDifference == nil {
				v.FirstDifference = &result.Difference{Seed: b.firstSeed + int64(s), Seconds: d.At.Seconds(), Question: d.Question, Karpenter: d.Real, Fast: d.Fast}
				if i < len(ofSeed)-1 { // in the world of its own in which the start is built
					v.FirstDifference.Seconds = -leadIn.Seconds()
				}
			}
			v.Differences += checker.Differences
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(asked)) {
		v.Questions = append(v.Questions, result.Question{Topic: topic, Asked: asked[topic], Acted: acted[topic]})
	}
}
