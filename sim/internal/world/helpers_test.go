package world_test

import (
	"cmp"
	"context"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

func jobOf(scenario *scenarios.Scenario, opts sim.Options) (*batch.Job, error) {
	s := scenario.Spec()
	engine, err := world.FindEngine(opts.Engine, s)
	return &batch.Job{Trial: world.Trial{Scenario: s, Engine: engine, Seed: *cmp.Or(opts.Seed, &s.Seed)}, OnEvent: opts.OnEvent}, err
}

// runEveryPoll is sim.Run without the skipping of polls at which nothing can have changed.
func runEveryPoll(ctx context.Context, scenario *scenarios.Scenario, opts sim.Options) (*result.Run, error) {
	job, err := jobOf(scenario, opts)
	if err != nil {
		return nil, err
	}
	job.Options.EveryPoll = true
	return job.Run(ctx)
}

// runFromFastStart is sim.Run from the starting cluster that the fast engine builds, as in a verification.
func runFromFastStart(ctx context.Context, scenario *scenarios.Scenario, opts sim.Options) (*result.Run, error) {
	job, err := jobOf(scenario, opts)
	if err != nil {
		return nil, err
	}
	quick := job.Trial
	quick.Engine = world.Fast
	start, err := quick.BuildStart(ctx)
	if err != nil {
		return nil, err
	}
	return job.RunFrom(ctx, start)
}
