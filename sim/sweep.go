package sim

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	defaultSeeds = 5
	maxRuns      = 100_000
)

// SweepOptions adjust a sweep. The zero value runs the scenario's own `sweep`.
type SweepOptions struct {
	Engine string // one of Engines; "" for the default
	Seed   *int64 // the first seed; nil for the scenario's
	Seeds  int    // runs in each cell; 0 for the scenario's sweep.seeds, or else 5
	// Budgets ("3", "10%") and Intervals ("0s", "5m") replace the scenario's. If
	// neither they nor the scenario give an axis, a small default grid is swept.
	Budgets, Intervals []string
	Workers            int // runs at once; 0 for one on each core
	// OnProgress is called before the first run and after each, never concurrently.
	OnProgress func(done, total int)
}

// Sweep runs every combination of the settings on the same seeds. If the
// context is cancelled it returns the runs that had finished, marked
// Interrupted, and no error.
func Sweep(ctx context.Context, scenario *scenarios.Scenario, opts SweepOptions) (*result.Sweep, error) {
	axes := writtenAxes(scenario, opts)
	if len(axes) == 0 {
		axes = defaultAxes
	}
	return sweep(ctx, scenario, axes, opts)
}

// Repeat is Sweep with no axes: one cell, the scenario as it stands.
func Repeat(ctx context.Context, scenario *scenarios.Scenario, opts SweepOptions) (*result.Sweep, error) {
	return sweep(ctx, scenario, []result.Axis{}, opts)
}

func sweep(ctx context.Context, scenario *scenarios.Scenario, axes []result.Axis, opts SweepOptions) (*result.Sweep, error) {
	engine, err := findEngine(opts.Engine)
	if err != nil {
		return nil, err
	}
	cells, err := expand(scenario, axes)
	if err != nil {
		return nil, err
	}
	seeds := cmp.Or(opts.Seeds, scenario.Spec().Sweep.Seeds, defaultSeeds)
	if seeds < 1 || seeds > maxRuns/len(cells) {
		return nil, fmt.Errorf("%d cells of %d seeds each are outside the limit of 1 to %d runs", len(cells), seeds, maxRuns)
	}
	runs, err := runAll(ctx, cells, engine, firstSeed(scenario, opts.Seed), seeds, opts)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}

	out := &result.Sweep{
		APIVersion: result.APIVersion, Engine: engine.name, Scenario: scenario.Name(), Axes: axes, Seeds: seeds,
		Assumptions: []string{}, Warnings: []string{},
	}
	for i, c := range cells {
		done := result.Cell{
			Settings: c.values, IntervalSeconds: c.scenario.Karpenter.DriftInterval.Seconds(),
			Budgets: budgetsOf(c.scenario), WhatIf: c.scenario.Karpenter.WhatIfs(), Runs: []result.Run{},
		}
		out.Assumptions, out.Warnings = appendNew(out.Assumptions, c.scenario.Assumptions), appendNew(out.Warnings, c.scenario.Warnings)
		for _, run := range runs[i] {
			if run == nil {
				out.Interrupted = true
				continue
			}
			done.Runs, out.Warnings = append(done.Runs, *run), appendNew(out.Warnings, run.Warnings)
		}
		if done.Stats = summarise(done.Runs); len(done.Runs) > 0 {
			done.Checks = check(c.scenario.Expect, done.Stats)
		}
		out.Cells = append(out.Cells, done)
	}
	return out, nil
}

// runAll goes seed by seed, so that a sweep cut short still covers its grid. It
// returns the runs by cell and seed, with nil for those that did not finish.
func runAll(ctx context.Context, cells []cell, engine engineKind, firstSeed int64, seeds int, opts SweepOptions) ([][]*result.Run, error) {
	runs := make([][]*result.Run, len(cells))
	for i := range runs {
		runs[i] = make([]*result.Run, seeds)
	}
	var mu sync.Mutex
	done := 0
	progress := func(more int) {
		mu.Lock()
		defer mu.Unlock()
		if done += more; opts.OnProgress != nil {
			opts.OnProgress(done, len(cells)*seeds)
		}
	}
	progress(0)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(max(opts.Workers, 0), runtime.GOMAXPROCS(0)))
	for s := 0; s < seeds && ctx.Err() == nil; s++ {
		starts := map[string]func() (layout, error){}
		for i, c := range cells {
			t := &trial{scenario: c.scenario, engine: engine, seed: firstSeed + int64(s), settings: c.settings}
			if starts[c.start] == nil {
				starts[c.start] = sync.OnceValues(func() (layout, error) { return t.settle(ctx) })
			}
			settled := starts[c.start]
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				start, err := settled()
				if err != nil {
					return err
				}
				if runs[i][s], err = t.runFrom(ctx, start); err == nil {
					progress(1)
				}
				return err
			})
		}
	}
	return runs, group.Wait()
}

func appendNew(list, more []string) []string {
	for _, line := range more {
		if !slices.Contains(list, line) {
			list = append(list, line)
		}
	}
	return list
}
