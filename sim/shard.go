package sim

import (
	"fmt"
	"math/rand/v2"

	"github.com/driftsim/driftsim/sim/result"
)

const maxShards = 10_000

// Shard is one of Count parts of a sweep. Index counts from 0.
type Shard struct{ Index, Count int }

// Check refuses a shard that no sweep has.
func (s Shard) Check() error {
	if s.Count < 1 || s.Count > maxShards {
		return fmt.Errorf("%d shards are outside the limit of 1 to %d", s.Count, maxShards)
	}
	if s.Index < 0 || s.Index >= s.Count {
		return fmt.Errorf("there is no shard %d/%d; they count from 0/%[2]d to %d/%[2]d", s.Index, s.Count, s.Count-1)
	}
	return nil
}

// deal gives the shard of each run. Each cell's seeds go round the shards, so that no shard
// has two runs more than another, of one cell or in all. The cells take their turns in a fixed
// shuffle: in the grid's order, a shard could get every run of one slow value.
func deal(cells, seeds, shards int) func(cell, nthSeed int) int {
	turn := rand.New(rand.NewPCG(0, 0)).Perm(cells)
	return func(cell, nthSeed int) int { return (turn[cell]*seeds + nthSeed) % shards }
}

// markAsShard drops the figures that only a whole sweep can give, and adds what Merge needs to make them.
func (b *batch) markAsShard(out *result.Sweep, input string) {
	out.Shard = &result.Shard{
		Index: b.shard.Index, Count: b.shard.Count, Runs: b.total,
		Partial: fmt.Sprintf("This is shard %d/%d of a sweep, and no result by itself; `driftsim merge` joins the shards.", b.shard.Index, b.shard.Count),
		Version: codeVersion(), Input: input, FirstSeed: b.firstSeed, Verify: b.Verify,
	}
	for i, c := range b.cells {
		out.Cells[i].Stats, out.Cells[i].Checks = map[string]result.Stats{}, nil
		plan := result.CellPlan{Karpenter: c.scenario.HasKarpenter()}
		for _, e := range c.scenario.Expect {
			plan.Expect = append(plan.Expect, result.Expectation(e))
		}
		out.Shard.Cells = append(out.Shard.Cells, plan)
	}
}

// Checkpoint keeps a sweep's runs as they finish, for the same sweep to carry on from.
type Checkpoint interface {
	// Open is called once, before the others, with a fingerprint of the input, settings, engine, shard and version.
	Open(fingerprint string)
	// Load returns the run that was saved under this fingerprint, or nil.
	Load(cell int, seed int64) *result.Run
	// Save is called concurrently. It must not change the run.
	Save(cell int, run *result.Run)
}
