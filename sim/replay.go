package sim

import (
	"context"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// Replay runs one seed of a sweep's cell again, with its Timeline, which sweeps
// do not keep. The scenario is the one that was swept. Only the fast engine is
// sure to repeat itself.
func Replay(ctx context.Context, scenario *scenarios.Scenario, sweep *result.Sweep, of result.Cell, seed int64) (*result.Run, error) {
	var axes []result.Axis
	for _, axis := range sweep.Axes {
		if value, set := of.Settings[axis.Name]; set {
			axes = append(axes, result.Axis{Name: axis.Name, Values: []string{value}})
		}
	}
	b, err := newBatch(scenario, axes, SweepOptions{Engine: sweep.Engine, Seed: &seed, Seeds: 1})
	if err != nil {
		return nil, err
	}
	t := b.trial(b.cells[0], b.engine, 0)
	t.timeline = true
	return t.run(ctx)
}
