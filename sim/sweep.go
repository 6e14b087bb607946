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

const defaultSeeds = 5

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
	// the real controllers. If nil it does so where that is quick.
	Verify *bool
	// OnProgress is called before the first run and after each, never concurrently.
	OnProgress func(done, total int)

	// Shard, if set, makes Sweep run only that part, for Merge to join with the others.
	Shard *Shard
	// Checkpoint, if set, lets Sweep carry on where the same sweep was stopped.
	Checkpoint Checkpoint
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
	b, err := newBatch(scenario, axes, opts)
	if err != nil {
		return nil, err
	}
	if b.shard = *cmp.Or(opts.Shard, &b.shard); b.shard.Check() != nil {
		return nil, b.shard.Check()
	}
	input := sync.OnceValue(func() string { return b.inputFingerprint(scenario) })
	if b.checkpoint = opts.Checkpoint; b.checkpoint != nil {
		b.checkpoint.Open(b.fingerprint(input()))
	}
	out, err := b.sweep(ctx)
	if err != nil {
		return nil, err
	}
	if out.Charts = charts; opts.Shard != nil {
		b.markAsShard(out, input())
	} else {
		b.conclude(ctx, out, func(i int) bool { return b.cells[i].scenario.HasKarpenter() })
	}
	return out, nil
}

// conclude does what needs every run, whether they were made here or in shards.
func (b *batch) conclude(ctx context.Context, out *result.Sweep, hasKarpenter func(cell int) bool) {
	if len(b.axes) == 0 {
		out.Warnings = append(out.Warnings, "Only the seeds were swept: nothing drifts, so budgets and intervals would change nothing. Give an axis with sweep.vary or --vary.")
	} else if !out.Interrupted && out.Engine == fastKarpenter.name {
		b.confirmSweep(ctx, out, hasKarpenter)
	}
}

// Repeat is Sweep with no axes and no verification: one cell, the scenario as it stands.
func Repeat(ctx context.Context, scenario *scenarios.Scenario, opts SweepOptions) (*result.Sweep, error) {
	b, err := newBatch(scenario, []result.Axis{}, opts)
	if err != nil {
		return nil, err
	}
	return b.sweep(ctx)
}

// batch is a grid of cells on a row of seeds.
type batch struct {
	SweepOptions
	name      string
	axes      []result.Axis
	cells     []cell
	engine    engineKind
	firstSeed int64
	// Only Sweep takes these from the options.
	shard      Shard
	checkpoint Checkpoint

	mu          sync.Mutex
	done, total int
}

