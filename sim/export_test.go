package sim

import (
	"context"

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
