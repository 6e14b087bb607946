package tune

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// recommend gives the result that recommends a cell, but for its confirmations.
func (p *planner) recommend(c *cell, runnersUp []*cell) *result.Sweep {
	g, out := p.promiseOf(c), p.result(c)
	rec := &result.Recommendation{
		Settings: c.Values, Pools: p.poolPlans(c), NodePools: measure.Budgets(c.Scenario),
		Set: append([]string{}, c.Set...), Search: g.standing(c, c.searched()),
	}
	rec.Budgets = rec.NodePools[slices.Min(slices.Collect(maps.Keys(rec.NodePools)))]
	for _, l := range levers {
		if value := c.Values[l.axis]; value != "" && value != unchanged {
			l.recommend(p.tuner, value, rec)
		}
	}
	rec.Warmer, rec.Worse = p.effects(c)
	out.Recommendation = rec
	for _, other := range runnersUp {
		out.Tuning.RunnersUp = append(out.Tuning.RunnersUp, g.standing(other, other.searched()))
	}
	for _, check := range result.Failures(c.Result(runsOf(c.searched())).Checks) {
		warning := "The recommended setting fails the Scenario's expect on " + check.Measure +
			", which tuning does not aim for."
		out.Warnings = lo.Union(out.Warnings, []string{warning})
	}
	return out
}

// missed gives the result in which the chosen cell is the closest miss.
func (p *planner) missed(ctx context.Context) (*result.Sweep, error) {
	c := p.chosen
	g, trials := p.promiseOf(c), lo.CoalesceSliceOrEmpty(c.counterevidence, c.searched())
	miss := &result.Miss{
		Standing: g.standing(c, trials), Set: append([]string{}, c.Set...), Pools: p.poolPlans(c),
		NodePools: measure.Budgets(c.Scenario), Advice: []string{},
	}
	miss.Verdict = cmp.Or(c.overturned, result.Misses)
	for _, t := range lo.Filter(trials, func(t *trial, _ int) bool { return unfinished(t) }) {
		miss.Blockers = lo.Union(miss.Blockers, t.Blockers)
	}
	if !slices.ContainsFunc(trials, unfinished) {
		miss.Nearest = g.nearest(slices.Concat(c.allTrials(), trials))
	}
	out := p.result(c)
	out.Tuning.ClosestMiss = miss
	p.tryEdits(ctx, out)
	if miss.Nearest != nil && len(miss.Advice) == 0 {
		miss.Advice = p.advise(out.Tuning)
	}
	if err := p.explainFreezes(ctx, c, miss); err != nil {
		return nil, err
	}
	return out, nil
}

// bestSoFar is the result of a tuning that was interrupted: the fastest setting that has not missed yet, if there is one.
func (t *tuner) bestSoFar() *result.Sweep {
	var best *cell
	var owner *planner
	for _, p := range t.planners {
		if p.fastest == nil {
			continue
		}
		p.judge()
		for _, c := range p.cells {
			open := lo.EveryBy(c.picks, func(pick *candidate) bool { return slices.Contains(pick.group.open(), pick) })
			if len(c.trials) == 0 || !open || c.overturned != "" || !p.promiseOf(c).metBy(c.allTrials()) {
				continue
			}
			if best == nil || median(c.searched(), rolloutTime) < median(best.searched(), rolloutTime) {
				best, owner = c, p
			}
		}
	}
	if best == nil {
		return nil
	}
	out := owner.recommend(best, nil)
	out.Interrupted = true
	out.Unconfirmed = "NOT CONFIRMED: the search was interrupted. This is the best setting so far, " +
		"and it may miss the goal on seeds that it has not had."
	return out
}

// result has what a tuning gives whether the cell meets the goal or not.
func (p *planner) result(chosen *cell) *result.Sweep {
	g, out := p.promiseOf(chosen), p.Result()
	out.Tuning = &result.Tuning{
		Goal: g.Goal, Today: g.standing(p.today, p.today.searched()), RunnersUp: []result.Standing{},
		Fastest: new(g.standing(p.fastest, p.fastest.searched())), Unprotected: p.listUnprotected(g, chosen),
		Searches: lo.Map(chosen.picks, func(pick *candidate, _ int) result.PoolSearch { return p.searchOf(pick) }),
		Runs:     len(p.made),
	}
	out.Tuning.Freezes = chosen.poolFreezes()
	out.Today = new(p.today.Result(runsOf(p.today.searched())))
	out.Today.Standing = &out.Tuning.Today
	out.Assumptions = append([]string{}, p.today.Scenario.Assumptions...)
	// What goes wrong under a setting that nobody will deploy is only noise.
	out.Warnings = lo.Union(p.warnings, chosen.freezeWarnings(), batch.Warnings(runsOf(chosen.searched())))
	for _, each := range p.planners {
		for _, c := range each.inGridOrder(chosen) {
			out.Cells = append(out.Cells, cellResult(g, c))
		}
	}
	out.Axes = p.axesOf(out.Cells)
	return out
}