func newBatch(scenario *scenarios.Scenario, axes []result.Axis, opts SweepOptions) (b *batch, err error) {
	b = &batch{SweepOptions: opts, name: scenario.Name(), axes: axes, firstSeed: firstSeed(scenario, opts.Seed), shard: Shard{Count: 1}}
	b.Seeds = cmp.Or(opts.Seeds, scenario.Spec().Sweep.Seeds, defaultSeeds)
	cells, err := gridSize(axes)
	if err != nil {
		return nil, err
	}
	if err := checkRuns(cells, b.Seeds); err != nil {
		return nil, err
	}
	if b.cells, err = expand(scenario, axes); err != nil {
		return nil, err
	}
	for _, c := range b.cells {
		if b.engine, err = findEngine(opts.Engine, c.scenario); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// progress reports runs that are done, and runs that are newly planned.
func (b *batch) progress(done, planned int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done, b.total = b.done+done, b.total+planned; b.OnProgress != nil {
		b.OnProgress(b.done, b.total)
	}
}

func (b *batch) workers(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(max(b.Workers, 0), runtime.GOMAXPROCS(0)))
	return group, ctx
}

func (b *batch) trial(c cell, engine engineKind, nthSeed int) *trial {
	return &trial{scenario: c.scenario, engine: engine, seed: b.firstSeed + int64(nthSeed), settings: c.settings}
}

func (b *batch) sweep(ctx context.Context) (*result.Sweep, error) {
	runs, err := b.runAll(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	out := &result.Sweep{
		APIVersion: result.APIVersion, Engine: b.engine.name, Scenario: b.name, Axes: b.axes, Seeds: b.Seeds,
		Interrupted: b.done < b.total,
	}
	assumptions, warnings := make([][]string, len(b.cells)), make([][]string, len(b.cells))
	for i, c := range b.cells {
		done := c.result(runs[i])
		assumptions[i], warnings[i] = c.scenario.Assumptions, slices.Clone(c.scenario.Warnings)
		for _, run := range done.Runs {
			warnings[i] = appendNew(warnings[i], run.Warnings)
		}
		out.Cells = append(out.Cells, done)
	}
	out.Assumptions, out.Warnings = b.attribute(assumptions), b.attribute(warnings)
	return out, nil
}

// result gathers a cell's runs, of which those that did not finish are nil.
func (c cell) result(runs []*result.Run) result.Cell {
	done := result.Cell{
		Settings: c.values, IntervalSeconds: c.scenario.Karpenter.DriftInterval.Seconds(),
		Budgets: budgetsOf(c.scenario), WhatIf: c.scenario.Karpenter.WhatIfs(), Runs: []result.Run{},
	}
	for _, run := range runs {
		if run != nil {
			done.Runs = append(done.Runs, *run)
		}
	}
	if done.Stats = summarise(done.Runs); len(done.Runs) > 0 {
		done.Checks = check(c.scenario.Expect, done.Stats)
	}
	return done
}

// runAll goes seed by seed, so that a sweep cut short still covers its grid. It returns the runs by cell and seed.
func (b *batch) runAll(ctx context.Context) ([][]*result.Run, error) {
	shardOf := deal(len(b.cells), b.Seeds, b.shard.Count)
	runs := b.resume(shardOf)
	group, ctx := b.workers(ctx)
	for s := 0; s < b.Seeds && ctx.Err() == nil; s++ {
		starts := map[string]func() (layout, error){}
		for i, c := range b.cells {
			if runs[i][s] != nil || shardOf(i, s) != b.shard.Index {
				continue
			}
			t := b.trial(c, b.engine, s)
			if starts[c.start] == nil {
				starts[c.start] = sync.OnceValues(func() (layout, error) { return t.settle(ctx) })
			}
			settled := starts[c.start]
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				start, err := settled()
				if err == nil {
					runs[i][s], err = t.runFrom(ctx, start)
				}
				if err == nil {
					if b.checkpoint != nil {
						b.checkpoint.Save(i, runs[i][s])
					}
					b.progress(1, 0)
				} else if len(b.cells) > 1 {
					err = fmt.Errorf("%w (with %s)", err, b.describe(b.cells[i:i+1]))
				}
				return err
			})
		}
	}
	return runs, group.Wait()
}

// resume plans this shard's runs, and returns by cell and seed those that the checkpoint has.
func (b *batch) resume(shardOf func(cell, nthSeed int) int) [][]*result.Run {
	runs, done, planned := make([][]*result.Run, len(b.cells)), 0, 0
	for i, c := range b.cells {
		runs[i] = make([]*result.Run, b.Seeds)
		for s := range b.Seeds {
			if shardOf(i, s) != b.shard.Index {
				continue
			}
			if planned++; b.checkpoint == nil {
				continue
			}
			if run := b.checkpoint.Load(i, b.firstSeed+int64(s)); run != nil {
				run.Scenario = c.scenario.Name // it may come from a path, which the fingerprint leaves out
				runs[i][s], done = run, done+1
			}
		}
	}
	b.progress(done, planned)
	return runs
}

func appendNew(list, more []string) []string {
	for _, line := range more {
		if !slices.Contains(list, line) {
			list = append(list, line)
		}
	}
	return list
}
