package batch

import (
	"fmt"
	"math/rand/v2"

	"github.com/driftsim/driftsim/sim/result"
)

const maxShards = 10_000

// Shard is as sim.Shard.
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

// MarkAsShard drops the figures that only a whole sweep can give, and adds what Merge needs to make them.
func (b *Batch) MarkAsShard(out *result.Sweep, shard Shard, input string) {
	out.Shard = &result.Shard{
		Index: shard.Index, Count: shard.Count, Runs: b.progress.Total,
		Partial: fmt.Sprintf("This is shard %d/%d of a sweep, and no result by itself; "+
			"`driftsim merge` joins the shards.", shard.Index, shard.Count),
		Version: codeVersion(), Input: input, FirstSeed: b.FirstSeed, Verify: b.Verify,
	}
	for i, c := range b.Cells {
		out.Cells[i].Stats, out.Cells[i].Checks = map[string]result.Stats{}, nil
		plan := result.CellPlan{Karpenter: c.Scenario.HasKarpenter()}
		for _, e := range c.Scenario.Expect {
			plan.Expect = append(plan.Expect, result.Expectation(e))
		}
		out.Shard.Cells = append(out.Shard.Cells, plan)
	}
}
