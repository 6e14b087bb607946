package tune

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/sim/internal/batch"
)

// The sizes of a round do not follow the number of workers, so that neither does the result.
const (
	firstRuns = 2 // of a challenger
	mostRuns  = 8 // of a leader in one round
	slowRuns  = 6 // of each group's slow candidate, before all others
	// fastestRuns are made with no limit on drift, to show what the PDBs allow.
	fastestRuns = 4
	// exploringRuns is how many runs for each seed a planner makes before it stops looking for faster candidates.
	exploringRuns = 8
)

// planner searches the settings of the NodePools, for one variant of the manifests.
type planner struct {
	*tuner
	variant
	manifests *spec.Scenario // with the variant's edits, and no pacing but the NodePools' own
	startsAs  *spec.Scenario // as in its cells
	subjects  []subject      // with the variant's edits
	groups    []*poolGroup
	closings  closings // of the cells that it tries
	floors
	cells   []*cell // in the order of their first runs
	fastest *cell
	chosen  *cell // by the last search
	// runs counts those that it has asked for, and stopExploringAt is the count from which it seeks nothing faster.
	runs, stopExploringAt int
	// stopAt, if set, is the count from which it takes what it would run next, however few seeds that has had.
	stopAt      int
	freshRounds int
}

func (t *tuner) newPlanner(ctx context.Context, v variant) (*planner, error) {
	edited, err := t.scenario.With(slices.Concat(t.stock, v.edits)...)
	if err != nil {
		return nil, err
	}
	p := &planner{tuner: t, variant: v, manifests: edited.Spec(), floors: newFloors(t.goal), stopExploringAt: exploringRuns * t.Seeds}
	p.startsAs = lo.Ternary(len(v.edits) == 0, t.today.StartsAs, p.manifests)
	p.subjects, err = t.survey(ctx, &batch.Cell{Scenario: p.manifests, StartsAs: p.startsAs})
	if err != nil {
		return nil, err
	}
	p.closings = t.firstClosings()
	for _, pool := range slices.Sorted(maps.Keys(t.poolNodes)) {
		g := p.newGroup(pool)
		if len(g.candidates) == 0 {
			return nil, fmt.Errorf("NodePool %s has no room for the budgets that tuning would add; a NodePool takes 50", pool)
		}
		p.groups = append(p.groups, g)
	}
	return p, nil
}

// search sets chosen to the fastest setting that nothing has ruled out, run on all the search's seeds.
func (p *planner) search(ctx context.Context) error {
	if p.fastest == nil {
		if err := p.begin(ctx); err != nil {
			return err
		}
	}
	for {
		p.judge()
		picks := p.picks()
		c, err := p.cellFor(picks)
		if err != nil {
			return err
		}
		seeds := p.nextSeeds(c)
		if len(seeds) == 0 || p.stopAt > 0 && p.runs >= p.stopAt {
			p.chosen = c
			if settled, err := p.settleLeads(ctx, c); settled || err != nil {
				return err
			}
			continue
		}
		if _, err := p.try(ctx, c, seeds); err != nil {
			return err
		}
	}
}

// begin runs the two ends of the search, and takes in what today's settings have shown.
func (p *planner) begin(ctx context.Context) error {
	slow, err := p.tryAll(ctx, slowRuns, func(g *poolGroup) *candidate { return g.slow })
	if err != nil {
		return err
	}
	p.setFloors(slow.allTrials())
	everyToday := lo.EveryBy(p.groups, func(g *poolGroup) bool { return g.today != nil })
	if everyToday && slices.Equal(slices.Concat(p.stock, p.edits), p.today.Set) {
		if _, err := p.tryAll(ctx, p.Seeds, func(g *poolGroup) *candidate { return g.today }); err != nil {
			return err
		}
	}
	p.fastest, err = p.tryAll(ctx, fastestRuns, func(g *poolGroup) *candidate {
		unlimited, listed := lo.Find(g.candidates, func(c *candidate) bool { return c.nodes == g.nodes && c.interval == 0 })
		return lo.Ternary(listed, unlimited, &candidate{group: g, budget: "100%", nodes: g.nodes, intervalText: "0s"})
	})
	return err
}

func (p *planner) tryAll(ctx context.Context, seeds int, pick func(*poolGroup) *candidate) (*cell, error) {
	c, err := p.cellFor(lo.Map(p.groups, func(g *poolGroup, _ int) *candidate { return pick(g) }))
	if err != nil {
		return nil, err
	}
	_, err = p.try(ctx, c, seedRange(0, seeds))
	return c, err
}

