// Package batch makes many runs: the cells of a grid (grid.go) by a row of seeds, on one pool of workers, with
// starting clusters shared between cells. A Job is one run, measured and diagnosed. Sweeps, their shards,
// verifications and tunings are all lists of jobs given to Batch.Run.
package batch

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

const defaultSeeds = 5

// Options are those of sim.SweepOptions that bear on how runs are made.
type Options struct {
	EngineName     string
	Seed           *int64
	Seeds, Workers int
	Verify         *bool
	OnProgress     func(done, total int)
	OnEvent        func(cell int, seed int64, e result.Event)
	// Real, if set, stands in for Karpenter's real controllers in a verification.
	Real *world.Engine
}

// Batch is a grid of cells on a row of seeds.
type Batch struct {
	Options
	Name      string
	Axes      []result.Axis
	Cells     []*Cell
	Engine    world.Engine
	FirstSeed int64
	// KeepStarts keeps every starting cluster for later jobs. Otherwise each is dropped once its seed is done.
	KeepStarts bool
	// OnDiagnosis is given to each job. Different runs call it concurrently.
	OnDiagnosis func(seed int64, d Diagnosis)

	starts map[startKey]func() (world.StartingCluster, error)

	mu          sync.Mutex
	done, total int
}

type startKey struct {
	scenario *spec.Scenario
	seed     int64
}

// New lays out the cells of a sweep over the axes. With no axis there is one cell.
func New(scenario *scenarios.Scenario, axes []result.Axis, opts Options) (*Batch, error) {
	s := scenario.Spec()
	b := &Batch{Options: opts, Name: scenario.Name(), Axes: axes, FirstSeed: *cmp.Or(opts.Seed, &s.Seed)}
	b.Seeds = cmp.Or(opts.Seeds, s.Sweep.Seeds, defaultSeeds)
	b.starts = map[startKey]func() (world.StartingCluster, error){}
	cells, err := gridSize(axes)
	if err != nil {
		return nil, err
	}
	if err := checkRuns(cells, b.Seeds); err != nil {
		return nil, err
	}
	b.Cells, err = Cross(scenario, axes, sweepEditOf, s)
	if err != nil {
		return nil, err
	}
	for _, c := range b.Cells {
		b.Engine, err = world.FindEngine(opts.EngineName, c.Scenario)
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Job is a cell on one of the batch's seeds, counted from 0.
func (b *Batch) Job(c *Cell, nthSeed int) *Job {
	trial := world.Trial{Scenario: c.Scenario, Engine: b.Engine, Seed: b.FirstSeed + int64(nthSeed), Settings: c.Set}
	return &Job{Trial: trial, startsAs: c.StartsAs, OnDiagnosis: b.OnDiagnosis}
}

// Run makes the jobs' runs on a pool of workers, beginning them in order. It stops at the first error.
func (b *Batch) Run(ctx context.Context, jobs []*Job) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(max(b.Workers, 0), runtime.GOMAXPROCS(0)))
	for i, job := range jobs {
		if !b.KeepStarts && i > 0 && job.Seed != jobs[i-1].Seed {
			clear(b.starts)
		}
		start := b.SharedStart(ctx, job)
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			run, err := job.runFromShared(ctx, start)
			if err == nil {
				job.Done(run)
			} else if job.label != nil && len(b.Cells) > 1 {
				err = fmt.Errorf("%w (with %s)", err, job.label())
			}
			return err
		})
	}
	return group.Wait()
}

// SharedStart returns a function that builds a job's starting cluster, once for all the jobs that share it.
func (b *Batch) SharedStart(ctx context.Context, job *Job) func() (world.StartingCluster, error) {
	key := startKey{job.startsAs, job.Seed}
	if b.starts[key] == nil {
		trial := world.Trial{Scenario: job.startsAs, Engine: b.Engine, Seed: job.Seed, Settings: job.Settings}
		b.starts[key] = sync.OnceValues(func() (world.StartingCluster, error) { return trial.BuildStart(ctx) })
	}
	return b.starts[key]
}

// Progress reports runs that are done, and runs that are newly planned.
func (b *Batch) Progress(done, planned int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.report(done, planned)
}

// ProgressShortOfTotal reports one more run, but stays short of a total that was only a guess.
func (b *Batch) ProgressShortOfTotal() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done+1 < b.total {
		b.report(1, 0)
	}
}

// Remaining is the number of planned runs that are not done. Ask it only between calls of Run.
func (b *Batch) Remaining() int { return b.total - b.done }

func (b *Batch) report(done, planned int) {
	b.done, b.total = b.done+done, b.total+planned
	if b.OnProgress != nil {
		b.OnProgress(b.done, b.total)
	}
}
