package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// ErrOtherInput is Merge's refusal of a scenario that the shards were not run on.
var ErrOtherInput = errors.New("it is not the input that the shards were run on")

// MergeOptions adjust a merge.
type MergeOptions struct {
	// Scenario is the one that was swept, and serves only for the confirmation
	// on the real controllers. If it is nil, the result says that there was none.
	Scenario   *scenarios.Scenario
	Workers    int // runs at once; 0 for one on each core
	OnProgress func(done, total int)
}

// Merge joins all the shards of a sweep, given in any order, into what Sweep returns without a Shard.
func Merge(ctx context.Context, shards []*result.Saved, opts MergeOptions) (*result.Sweep, error) {
	if err := CheckShards(shards); err != nil {
		return nil, err
	}
	first := slices.MinFunc(shards, func(a, b *result.Saved) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	b, err := batchOfShard(first.Sweep, opts)
	if err != nil {
		return nil, err
	}
	out := *first.Sweep
	out.Shard, out.Cells = nil, slices.Clone(first.Cells)
	warnings := make([][]string, len(out.Cells))
	for i, plan := range first.Shard.Cells {
		c := &out.Cells[i]
		c.Runs = make([]result.Run, out.Seeds)
		for _, shard := range shards {
			for _, run := range shard.Cells[i].Runs {
				if run.Scenario == shard.Scenario { // a name may come from a path, which differs between machines
					run.Scenario = out.Scenario
				}
				c.Runs[run.Seed-b.firstSeed] = run
			}
		}
		for _, run := range c.Runs {
			warnings[i] = appendNew(warnings[i], run.Warnings)
		}
		var expect []spec.Expectation
		for _, e := range plan.Expect {
			expect = append(expect, spec.Expectation(e))
		}
		c.Stats = summarise(c.Runs)
		c.Checks = check(expect, c.Stats)
	}
	out.Warnings = b.attribute(warnings)
	b.conclude(ctx, &out, func(i int) bool { return first.Shard.Cells[i].Karpenter })
	return &out, nil
}

// batchOfShard rebuilds the batch of the whole sweep. Without the input, its cells have no scenario.
func batchOfShard(shard *result.Sweep, opts MergeOptions) (*batch, error) {
	options := SweepOptions{
		Engine: shard.Engine, Seed: &shard.Shard.FirstSeed, Seeds: shard.Seeds, Verify: shard.Shard.Verify,
		Workers: opts.Workers, OnProgress: opts.OnProgress,
	}
	if opts.Scenario == nil {
		b := &batch{SweepOptions: options, axes: shard.Axes, firstSeed: *options.Seed}
		for _, c := range shard.Cells {
			b.cells = append(b.cells, cell{values: c.Settings})
		}
		return b, nil
	}
	b, err := newBatch(opts.Scenario, shard.Axes, options)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOtherInput, err)
	}
	if b.inputFingerprint(opts.Scenario) != shard.Shard.Input {
		return nil, ErrOtherInput
	}
	for i, c := range b.cells {
		if c.scenario.Name == b.name {
			renamed := *c.scenario
			renamed.Name, b.cells[i].scenario = shard.Scenario, &renamed
		}
	}
	b.name = shard.Scenario
	return b, nil
}
