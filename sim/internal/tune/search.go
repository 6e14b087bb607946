package tune

import (
	"cmp"
	"context"
	"slices"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	runnersUp = 3
	// roundRuns is how many runs go between two rankings. It does not follow the
	// number of workers, so that neither does the result.
	roundRuns  = 8
	missRounds = 50
)

// candidate is a setting and the runs that it has had so far.
type candidate struct {
	*batch.Cell
	preferenceOrder []int // settles ties, least first

	firstSeed int          // counted from the batch's
	made      []result.Run // by seed
	runs      []result.Run // those of made that the search has asked for
	rank      rank

	refuted    result.Verdict // set once a check has overturned the search's finding
	refutation []result.Run
}

func (c *candidate) refute(verdict result.Verdict, runs []result.Run, g goal) {
	c.refuted, c.refutation, c.rank = verdict, runs, g.rank(runs, len(runs))
	c.rank.fails = true
}

// search returns the best candidates that meet the goal, each run on every seed,
// or none if all fail. A further run can only worsen a rank, so it is enough to run
// whichever lead until they have no seeds left: the answer is that of the whole grid.
func (t *tuner) search(ctx context.Context) ([]*candidate, error) {
	unranked := slices.DeleteFunc(slices.Clone(t.candidates), func(c *candidate) bool { return len(c.runs) > 0 })
	if err := t.extend(ctx, spareSeeds(t.Seeds)+1, unranked...); err != nil {
		return nil, err
	}
	for {
		leaders := slices.DeleteFunc(t.ranked()[:min(len(t.candidates), 1+runnersUp)], func(c *candidate) bool {
			return c.rank.fails
		})
		open := slices.DeleteFunc(slices.Clone(leaders), func(c *candidate) bool { return len(c.runs) == t.Seeds })
		if len(open) == 0 {
			return leaders, nil
		}
		if err := t.extend(ctx, roundRuns/max(len(open), 2), open...); err != nil {
			return nil, err
		}
	}
}

// closest goes on as search does once every candidate has failed, but only for
// missRounds: misses lie so close together that to be sure would take most of
// the grid. It then settles for the best of those that led the longest.
func (t *tuner) closest(ctx context.Context) (*candidate, error) {
	for range missRounds {
		leader := t.ranked()[0]
		if len(leader.runs) == t.Seeds {
			return leader, nil
		}
		if err := t.extend(ctx, 2, leader); err != nil {
			return nil, err
		}
	}
	best := slices.MaxFunc(t.ranked(), func(a, b *candidate) int { return cmp.Compare(len(a.runs), len(b.runs)) })
	return best, t.extend(ctx, t.Seeds, best)
}

// ranked puts the best first. Among equals the grid's order stands.
func (t *tuner) ranked() []*candidate {
	return slices.SortedStableFunc(slices.Values(t.candidates), func(a, b *candidate) int {
		return cmp.Or(a.rank.compare(b.rank), slices.Compare(a.preferenceOrder, b.preferenceOrder))
	})
}

// extend runs each candidate on up to so many more seeds, and ranks it. Workers that would be idle run
// further seeds, which count only once they are asked for, so that the result is the same on any machine.
func (t *tuner) extend(ctx context.Context, seeds int, candidates ...*candidate) error {
	var jobs []*batch.Job
	for _, c := range candidates {
		from, wanted := len(c.made), min(len(c.runs)+seeds, t.Seeds)
		if from < wanted {
			upTo := min(max(wanted, from+t.Parallelism()/len(candidates)), t.Seeds)
			c.made = append(c.made, make([]result.Run, upTo-from)...)
		}
		c.runs = c.made[:wanted]
		for i := from; i < len(c.made); i++ {
			job := t.Job(c.Cell, c.firstSeed+i)
			job.Done = func(run *result.Run) {
				c.made[i] = *run
				t.FinishedShortOfTotal()
			}
			jobs = append(jobs, job)
		}
	}
	if err := t.Run(ctx, jobs); err != nil {
		return err
	}
	for _, c := range candidates {
		if c.refuted == "" {
			c.rank = t.goal.rank(c.runs, t.Seeds)
		}
	}
	return nil
}
