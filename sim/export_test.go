package sim

import (
	"context"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// RunEveryPoll is Run without the skipping of polls at which nothing can have changed.
func RunEveryPoll(ctx context.Context, scenario *scenarios.Scenario, opts Options) (*result.Run, error) {
	engine, err := findEngine(opts.Engine, scenario.Spec())
	if err != nil {
		return nil, err
	}
	t := trial{scenario: scenario.Spec(), engine: engine, seed: firstSeed(scenario, opts.Seed), onEvent: opts.OnEvent}
	t.options.EveryPoll = true
	return t.run(ctx)
}

// RunFromFastStart is Run from the starting cluster that the fast engine builds, as in Verify.
func RunFromFastStart(ctx context.Context, scenario *scenarios.Scenario, opts Options) (*result.Run, error) {
	t := trial{scenario: scenario.Spec(), engine: fastKarpenter, seed: firstSeed(scenario, opts.Seed), onEvent: opts.OnEvent}
	start, err := t.settle(ctx)
	if err != nil {
		return nil, err
	}
	if t.engine, err = findEngine(opts.Engine, t.scenario); err != nil {
		return nil, err
	}
	return t.runFrom(ctx, start)
}

// FirstDifference compares decisions as Verify does, through a observer that a test may corrupt.
func FirstDifference(ctx context.Context, scenario *scenarios.Scenario, corrupt func(karpenter.DecisionObserver) karpenter.DecisionObserver) (*plan.Difference, error) {
	var checker *plan.DecisionChecker
	t := trial{scenario: scenario.Spec(), engine: realKarpenter, seed: 1, observer: func(f *karpenter.Fleet) karpenter.DecisionObserver {
		checker = plan.NewDecisionChecker(f)
		return corrupt(checker)
	}}
	_, err := t.run(ctx)
	return checker.First, err
}
