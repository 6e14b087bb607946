package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/world"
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
	OnProgress func(result.Progress)
	OnAnswer   func(*result.Sweep) // as in SweepOptions

	real *world.Engine // as in SweepOptions
}

// CheckShards reports why results are not all the shards of one sweep, each finished and given once.
func CheckShards(shards []*result.Saved) error { return batch.CheckShards(shards) }

// Merge joins all the shards of a sweep, given in any order, into what Sweep returns without a Shard.
func Merge(ctx context.Context, shards []*result.Saved, opts MergeOptions) (*result.Sweep, error) {
	if err := CheckShards(shards); err != nil {
		return nil, err
	}
	first := slices.MinFunc(shards, func(a, b *result.Saved) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	b, err := batch.OfShard(first.Sweep, opts.Scenario,
		batch.Options{Workers: opts.Workers, OnProgress: opts.OnProgress, OnAnswer: opts.OnAnswer, Real: opts.real})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOtherInput, err)
	}
	if opts.Scenario != nil && b.InputFingerprint(opts.Scenario) != first.Shard.Input {
		return nil, ErrOtherInput
	}
	return b.Merge(ctx, first.Sweep, shards), nil
}
