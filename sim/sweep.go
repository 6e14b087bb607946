package sim

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/fix"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// SweepOptions adjust a sweep. The zero value runs the scenario's own `sweep`.
type SweepOptions struct {
	Engine string // one of Engines; "" for the default
	Seed   *int64 // the first seed; nil for the scenario's
	Seeds  int    // runs in each cell; 0 for the scenario's sweep.seeds, or else 5
	// Budgets ("3", "10%") and Intervals ("0s", "5m") replace the scenario's. If
	// neither they nor the scenario give an axis, a rollout is swept over a small default grid.
	Budgets, Intervals []string
	Workers            int // runs at once; 0 for one on each core
	// Verify says whether a sweep on the fast engine confirms its fastest cell on
	// the real controllers. If nil it does so for small clusters, as far as a bounded amount of work goes.
	Verify *bool
	// NoFixes keeps Repeat from simulating fixes. A sweep never does.
	NoFixes bool
	// OnProgress is called before the first run and as the runs advance, never concurrently.
	OnProgress func(result.Progress)
	// OnAnswer is called with the result as it stands before a confirmation begins, and must not keep or change it.
	// A tuning calls it again if the real controllers refute one winner and another is to be confirmed.
	OnAnswer func(*result.Sweep)
	// OnEvent is called with each line of each run's event log. Different runs call it concurrently.
	OnEvent func(cell int, seed int64, e result.Event)

	// Shard, if set, makes Sweep run only that part, for Merge to join with the others.
	Shard *Shard
	// Checkpoint, if set, lets Sweep carry on where the same sweep was stopped.
	Checkpoint Checkpoint

	real     *world.Engine // a test's stand-in for the real controllers
	maxReads int64         // and for their share of the work
}

func (o SweepOptions) batch() batch.Options {
	return batch.Options{
		EngineName: o.Engine, Seed: o.Seed, Seeds: o.Seeds, Workers: o.Workers, Verify: o.Verify,
		OnProgress: o.OnProgress, OnAnswer: o.OnAnswer, OnEvent: o.OnEvent, Real: o.real, MaxReads: o.maxReads,
	}
}

// Shard is one of Count parts of a sweep. Index counts from 0.
type Shard struct{ Index, Count int }

// Check refuses a shard that no sweep has.
func (s Shard) Check() error { return batch.Shard(s).Check() }

// Checkpoint keeps a sweep's runs as they finish, for the same sweep to carry on from.
type Checkpoint interface {
	// Open is called once, before the others, with a fingerprint of the input, settings, engine, shard and version.
	Open(fingerprint string)
	// Load returns the run that was saved under this fingerprint, or nil.
	Load(cell int, seed int64) *result.Run
	// Save is called concurrently. It must not change the run.
	Save(cell int, run *result.Run)
}

var defaultAxes = []result.Axis{
	{Name: batch.BudgetAxis, Values: []string{"1", "10%", "25%"}},
	{Name: batch.IntervalAxis, Values: []string{"0s", "5m", "15m"}},
}

// Sweep runs every combination of the settings on the same seeds. If the
// context is cancelled it returns the runs that had finished, marked
// Interrupted, and no error.
func Sweep(ctx context.Context, scenario *scenarios.Scenario, opts SweepOptions) (*result.Sweep, error) {
	axes := writtenAxes(scenario, opts)
	if len(axes) == 0 && scenario.Spec().MayDrift() {
		axes = defaultAxes
	}
	charts, err := chartsAgainst(axes, scenario.Spec().Sweep.Charts)
	if err != nil {
		return nil, err
	}
	b, err := batch.New(scenario, axes, opts.batch())
	if err != nil {
		return nil, err
	}
	shard := batch.Shard(*cmp.Or(opts.Shard, &Shard{Count: 1}))
	if err := shard.Check(); err != nil {
		return nil, err
	}
	input := sync.OnceValue(func() string { return b.InputFingerprint(scenario) })
	if opts.Checkpoint != nil {
		opts.Checkpoint.Open(b.Fingerprint(input(), shard))
	}
	out, err := b.Sweep(ctx, shard, opts.Checkpoint)
	if err != nil {
		return nil, err
	}
	out.Charts = charts
	if opts.Shard != nil {
		b.MarkAsShard(out, shard, input())
	} else {
		b.Conclude(ctx, out, func(i int) bool { return b.Cells[i].Scenario.HasKarpenter() })
	}
	return out, nil
}

// Repeat is Sweep with no axes and no verification: one cell, the scenario as it stands.
// Fixes are simulated for the run that has the worst finding.
func Repeat(ctx context.Context, scenario *scenarios.Scenario, opts SweepOptions) (*result.Sweep, error) {
	b, err := batch.New(scenario, []result.Axis{}, opts.batch())
	if err != nil {
		return nil, err
	}
	diagnoses := make([]batch.Diagnosis, b.Seeds)
	b.OnDiagnosis = func(seed int64, d batch.Diagnosis) { diagnoses[seed-b.FirstSeed] = d }
	out, err := b.Sweep(ctx, batch.Shard{Count: 1}, nil)
	if err != nil {
		return nil, err
	}
	runs := out.Cells[0].Runs
	for i := range runs {
		fix.Locate(scenario, &runs[i])
	}
	worst := fix.Worst(runs)
	if worst == nil || opts.NoFixes {
		return out, nil
	}
	search := fix.NewSearch(ctx, scenario, worst, diagnoses[worst.Seed-b.FirstSeed])
	if err := search.FindFixes(); err != nil && ctx.Err() == nil {
		return nil, err
	}
	return out, nil
}

// writtenAxes are those of the options or else of the scenario.
func writtenAxes(scenario *scenarios.Scenario, opts SweepOptions) []result.Axis {
	axes, written := []result.Axis{}, scenario.Spec().Sweep
	add := func(name string, values, override []string) {
		if override != nil {
			values = override
		}
		if len(values) > 0 {
			axis := result.Axis{Name: name}
			for _, value := range values {
				axis.Values = append(axis.Values, strings.TrimSpace(value))
			}
			axes = append(axes, axis)
		}
	}
	add(batch.BudgetAxis, written.Budgets, opts.Budgets)
	add(batch.IntervalAxis, written.Intervals, opts.Intervals)
	for _, axis := range written.Vary {
		add(axis.Path, axis.Values, nil)
	}
	return axes
}

// chartsAgainst gives a chart that names no axis one for each.
func chartsAgainst(axes []result.Axis, asked []result.Chart) (charts []result.Chart, err error) {
	names := lo.Map(axes, func(axis result.Axis, _ int) string { return axis.Name })
	for _, chart := range asked {
		found := false
		for _, name := range names {
			if chart.Axis == "" || chart.Axis == name {
				charts, found = append(charts, result.Chart{Measure: chart.Measure, Axis: name}), true
			}
		}
		if !found {
			return nil, fmt.Errorf("sweep.chart: %s has no such axis to be drawn against; "+
				"the sweep's are %q, and sweep.vary or --vary adds one",
				strings.TrimSuffix(chart.Measure+"@"+chart.Axis, "@"), names)
		}
	}
	return charts, nil
}