// inGridOrder lists the cells of candidates that had runs, by budget and then by interval. Of cells that were
// made before their groups joined, it leaves out those whose settings read the same as a later one's.
func (p *planner) inGridOrder(chosen *cell) []*cell {
	place := func(c *cell) []int {
		return lo.Map(c.picks, func(pick *candidate, _ int) int { return slices.Index(pick.group.candidates, pick) })
	}
	cells := lo.Filter(p.cells, func(c *cell, i int) bool {
		replaced := slices.ContainsFunc(p.cells[i+1:], func(later *cell) bool { return maps.Equal(c.Values, later.Values) })
		return c == chosen || len(c.trials) > 0 && !slices.Contains(place(c), -1) && !replaced
	})
	slices.SortStableFunc(cells, func(a, b *cell) int { return slices.Compare(place(a), place(b)) })
	return cells
}

func cellResult(g promise, c *cell) result.Cell {
	trials := c.searched()
	done := c.Result(runsOf(trials))
	done.Standing = new(g.standing(c, trials))
	done.IntervalSeconds = lo.Max(lo.Map(c.picks, func(pick *candidate, _ int) float64 { return pick.interval.Seconds() }))
	switch {
	case c.overturned != "":
		done.Standing.Verdict = c.overturned
	case done.Standing.Verdict == result.Meets && len(trials) < c.seeds:
		done.Standing.Verdict = result.Slower
	}
	if len(trials) < c.seeds {
		done.Checks = nil // they are over all the seeds
	}
	return done
}

// axesOf lists the values that the cells have, those of a single search in its order.
func (p *planner) axesOf(cells []result.Cell) (axes []result.Axis) {
	inOrder := map[string][]string{}
	for _, c := range p.groups[0].candidates {
		inOrder[batch.BudgetAxis] = append(inOrder[batch.BudgetAxis], c.budget)
		inOrder[batch.IntervalAxis] = append(inOrder[batch.IntervalAxis], c.intervalText)
	}
	for _, name := range []string{batch.BudgetAxis, batch.IntervalAxis, PDBAxis, DoNotDisruptAxis} {
		used := lo.Compact(lo.Map(cells, func(c result.Cell, _ int) string { return c.Settings[name] }))
		ordered := lo.Filter(inOrder[name], func(value string, _ int) bool { return slices.Contains(used, value) })
		if len(used) > 0 {
			axes = append(axes, result.Axis{Name: name, Values: lo.Union(ordered, used)})
		}
	}
	return axes
}

func (p *planner) searchOf(chosen *candidate) result.PoolSearch {
	g := chosen.group
	search := result.PoolSearch{NodePools: g.pools, Nodes: g.nodes}
	for _, c := range lo.Filter(g.candidates, tried) {
		verdict := result.Slower
		switch {
		case c.failed() && c != chosen:
			verdict = cmp.Or(c.overturned, result.Misses)
		case p.hasRunAll(c):
			verdict = result.Meets
		}
		search.Tried = append(search.Tried, result.PoolTrial{
			Budget: c.budget, Interval: c.intervalText, Verdict: verdict, Chosen: c == chosen,
			Runs: len(c.trials), Missed: len(c.misses), MedianSeconds: finite(median(c.trials, g.seconds)),
			Workloads: workloadsHurtBy(c),
		})
	}
	return search
}

// workloadsHurtBy lists the workloads in some candidates' misses, the most frequent first.
func workloadsHurtBy(candidates ...*candidate) []string {
	misses := lo.FlatMap(candidates, func(c *candidate, _ int) []miss { return lo.Flatten(c.misses) })
	counts := lo.CountValuesBy(misses, func(m miss) string { return m.workload })
	delete(counts, "")
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// heldBy lists the workloads that keep a candidate's group from going faster: those that its slowest failures hurt.
func (c *candidate) heldBy() []string {
	faster := lo.Filter(c.group.candidates, func(other *candidate, _ int) bool {
		return len(other.misses) > 0 && other.meanSeconds() < c.meanSeconds()-tieSeconds(c.meanSeconds())
	})
	slices.SortStableFunc(faster, func(a, b *candidate) int { return cmp.Compare(b.meanSeconds(), a.meanSeconds()) })
	return workloadsHurtBy(faster[:min(len(faster), 2)]...)
}

func (p *planner) poolPlans(c *cell) map[string]result.PoolPlan {
	plans := map[string]result.PoolPlan{}
	for _, pick := range c.picks {
		for _, pool := range pick.group.pools {
			seconds := func(t *trial) float64 { return t.secondsOf(pool) }
			plans[pool] = result.PoolPlan{
				Budget: pick.budget, Interval: pick.intervalText, HeldBy: pick.heldBy(),
				Changed:        slices.ContainsFunc(c.Set, func(set string) bool { return strings.HasPrefix(set, poolPrefix(pool)) }),
				RolloutSeconds: finite(p95(c.searched(), seconds)), TodaySeconds: finite(p95(p.today.searched(), seconds)),
			}
		}
	}
	return plans
}
