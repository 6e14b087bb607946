package sim

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// Replay runs one seed of a sweep's cell again, with its Timeline, which sweeps
// do not keep. The scenario is the one that was swept. Only the fast engine is
// sure to repeat itself.
func Replay(ctx context.Context, scenario *scenarios.Scenario, sweep *result.Sweep, of result.Cell, seed int64) (*result.Run, error) {
	settings, err := settingsOf(sweep, of)
	if err != nil {
		return nil, err
	}
	if scenario, err = scenario.With(settings...); err != nil {
		return nil, err
	}
	b, err := newBatch(scenario, nil, SweepOptions{Engine: sweep.Engine, Seed: &seed, Seeds: 1})
	if err != nil {
		return nil, err
	}
	t := b.trial(b.cells[0], b.engine, 0)
	t.timeline, t.settings = true, settings
	return t.run(ctx)
}

// settingsOf gives a cell as Scenario.With takes it.
func settingsOf(sweep *result.Sweep, of result.Cell) (settings []string, err error) {
	switch rec, tuning := sweep.Recommendation, sweep.Tuning; {
	case tuning == nil:
		for _, axis := range sweep.Axes {
			settings = append(settings, cmp.Or(pacingPaths[axis.Name], axis.Name)+"="+of.Settings[axis.Name])
		}
		return settings, nil
	case rec != nil && maps.Equal(rec.Settings, of.Settings):
		return rec.Set, nil
	case tuning.ClosestMiss != nil && maps.Equal(tuning.ClosestMiss.Settings, of.Settings):
		return tuning.ClosestMiss.Set, nil
	}
	return nil, errors.New("of a tuning, only the recommendation or the closest miss can be replayed")
}
