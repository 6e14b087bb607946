package sim

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	runnersUp = 3
	// roundRuns is how many runs go between two rankings. It does not follow the
	// number of workers, so that neither does the result.
	roundRuns = 8
)

// candidate is a setting and the runs that it has had so far.
type candidate struct {
	cell
	pdbs, doNotDisrupt map[string]string // as in a Recommendation
	// harshness settles ties, least first: the nodes that its budget allows, and its interval negated.
	harshness [2]int

	firstSeed int // counted from the batch's
	runs      []result.Run
	rank      rank

	refuted    result.Verdict // set once a check has overturned the search's finding
	refutation []result.Run
}

func (c *candidate) refute(verdict result.Verdict, runs []result.Run, g goal) {
	c.refuted, c.refutation, c.rank = verdict, runs, g.rank(runs, len(runs))
	c.rank.fails = true
}

// search returns the best candidate and, if that meets the goal, the next best
// that do, each run on every seed. A further run can only worsen a rank, so it is
// enough to run whichever lead until they have no seeds left: the answer is that
// of running the whole grid.
func (t *tuner) search(ctx context.Context) ([]*candidate, error) {
	unranked := slices.DeleteFunc(slices.Clone(t.candidates), func(c *candidate) bool { return len(c.runs) > 0 })
	if err := t.extend(ctx, spareSeeds(t.Seeds)+1, unranked...); err != nil {
		return nil, err
	}
	for {
		leaders := t.ranked()[:min(len(t.candidates), 1+runnersUp)]
		if i := slices.IndexFunc(leaders, func(c *candidate) bool { return c.rank.fails }); i >= 0 {
			leaders = leaders[:max(i, 1)]
		}
		open := slices.DeleteFunc(slices.Clone(leaders), func(c *candidate) bool { return len(c.runs) == t.Seeds })
		if len(open) == 0 {
			return leaders, nil
		}
		if err := t.extend(ctx, roundRuns/max(len(open), 2), open...); err != nil {
			return nil, err
		}
	}
}

// ranked puts the best first. Among equals the grid's order stands, in which manifests that stay as they are come first.
func (t *tuner) ranked() []*candidate {
	return slices.SortedStableFunc(slices.Values(t.candidates), func(a, b *candidate) int {
		return cmp.Or(a.rank.compare(b.rank), slices.Compare(a.harshness[:], b.harshness[:]))
	})
}

// extend runs each candidate on up to so many more seeds, and ranks it.
func (t *tuner) extend(ctx context.Context, seeds int, candidates ...*candidate) error {
	group, running := t.workers(ctx)
	for _, c := range candidates {
		from := len(c.runs)
		c.runs = append(c.runs, make([]result.Run, min(seeds, t.Seeds-from))...)
		for i := from; i < len(c.runs); i++ {
			trial, settled := t.trial(c.cell, t.engine, c.firstSeed+i), t.startOf(ctx, c.firstSeed+i)
			group.Go(func() error {
				if err := running.Err(); err != nil {
					return err
				}
				start, err := settled()
				if err != nil {
					return err
				}
				run, err := trial.runFrom(running, start)
				if err == nil {
					c.runs[i] = *run
					t.advance()
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, c := range candidates {
		c.rank = t.goal.rank(c.runs, t.Seeds)
	}
	return nil
}

// startOf shares a seed's starting cluster, on which no tuned setting bears.
func (t *tuner) startOf(ctx context.Context, nthSeed int) func() (layout, error) {
	if t.starts[nthSeed] == nil {
		trial := t.trial(t.today.cell, t.engine, nthSeed)
		t.starts[nthSeed] = sync.OnceValues(func() (layout, error) { return trial.settle(ctx) })
	}
	return t.starts[nthSeed]
}

// advance counts a run, but stays short of a total that was only a guess.
func (t *tuner) advance() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.done+1 < t.total && t.OnProgress != nil {
		t.done++
		t.OnProgress(t.done, t.total)
	}
}
