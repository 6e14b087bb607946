package sim

import (
	"context"
	"errors"
	"maps"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// Replay runs one seed of a sweep's cell again, with its Timeline, which sweeps
// do not keep. The scenario is the one that was swept. Only the fast engine is
// sure to repeat itself. onProgress may be nil.
func Replay(
	ctx context.Context, scenario *scenarios.Scenario, sweep *result.Sweep, of result.Cell, seed int64,
	onProgress func(result.Progress),
) (*result.Run, error) {
	settings, err := settingsOf(sweep, of)
	if err != nil {
		return nil, err
	}
	scenario, err = scenario.With(settings...)
	if err != nil {
		return nil, err
	}
	engine, err := world.FindEngine(sweep.Engine, scenario.Spec())
	if err != nil {
		return nil, err
	}
	job := batch.Job{
		Trial: world.Trial{Scenario: scenario.Spec(), Engine: engine, Seed: seed, Settings: settings}, Timeline: true,
		OnAdvance: asOneRun(onProgress),
	}
	return job.Run(ctx)
}

// settingsOf gives a cell as Scenario.With takes it.
func settingsOf(sweep *result.Sweep, of result.Cell) (settings []string, err error) {
	switch rec, tuning := sweep.Recommendation, sweep.Tuning; {
	case tuning == nil:
		for _, axis := range sweep.Axes {
			settings = append(settings, batch.SweepEdit(axis.Name, of.Settings[axis.Name]).Set...)
		}
		return settings, nil
	case rec != nil && maps.Equal(rec.Settings, of.Settings):
		return rec.Set, nil
	case tuning.ClosestMiss != nil && maps.Equal(tuning.ClosestMiss.Settings, of.Settings):
		return tuning.ClosestMiss.Set, nil
	}
	return nil, errors.New("of a tuning, only the recommendation or the closest miss can be replayed")
}
