package batch

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// OfShard rebuilds the batch that a shard was part of. If the scenario is nil, its cells have none either.
func OfShard(shard *result.Sweep, scenario *scenarios.Scenario, opts Options) (*Batch, error) {
	opts.EngineName, opts.Seed, opts.Seeds, opts.Verify = shard.Engine, &shard.Shard.FirstSeed, shard.Seeds, shard.Shard.Verify
	if scenario == nil {
		cells := lo.Map(shard.Cells, func(c result.Cell, _ int) *Cell { return &Cell{Values: c.Settings} })
		return &Batch{Options: opts, Axes: shard.Axes, Cells: cells, FirstSeed: *opts.Seed}, nil
	}
	b, err := New(scenario, shard.Axes, opts)
	if err != nil {
		return nil, err
	}
	for _, c := range b.Cells {
		if c.Scenario.Name == b.Name {
			renamed := *c.Scenario
			renamed.Name, c.Scenario = shard.Scenario, &renamed
		}
	}
	b.Name = shard.Scenario
	return b, nil
}

// Merge joins and concludes shards that have passed CheckShards. The batch is that of first, which is one of them.
func (b *Batch) Merge(ctx context.Context, first *result.Sweep, shards []*result.Saved) *result.Sweep {
	out := *first
	out.Shard, out.Cells = nil, slices.Clone(first.Cells)
	warnings := make([][]string, len(out.Cells))
	for i, plan := range first.Shard.Cells {
		c := &out.Cells[i]
		c.Set = lo.FlatMap(out.Axes, func(axis result.Axis, _ int) []string {
			return SweepEdit(axis.Name, c.Settings[axis.Name]).Set
		})
		c.Runs = make([]result.Run, out.Seeds)
		for _, shard := range shards {
			for _, run := range shard.Cells[i].Runs {
				if run.Scenario == shard.Scenario { // a name may come from a path, which differs between machines
					run.Scenario = out.Scenario
				}
				c.Runs[run.Seed-b.FirstSeed] = run
			}
		}
		warnings[i] = Warnings(c.Runs)
		var expect []spec.Expectation
		for _, e := range plan.Expect {
			expect = append(expect, spec.Expectation(e))
		}
		c.Stats = summarise(c.Runs)
		c.Checks = check(expect, c.Stats)
	}
	out.Warnings = b.attribute(warnings)
	b.Conclude(ctx, &out, func(i int) bool { return first.Shard.Cells[i].Karpenter })
	return &out
}
