package batch

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/sim/internal/world"
)

func TestShardsGetEvenSharesOfTheSweepAndOfEachCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells, seeds, shards := rapid.IntRange(1, 40).Draw(t, "cells"), rapid.IntRange(1, 25).Draw(t, "seeds"), rapid.IntRange(1, 50).Draw(t, "shards")
		shardOf, inAll := deal(cells, seeds, shards), make([]int, shards)
		for c := range cells {
			ofCell := make([]int, shards)
			for s := range seeds {
				ofCell[shardOf(c, s)]++
				inAll[shardOf(c, s)]++
			}
			assert.LessOrEqual(t, slices.Max(ofCell)-slices.Min(ofCell), 1)
		}
		assert.LessOrEqual(t, slices.Max(inAll)-slices.Min(inAll), 1)
	})
}

func TestNoShardGetsAllOfOneValue(t *testing.T) {
	const values = 4 // of the last axis, and as many shards
	shardOf, holders := deal(25*values, 1, values), map[int]bool{}
	for row := range 25 {
		holders[shardOf(row*values, 0)] = true
	}
	assert.Len(t, holders, values)
}

func TestAnotherVersionOrEngineHasAnotherCheckpoint(t *testing.T) {
	fast, real := &Batch{Engine: world.Fast}, &Batch{Engine: world.Real}
	was := fast.Fingerprint("input", Shard{})
	assert.Equal(t, was, fast.fingerprint(codeVersion(), "input", Shard{}))
	assert.NotEqual(t, was, real.Fingerprint("input", Shard{}))
	assert.NotEqual(t, was, fast.fingerprint("v0.0.1", "input", Shard{}))
}
