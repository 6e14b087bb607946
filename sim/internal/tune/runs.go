package tune

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// trial is a run, with the dips that it had.
type trial struct {
	result.Run
	nthSeed int // counted from the batch's first
	dips    measure.Dips
	// With a freeze it also has its drains, and for how long each pool waited for the freeze to end.
	drains        measure.Drains
	frozenSeconds map[string]float64
}

// runKey is the same for runs that would come out the same.
type runKey struct {
	settings string
	nthSeed  int
}

// cell is a setting of the whole cluster, and the runs that it has had.
type cell struct {
	*batch.Cell
	frozenCell
	picks  []*candidate   // one for each poolGroup; none for today's settings
	trials map[int]*trial // by nthSeed
	seeds  int            // the search's seeds are those below; the rest are fresh

	// overturned is set once a confirmation has shown that the search was wrong, on the runs in counterevidence.
	overturned      result.Verdict
	counterevidence []*trial
}

func (c *cell) allTrials() []*trial {
	return lo.Map(slices.Sorted(maps.Keys(c.trials)), func(nth, _ int) *trial { return c.trials[nth] })
}

// searched are its trials on the search's seeds.
func (c *cell) searched() []*trial {
	return lo.Filter(c.allTrials(), func(t *trial, _ int) bool { return t.nthSeed < c.seeds })
}

func runsOf(trials []*trial) []result.Run {
	return lo.Map(trials, func(t *trial, _ int) result.Run { return t.Run })
}

func seedRange(first, seeds int) []int { return lo.RangeFrom(first, seeds) }

// run gives a cell's trials on some seeds, and makes those that no cell with its settings has had.
func (t *tuner) run(ctx context.Context, c *cell, seeds []int) ([]*trial, error) {
	settings := strings.Join(c.Set, "\n")
	trials := make([]*trial, len(seeds))
	var jobs []*batch.Job
	for i, nth := range seeds {
		trials[i] = t.made[runKey{settings, nth}]
		if trials[i] != nil {
			continue
		}
		job, made := t.Job(c.Cell, nth), &trial{nthSeed: nth}
		job.OnStart = func(_ *world.World, meter *measure.Meter) {
			made.dips = meter.FollowDips()
			if len(t.freezes) > 0 {
				made.drains = meter.FollowDrains()
			}
		}
		job.Done = func(run *result.Run) {
			made.Run, trials[i] = *run, made
			t.FinishedShortOfTotal()
		}
		jobs = append(jobs, job)
	}
	if err := t.Run(ctx, jobs); err != nil {
		return nil, err
	}
	for _, made := range trials {
		t.made[runKey{settings, made.nthSeed}] = made
		made.frozenSeconds = lo.Assign(made.frozenSeconds, c.closings.waitsIn(made))
		c.trials = lo.Assign(c.trials, map[int]*trial{made.nthSeed: made})
	}
	return trials, nil
}
