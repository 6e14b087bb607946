package tune

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// leastMargin is the least by which a lead is made longer than the longest drain. Later runs may use it up
	// as far as leastSpare, and then the lead is lengthened.
	leastMargin = 5 * time.Minute
	leastSpare  = 2 * time.Minute
	// lastCall is how long before a pool closes drift must be seen, for Karpenter's next pass to start on it.
	lastCall = 30 * time.Second
)

// leadFor adds a quarter to a drain, or leastMargin if that is more, and rounds up to the minute.
func leadFor(drain time.Duration) time.Duration {
	return wholeMinutes(drain + max(drain/4, leastMargin))
}

// frozenCell is what a cell has for its freezes.
type frozenCell struct {
	closings closings
	// ownLeads is set once the leads come from the drains under the cell's own setting.
	ownLeads bool
	// earlier are the runs of the same setting with other leads.
	earlier []*trial
	// closingRuns has, by pool, those in which drift came just before it closed. It is nil until they are made.
	closingRuns map[string][]*trial
}

// latestTrials are all the runs that a cell has had with its present leads.
func (c *cell) latestTrials() []*trial {
	return slices.Concat(c.allTrials(), lo.Flatten(lo.Values(c.closingRuns)))
}

func (c *cell) longestDrain(pool string) time.Duration {
	return lo.Max(lo.Map(slices.Concat(c.earlier, c.latestTrials()), func(t *trial, _ int) time.Duration {
		return t.drains[pool].Longest
	}))
}

// firstClosings are those of the search. They go by today's drains, unless those leave no time.
func (t *tuner) firstClosings() closings {
	leads := lo.MapValues(t.poolNodes, func(_ int, pool string) time.Duration { return leadFor(t.today.longestDrain(pool)) })
	if all := t.closingsFor(t.freezes, leads); !all.eased() {
		return all
	}
	return t.closingsFor(t.freezes, lo.MapValues(leads, func(time.Duration, string) time.Duration { return leastMargin }))
}

// leadsFor has the lead that each pool that drifts should have, as a cell's runs so far show it.
func (p *planner) leadsFor(c *cell) map[string]time.Duration {
	return lo.MapValues(p.poolNodes, func(_ int, pool string) time.Duration {
		drain := c.longestDrain(pool)
		closing, frozen := c.closings[pool]
		switch {
		case !frozen || !c.ownLeads:
			return leadFor(drain)
		case slices.ContainsFunc(c.latestTrials(), func(t *trial) bool { return closing.brokenBy(t, pool) }):
			return max(leadFor(drain), closing.lead+leastMargin)
		case drain+leastSpare > closing.lead:
			return leadFor(drain)
		}
		return closing.lead
	})
}

func (p *planner) needsOtherLeads(c *cell) bool {
	return lo.SomeBy(lo.Entries(p.leadsFor(c)), func(lead lo.Entry[string, time.Duration]) bool {
		closing, frozen := c.closings[lead.Key]
		return frozen && closing.lead != lead.Value
	})
}

// settleLeads takes a cell that has had all its seeds one step towards leads that its own runs bear out. It reports
// whether the cell has them. If not, the search goes on with what the step has shown.
func (p *planner) settleLeads(ctx context.Context, c *cell) (settled bool, err error) {
	if len(c.closings) == 0 {
		return true, nil
	}
	if p.needsOtherLeads(c) {
		return false, p.changeLeads(ctx, c)
	}
	c.ownLeads = true
	if c.closingRuns != nil || slices.ContainsFunc(c.searched(), unfinished) {
		return true, nil
	}
	return false, p.runAtClosing(ctx, c)
}

// changeLeads puts a cell with the leads that it needs in the place of one. If they leave no time, a smaller budget
// comes first, since its drains wait less for one another.
func (p *planner) changeLeads(ctx context.Context, old *cell) error {
	all := p.closingsFor(p.freezes, p.leadsFor(old))
	for _, pick := range old.picks {
		tooSlow := slices.ContainsFunc(pick.group.pools, func(pool string) bool { return all[pool].eased && !old.closings[pool].eased })
		gentler := slices.ContainsFunc(pick.group.open(), func(other *candidate) bool { return other.nodes < pick.nodes })
		if tooSlow && gentler && pick.overturned == "" {
			pick.overturned = result.Misses
			return nil
		}
	}
	c, err := p.runWithClosings(ctx, old.picks, all, p.Seeds)
	if err != nil {
		return err
	}
	c.ownLeads, c.earlier = true, slices.Concat(old.earlier, old.latestTrials())
	p.cells[slices.Index(p.cells, old)] = c
	fastest, err := p.runWithClosings(ctx, p.fastest.picks, all, fastestRuns)
	if err != nil {
		return err
	}
	p.fastest = fastest
	return nil
}

// runWithClosings makes a cell that is no part of the search, and runs it on the first seeds.
func (p *planner) runWithClosings(ctx context.Context, picks []*candidate, all closings, seeds int) (*cell, error) {
	c, err := p.newCell(picks, all)
	if err != nil {
		return nil, err
	}
	_, err = p.run(ctx, c, seedRange(0, seeds))
	return c, err
}

// runAtClosing runs a cell with its start moved to the worst hours for each pool.
func (p *planner) runAtClosing(ctx context.Context, c *cell) error {
	runs := map[string][]*trial{}
	for _, pick := range c.picks {
		for _, pool := range pick.group.pools {
			for i, start := range c.closingStarts(pick, pool) {
				// Only the clock of the schedules moves. Loads keep theirs, since a dated series has no other season.
				moved := *c.Scenario
				moved.Start = start
				set := append(slices.Clone(c.Set), "start="+start.Format(time.RFC3339))
				trials, err := p.run(ctx, &cell{Cell: &batch.Cell{Set: set, Scenario: &moved, StartsAs: c.StartsAs}}, []int{i % p.Seeds})
				if err != nil {
					return err
				}
				runs[pool] = append(runs[pool], trials...)
			}
		}
	}
	c.closingRuns = runs
	return nil
}

// closingStarts are, for each freeze of a pool in January and in July, the start at which its first drains are the last
// to begin before it closes, and that at which it closes half way through the rollout.
func (c *cell) closingStarts(pick *candidate, pool string) []time.Time {
	closing, starts := c.closings[pool], map[time.Time]bool{}
	untilSeen := lo.Max(lo.Map(c.searched(), func(t *trial, _ int) time.Duration {
		return max(t.drains[pool].FirstDrifted.Sub(c.Scenario.Start), 0)
	}))
	half := time.Duration(median(c.searched(), pick.group.openSeconds)/2) * time.Second
	for _, f := range closing.freezes {
		for _, month := range []time.Month{time.January, time.July} {
			closes := closing.closed.ClosingBefore(f, time.Date(c.Scenario.Start.Year()+1, month, 1, 0, 0, 0, 0, time.UTC))
			latest := closes.Add(-untilSeen - pick.interval - lastCall).Truncate(time.Second)
			starts[latest], starts[latest.Add(-half)] = true, true
		}
	}
	return slices.SortedFunc(maps.Keys(starts), time.Time.Compare)
}
