package tune

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

var usualBudgets = []string{"1", "2", "3", "4", "5%", "10%", "15%", "25%", "35%", "50%", "100%"}

// usualIntervals are about a tenth apart, or as near as whole minutes come.
var usualIntervals = strings.Fields(`0s 2m 2m30s 3m 4m 5m 6m 6m40s 7m30s 8m 9m 10m 11m 12m 13m 14m 15m 16m 18m 20m 22m 24m 27m
	30m 33m 36m 40m 45m 50m 55m 1h 1h10m 1h20m 1h30m 1h45m 2h 2h15m 2h30m 3h 3h30m 4h 5h 6h 8h 12h 24h`)

// poolGroup is the NodePools that share a setting: one, unless several must take turns with a workload.
type poolGroup struct {
	pools      []string
	nodes      int          // that drift in the largest
	candidates []*candidate // by budget, then by interval
	// listed is set if the user named every candidate. Each is then tried, and none is ruled out by another.
	listed bool
	// slow is the first candidate to be tried, gentle enough for each pod to be warm before the next node starts.
	slow  *candidate
	today *candidate // nil if today's setting is not among them
	// spareMisses is how many of a candidate's first runs may miss. Where there are several groups their misses add
	// up, so it is 0 until that leaves no candidate.
	spareMisses int
}

// candidate is a setting for a poolGroup, and what is known of it.
type candidate struct {
	budget       string
	nodes        int // that the budget lets drift at once
	interval     time.Duration
	intervalText string

	group      *poolGroup
	trials     []*trial
	misses     [][]miss // of each trial that it is to blame for
	overturned result.Verdict
}

// allowedNodes is how many of so many nodes a valid budget lets drift at once.
func allowedNodes(budget string, nodes int) int {
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(budget)), nodes, true)
	return min(allowed, nodes)
}

// asGentleAs reports whether the candidate lets no more nodes drift than another, and no more often.
func (c *candidate) asGentleAs(other *candidate) bool {
	return c.nodes <= other.nodes && c.interval >= other.interval
}

// byPreference settles ties: today's setting wins, then the smaller budget, then the longer interval. Yet no interval
// comes before any, since a window that costs no time would only delay a rollout that begins outside it.
func byPreference(a, b *candidate) int {
	flag := func(is bool) int { return lo.Ternary(is, 0, 1) }
	return cmp.Or(flag(a == a.group.today)-flag(b == b.group.today), a.nodes-b.nodes,
		flag(a.interval == 0)-flag(b.interval == 0), cmp.Compare(b.interval, a.interval))
}

func (p *planner) newGroup(pools ...string) *poolGroup {
	budgets, intervals := p.asked[batch.BudgetAxis], p.asked[batch.IntervalAxis]
	g := &poolGroup{pools: pools, listed: len(budgets) > 0 && len(intervals) > 0}
	if len(pools) == len(p.poolNodes) {
		g.spareMisses = spareSeeds(p.Seeds)
	}
	for _, pool := range pools {
		g.nodes = max(g.nodes, p.poolNodes[pool])
	}
	slowInterval := 2 * p.longestStart(pools) * time.Duration(len(pools))
	if len(budgets) == 0 {
		budgets = p.defaultBudgets(g)
	}
	if len(intervals) == 0 {
		intervals = p.defaultIntervals(g, max(time.Hour, 4*slowInterval))
	}
	for _, budget := range budgets {
		for _, text := range intervals {
			interval, _ := units.ParseDuration(text) // validated on the way in
			c := &candidate{group: g, budget: budget, nodes: allowedNodes(budget, g.nodes), interval: interval, intervalText: text}
			if p.fitsTheCRD(c) {
				g.candidates = append(g.candidates, c)
			}
		}
	}
	g.today, _ = lo.Find(g.candidates, func(c *candidate) bool { return len(p.settingsOf(c)) == 0 })
	g.slow = lo.MinBy(g.candidates, func(a, b *candidate) bool {
		distance := func(c *candidate) []time.Duration {
			return []time.Duration{time.Duration(cmp.Or(c.nodes, g.nodes+1)), max(slowInterval-c.interval, 0), c.interval}
		}
		return slices.Compare(distance(a), distance(b)) < 0
	})
	return g
}

func (p *planner) fitsTheCRD(c *candidate) bool {
	return lo.EveryBy(c.group.pools, func(pool string) bool {
		paced := p.closings.addTo(c.pacing(pool), pool)
		return len(budgetsFor(p.manifests, writtenBudgets(p.manifests, pool), paced)) <= karpenter.MaxBudgets
	})
}

func (c *candidate) pacing(pool string) pacing {
	return staggered(c.budget, c.interval, slices.Index(c.group.pools, pool), len(c.group.pools))
}

func (p *planner) settingsOf(c *candidate) []string {
	return lo.FlatMap(c.group.pools, func(pool string, _ int) []string {
		return settingsFor(p.manifests, pool, c.pacing(pool))
	})
}

// defaultBudgets are those in use or in the scenario's sweep, and of the usual ones each that allows another number
// of nodes.
func (p *planner) defaultBudgets(g *poolGroup) []string {
	s := p.today.Scenario
	inUse := lo.Map(g.pools, func(pool string, _ int) string { return standingBudget(writtenBudgets(s, pool)) })
	budgets := slices.Concat(inUse, []string{s.Karpenter.DriftBudget}, s.Sweep.Budgets, usualBudgets)
	budgets = lo.Filter(budgets, func(budget string, _ int) bool { return budget != "" && allowedNodes(budget, g.nodes) > 0 })
	budgets = lo.UniqBy(budgets, func(budget string) int { return allowedNodes(budget, g.nodes) })
	// A percentage grows with the pool, so it does not stand in for the gentlest of all.
	budgets = lo.Union([]string{"1"}, budgets)
	slices.SortStableFunc(budgets, func(a, b string) int { return allowedNodes(a, g.nodes) - allowedNodes(b, g.nodes) })
	return budgets
}

// defaultIntervals adds those in use or in the scenario's sweep to the usual ones, up to the longest.
func (p *planner) defaultIntervals(g *poolGroup, longest time.Duration) []string {
	parse := func(text string, _ int) time.Duration { return lo.Must(units.ParseDuration(text)) }
	s := p.today.Scenario
	intervals := lo.Filter(lo.Map(usualIntervals, parse), func(d time.Duration, _ int) bool { return d <= longest })
	intervals = slices.Concat(intervals, lo.Map(s.Sweep.Intervals, parse), []time.Duration{s.Karpenter.DriftInterval})
	for _, pool := range g.pools {
		_, inUse := karpenter.WithoutOpenings(writtenBudgets(s, pool))
		intervals = append(intervals, inUse)
	}
	slices.Sort(intervals)
	return lo.FilterMap(slices.Compact(intervals), func(d time.Duration, _ int) (string, bool) {
		return units.Short(d), d == 0 || karpenter.FitsASchedule(d)
	})
}

// longestStart is about the longest that a pod with a goal in some pools takes from its eviction to being warm again.
func (t *tuner) longestStart(pools []string) time.Duration {
	longest := time.Minute
	for _, w := range t.subjects {
		if dip := t.today.trials[0].dips[w.Key()]; dip != nil && lo.Some(dip.Pools, pools) {
			longest = max(longest, w.untilWarm())
		}
	}
	return longest
}
