// Package batch makes many runs: the cells of a grid (grid.go) by a row of seeds, on one pool of workers, with
// starting clusters shared between cells. A Job is one run, measured and diagnosed. Sweeps, their shards,
// verifications and tunings are all lists of jobs given to Batch.Run.
//
// Batch.starts keeps each starting cluster, by scenario and seed. Run clears it, unless KeepStarts is set.
package batch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"sync"

	"github.com/samber/lo"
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
	OnProgress     func(result.Progress)
	OnAnswer       func(*result.Sweep)
	OnEvent        func(cell int, seed int64, e result.Event)
	// Real, if set, stands in for Karpenter's real controllers in a verification.
	Real *world.Engine
	// MaxReads, if set, stands in for confirmReads.
	MaxReads int64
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

	starts map[startKey]sharedStart

	// reads is the work that confirmations have given the real controllers so far.
	reads int64

	progress progress
}

// sharedStart builds a starting cluster when it is first called.
type sharedStart func() (world.StartingCluster, error)

type startKey struct {
	scenario *spec.Scenario
	seed     int64
}

// New lays out the cells of a sweep over the axes. With no axis there is one cell.
func New(scenario *scenarios.Scenario, axes []result.Axis, opts Options) (*Batch, error) {
	s := scenario.Spec()
	b := &Batch{Options: opts, Name: scenario.Name(), Axes: axes, FirstSeed: *cmp.Or(opts.Seed, &s.Seed)}
	b.Seeds = cmp.Or(opts.Seeds, s.Sweep.Seeds, defaultSeeds)
	b.starts = map[startKey]sharedStart{}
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

// Parallelism is the number of runs that are made at once.
func (o Options) Parallelism() int { return cmp.Or(max(o.Workers, 0), runtime.GOMAXPROCS(0)) }

// Run makes the jobs' runs on a pool of workers, beginning them in order. It stops at the first error.
func (b *Batch) Run(ctx context.Context, jobs []*Job) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(b.Parallelism())
	// The workers build starting clusters ahead of need, one each, or all would wait while one builds the next.
	firstUsers := lo.UniqBy(jobs, (*Job).startKey)
	built, needed := 0, 0
	for i, job := range jobs {
		if !b.KeepStarts && i > 0 && job.Seed != jobs[i-1].Seed {
			maps.DeleteFunc(b.starts, func(key startKey, _ sharedStart) bool { return key.seed < job.Seed })
		}
		if needed < len(firstUsers) && job == firstUsers[needed] {
			needed++
		}
		for ; built < min(needed-1+b.Parallelism(), len(firstUsers)); built++ {
			build := b.SharedStart(ctx, firstUsers[built])
			group.Go(func() error {
				if ctx.Err() == nil {
					_, _ = build() // the jobs that start from it report its error
				}
				return nil
			})
		}
		start := b.SharedStart(ctx, job)
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			b.follow(job)
			run, err := job.runFromShared(ctx, start)
			b.unfollow(job)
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
	key := job.startKey()
	if b.starts[key] == nil {
		trial := world.Trial{Scenario: job.startsAs, Engine: b.Engine, Seed: job.Seed, Settings: job.Settings}
		b.starts[key] = sync.OnceValues(func() (world.StartingCluster, error) { return trial.BuildStart(ctx) })
	}
	return b.starts[key]
}
