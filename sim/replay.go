package sim

import (
	"context"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// ReplayOptions say how runs are made again. Each is as in SweepOptions.
type ReplayOptions struct {
	Engine     string
	Workers    int
	OnProgress func(result.Progress)
}

// Replay makes some runs of a sweep again, each with its Timeline, which sweeps do not keep. The scenario is the
// one that was swept. Only the fast engine is sure to repeat itself.
func Replay(
	ctx context.Context, scenario *scenarios.Scenario, reruns []result.Rerun, opts ReplayOptions,
) ([]*result.Run, error) {
	b, err := batch.New(scenario, nil, batch.Options{
		EngineName: opts.Engine, Seeds: 1, Workers: opts.Workers, OnProgress: opts.OnProgress,
	})
	if err != nil {
		return nil, err
	}
	runs := make([]*result.Run, len(reruns))
	var jobs []*batch.Job
	for i, rerun := range reruns {
		edited, err := scenario.With(rerun.Set...)
		if err != nil {
			return nil, err
		}
		job := b.Job(&batch.Cell{Set: rerun.Set, Scenario: edited.Spec(), StartsAs: edited.Spec()}, 0)
		job.Seed, job.Timeline = rerun.Seed, true
		job.Done = func(run *result.Run) {
			runs[i] = run
			b.Finished()
		}
		jobs = append(jobs, job)
	}
	b.KeepStarts = true // the seeds are in no order
	b.Plan(len(jobs))
	if err := b.Run(ctx, jobs); err != nil {
		return nil, err
	}
	return runs, nil
}
