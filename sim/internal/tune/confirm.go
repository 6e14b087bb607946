package tune

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// mostFreshRounds is how many sets of fresh seeds a planner uses before it settles for 95% of one.
	mostFreshRounds = 3
	runnersUp       = 3
)

func (p *planner) meetsGoal() bool {
	return p.chosen.overturned == "" && p.promiseOf(p.chosen).metBy(p.chosen.searched())
}

// distanceFromGoal holds, lowest best: the nodes that an unfinished run left, the shortfall, the nodes over the cap,
// whether the choice fails, and the workloads that it leaves unprotected.
func (p *planner) distanceFromGoal() []float64 {
	g, trials := p.promiseOf(p.chosen), p.chosen.searched()
	left := float64(int(lo.Max(sortedFigures(trials, rolloutTime)) / perNodeLeft))
	return []float64{
		left, p95(trials, g.shortfall), p95(trials, g.overCap), lo.Ternary(p.meetsGoal(), 0.0, 1), float64(len(g.unprotected)),
	}
}

// confirm puts the chosen setting to seeds that had no part in choosing it, and then to the real controllers. If it
// does not hold there is no result, and the search goes on with what those runs have shown.
func (p *planner) confirm(ctx context.Context) (*result.Sweep, error) {
	c := p.chosen
	promised := p.promiseOf(c)
	p.freshRounds++
	fresh, err := p.try(ctx, c, seedRange(p.freshRounds*p.Seeds, p.Seeds))
	if err != nil {
		return nil, err
	}
	if p.needsOtherLeads(c) {
		return nil, nil
	}
	p.judge()
	held, lastRound := promised.metBy(fresh), p.freshRounds >= mostFreshRounds
	blamed := lo.Filter(c.picks, func(pick *candidate, _ int) bool {
		return pick.failed() || !slices.Contains(p.groups, pick.group)
	})
	learned := len(p.promiseOf(c).unprotected) > len(promised.unprotected)
	switch {
	case held && (len(blamed) == 0 || lastRound):
	case len(blamed) == 0 && learned && p.freshRounds <= 2*mostFreshRounds:
		return nil, nil // the same setting has yet to show that it protects the rest
	default:
		c.overturn(result.MissesFreshSeeds, fresh, blamed)
		return nil, nil
	}
	others, err := p.runRunnersUp(ctx)
	if err != nil {
		return nil, err
	}
	out := p.recommend(c, others)
	out.Recommendation.Fresh = promised.standing(c, fresh)
	p.tryEdits(ctx, out)
	if p.Confirms(&c.searched()[0].Run) && !p.confirmOnKarpenter(ctx, out) {
		p.Plan(typicalRuns * p.Seeds / 2)
		return nil, nil
	}
	return out, nil
}

// overturn records that a cell has failed a confirmation. If no candidate is known to be at fault, the harshest is.
func (c *cell) overturn(verdict result.Verdict, trials []*trial, blamed []*candidate) {
	c.overturned, c.counterevidence = verdict, trials
	if len(blamed) == 0 {
		harshest(c.picks).overturned = verdict
	}
}

// runRunnersUp gives all the seeds to the next fastest settings of a cluster that has a single search, and returns
// those that meet the goal.
func (p *planner) runRunnersUp(ctx context.Context) (cells []*cell, err error) {
	if len(p.groups) > 1 || len(p.freezes) > 0 { // under a freeze each would need leads of its own
		return nil, nil
	}
	left := lo.Without(p.groups[0].open(), p.chosen.picks...)
	for range 2 * runnersUp {
		next := leaderOf(left)
		if next == nil || len(cells) == runnersUp {
			break
		}
		c, err := p.tryAll(ctx, p.Seeds, func(*poolGroup) *candidate { return next })
		if err != nil {
			return nil, err
		}
		if p.promiseOf(p.chosen).metBy(c.searched()) {
			cells = append(cells, c)
		}
		left = lo.Without(left, next)
	}
	return cells, nil
}

// confirmOnKarpenter puts a recommendation to the real controllers, and reports whether it still stands. It does
// unless they make whole runs that miss the goal.
func (p *planner) confirmOnKarpenter(ctx context.Context, out *result.Sweep) bool {
	c := p.chosen
	p.Confirm(ctx, out, c.Cell, batch.VerifySeeds)
	v := out.Verification
	if v == nil {
		return true
	}
	asTrials := func(runs []result.Run) []*trial {
		return lo.Map(runs, func(run result.Run, i int) *trial { return &trial{Run: run, nthSeed: i} })
	}
	g, onKarpenter := p.promiseOf(c), asTrials(v.Karpenter.Runs)
	real := g.standing(c, onKarpenter)
	// One of these few may be the seed that the goal lets miss, so the fast engine sets the bar.
	if real.Kept < g.standing(c, asTrials(v.Fast.Runs)).Kept || real.RolloutSeconds == nil {
		c.overturn(result.MissesOnKarpenter, onKarpenter, nil)
		return false
	}
	real.Verdict, out.Recommendation.Karpenter = result.Meets, &real
	return true
}
