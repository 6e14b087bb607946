package sim

import (
	"cmp"
	"context"
	"fmt"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/compare"
	"github.com/driftsim/driftsim/sim/result"
)

// CompareOptions adjust a comparison.
type CompareOptions struct {
	Tolerance float64 // the share of its base value by which a measure may worsen
	// Measures are judged in place of the default ones. Each is a name, such as "minReady",
	// a name and a workload, such as "minReady:default/web", "default" or "all".
	Measures []string
	Strict   bool // fail as well on an unclear change, and on what the new result lacks
	// Accept names the objects whose lost protection is meant, as in "nodepool/default" or "shop/web".
	Accept []string

	// The rest are for a side that has yet to be simulated.
	Seed       *int64 // the first; nil for the base scenario's
	MostSeeds  int    // for each side; 0 for 20
	Workers    int    // runs at once; 0 for one on each core
	OnProgress func(result.Progress)
	Timelines  bool // fill the result's Followed
}

func (o CompareOptions) internal() compare.Options {
	return compare.Options{
		Tolerance: o.Tolerance, Measures: o.Measures, Strict: o.Strict, Accept: o.Accept, Timelines: o.Timelines,
		Batch: batch.Options{Seed: o.Seed, Seeds: o.MostSeeds, Workers: o.Workers, OnProgress: o.OnProgress},
	}
}

// Compare judges the changes from a base result to a new one. It refuses results
// that are partial, of different engines, or without a cell in common.
func Compare(base, next *result.Saved, opts CompareOptions) (*result.Comparison, error) {
	return compare.Results(base, next, opts.internal())
}

// Side is one side of a comparison: a saved result, or else a scenario with a name for it.
type Side struct {
	Saved    *result.Saved
	Name     string
	Scenario *scenarios.Scenario
}

// CompareSides is Compare for sides that may have yet to be simulated. Two scenarios get the same seeds, as many as
// the verdict needs, and equal ones none. A scenario beside a saved result gets that result's settings and seeds.
func CompareSides(ctx context.Context, base, next Side, opts CompareOptions) (_ *result.Comparison, err error) {
	switch {
	case base.Saved == nil && next.Saved == nil:
		return compare.OfManifests(ctx, compare.Manifests{Name: base.Name, Scenario: base.Scenario},
			compare.Manifests{Name: next.Name, Scenario: next.Scenario}, opts.internal())
	case base.Saved == nil:
		base.Saved, err = runAs(ctx, base, next.Saved, opts)
	case next.Saved == nil:
		next.Saved, err = runAs(ctx, next, base.Saved, opts)
	}
	if err != nil {
		return nil, err
	}
	return Compare(base.Saved, next.Saved, opts)
}

// runAs simulates a side as a saved result was.
func runAs(ctx context.Context, side Side, other *result.Saved, opts CompareOptions) (*result.Saved, error) {
	if other.Tuning != nil || len(other.Cells) == 0 || len(other.Cells[0].Runs) == 0 {
		return nil, fmt.Errorf("%s is a tuning or has no run, so %s cannot be simulated as it was; "+
			"give manifests on both sides, or a result of run or sweep", other.Name, side.Name)
	}
	b, err := batch.New(side.Scenario, other.Axes, batch.Options{
		EngineName: other.Engine, Seed: &other.Cells[0].Runs[0].Seed, Seeds: other.Seeds,
		Workers: opts.Workers, OnProgress: opts.OnProgress,
	})
	if err != nil {
		return nil, err
	}
	sweep, err := b.Sweep(ctx, batch.Shard{Count: 1}, nil)
	return &result.Saved{Sweep: sweep, Name: side.Name}, cmp.Or(err, ctx.Err())
}