// try runs a cell on some seeds, and gives the new trials to its candidates.
func (p *planner) try(ctx context.Context, c *cell, seeds []int) ([]*trial, error) {
	before, made := c.trials, len(p.made)
	trials, err := p.run(ctx, c, seeds)
	if err != nil {
		return nil, err
	}
	p.runs += len(p.made) - made
	for _, t := range trials {
		for _, pick := range c.picks {
			if before[t.nthSeed] == nil {
				pick.trials = append(pick.trials, t)
			}
		}
	}
	return trials, nil
}

// picks has the candidate that each group runs next: a challenger if it has one, or else its leader.
func (p *planner) picks() []*candidate {
	picks := lo.Map(p.groups, func(g *poolGroup, _ int) *candidate {
		open := g.open()
		if len(g.slow.trials) == 0 && slices.Contains(open, g.slow) {
			return g.slow
		}
		leader := leaderOf(open)
		if leader == nil || p.runs < p.stopExploringAt || g.listed {
			leader = lo.CoalesceOrEmpty(g.challenger(open, leader), leader)
		}
		if leader == nil {
			return g.gentlestTried()
		}
		return leader
	})
	if !lo.EveryBy(picks, p.hasRunAll) {
		return picks
	}
	// A pool whose present setting neither misses nor prolongs the rollout is best left alone.
	longest := lo.Max(lo.Map(picks, func(c *candidate, _ int) float64 { return c.meanSeconds() }))
	return lo.Map(picks, func(c *candidate, _ int) *candidate {
		today := c.group.today
		if today != nil && p.hasRunAll(today) && !today.failed() && p95(today.trials, c.group.openSeconds) < longest {
			return today
		}
		return c
	})
}

func (p *planner) hasRunAll(c *candidate) bool { return lo.EveryBy(seedRange(0, p.Seeds), c.hasRun) }

// nextSeeds are those on which a cell runs next. First come those that are new to most of its candidates, and then
// those on which most runs have missed. Once every candidate has had all seeds, the cell gets all that it lacks.
func (p *planner) nextSeeds(c *cell) []int {
	lacking := lo.Filter(seedRange(0, p.Seeds), func(nth, _ int) bool { return c.trials[nth] == nil })
	unfinished := lo.Reject(c.picks, func(pick *candidate, _ int) bool { return p.hasRunAll(pick) })
	if len(unfinished) == 0 {
		return lacking[:min(len(lacking), mostRuns)]
	}
	newTo := func(nth int) int {
		return lo.CountBy(unfinished, func(pick *candidate) bool { return !pick.hasRun(nth) })
	}
	lacking = lo.Filter(lacking, func(nth, _ int) bool { return newTo(nth) > 0 })
	slices.SortStableFunc(lacking, func(a, b int) int {
		return lo.CoalesceOrEmpty(newTo(b)-newTo(a), p.missesOnSeed[b]-p.missesOnSeed[a])
	})
	fewest := lo.Min(lo.Map(unfinished, func(pick *candidate, _ int) int { return len(pick.trials) }))
	return lacking[:min(len(lacking), lo.Clamp(fewest, firstRuns, mostRuns))]
}

// cellFor returns the cell of one candidate for each group.
func (p *planner) cellFor(picks []*candidate) (*cell, error) {
	if c, found := lo.Find(p.cells, func(c *cell) bool { return slices.Equal(c.picks, picks) }); found {
		return c, nil
	}
	c, err := p.newCell(picks, p.closings)
	if err != nil {
		return nil, err
	}
	p.cells = append(p.cells, c)
	return c, nil
}

func (p *planner) newCell(picks []*candidate, all closings) (*cell, error) {
	set := slices.Concat(p.stock, p.edits, p.frozenSettings(picks, all))
	paced, err := p.scenario.With(set...)
	if err != nil {
		return nil, err
	}
	values := lo.Assign(p.values, map[string]string{
		batch.BudgetAxis:   byPool(picks, func(c *candidate) string { return c.budget }),
		batch.IntervalAxis: byPool(picks, func(c *candidate) string { return c.intervalText }),
	})
	c := &cell{Cell: &batch.Cell{Values: values, Set: set, Scenario: paced.Spec(), StartsAs: p.startsAs}, picks: picks, seeds: p.Seeds}
	c.closings = all
	return c, nil
}

// byPool writes the value that all the picks share, or else each pool's, as "general=2 jvm=1".
func byPool(picks []*candidate, value func(*candidate) string) string {
	if len(lo.UniqBy(picks, value)) == 1 {
		return value(picks[0])
	}
	return strings.Join(lo.Map(picks, func(c *candidate, _ int) string {
		return strings.Join(c.group.pools, "+") + "=" + value(c)
	}), " ")
}
