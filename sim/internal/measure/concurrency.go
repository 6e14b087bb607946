package measure

import (
	"maps"
	"slices"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/result"
)

// concurrency records how each pool uses its budgets. A window opens and shuts
// without an event, so the record is set against the budgets afterwards.
type concurrency struct {
	cooldown bool
	pools    map[string][]budgetUse
	places   []place // by node ID
}

// place is how one node bears on its pool's budget. Each field is 0 or 1, and their sums are the pool's.
type place struct {
	budgeted int // what a percentage is taken of
	waiting  int // drifted, and not yet chosen
	underWay int // outdated, and on its way out
	others   int // unhealthy, or on its way out for another reason, which spends the same budget
}

// budgetUse is a pool's state from one moment until the next.
type budgetUse struct {
	since time.Duration
	place
	hold cluster.Block // why the last pass started no more, if not for the budget
}

func attachConcurrency(c *cluster.Cluster, settings karpenter.Settings) *concurrency {
	k := &concurrency{cooldown: !settings.Windowed(), pools: map[string][]budgetUse{}}
	for _, n := range c.Nodes {
		k.move(0, n)
	}
	c.On(func(e cluster.Event) { k.move(e.At, e.Node) }, cluster.Initialized, cluster.OutdatedChanged, cluster.DriftedChanged,
		cluster.DisruptionChanged, cluster.ClaimDeleting, cluster.Drained, cluster.InstanceTerminating,
		cluster.ClaimGone, cluster.ConditionChanged)
	c.On(func(e cluster.Event) {
		u := k.edit(e.At, e.Hold.Pool)
		u.hold = cluster.Block{}
		// A hold outlives the window that it blames by up to a poll.
		if i := slices.IndexFunc(e.Hold.Blocks, func(b cluster.Block) bool {
			return !isWindow(b) && b.Cause != cluster.ByBudget || b.Cause == cluster.ByInterval && k.cooldown
		}); i >= 0 {
			u.hold = e.Hold.Blocks[i]
		}
	}, cluster.PoolBlocked)
	return k
}

// edit returns the pool's state from now on.
func (k *concurrency) edit(now time.Duration, pool string) *budgetUse {
	record := k.pools[pool]
	if len(record) == 0 {
		record = []budgetUse{{since: now}}
	} else if last := record[len(record)-1]; last.since < now {
		last.since = now
		record = append(record, last)
	}
	k.pools[pool] = record
	return &record[len(record)-1]
}

func (k *concurrency) move(now time.Duration, n *cluster.Node) {
	var next place
	if n.Reached(cluster.Initialized) && !n.Reached(cluster.InstanceTerminating) && !n.Reached(cluster.ClaimGone) {
		next.budgeted = 1
		switch leaving := n.Disruption != "" || n.Reached(cluster.ClaimDeleting); {
		case n.Reached(cluster.Drained):
		case leaving && n.Outdated:
			next.underWay = 1
		case leaving, n.Unhealthy != "":
			next.others = 1
		case n.Outdated && n.Drifted != "":
			next.waiting = 1
		}
	}
	k.places = cluster.Grown(k.places, n.ID)
	if last := k.places[n.ID]; last != next {
		u := k.edit(now, n.Pool)
		u.budgeted += next.budgeted - last.budgeted
		u.waiting += next.waiting - last.waiting
		u.underWay += next.underWay - last.underWay
		u.others += next.others - last.others
		k.places[n.ID] = next
	}
}

// budgetsAt gives a pool's drift budgets at a time, and the next time that they may change.
type budgetsAt func(pool string, at time.Duration) (inForce karpenter.InForce, until time.Duration)

// concurrencyByPool has each pool that has had a drifted node so far.
func (m *Meter) concurrencyByPool(budgets budgetsAt) map[string]result.Concurrency {
	byPool := map[string]result.Concurrency{}
	for pool := range m.concurrency.pools {
		sum, drifted := concurrencySum{pool: "nodepool/" + pool, unused: map[cluster.Block]float64{}}, false
		m.eachBudgetUse(pool, budgets, func(u budgetUse, budget int, from, to time.Duration) {
			if u.waiting+u.underWay > 0 {
				sum.add(u, budget, to-from)
				drifted = true
			}
		})
		if drifted {
			byPool[pool] = sum.result()
		}
	}
	return byPool
}

// eachBudgetUse visits each stretch of time in which a pool's state and its budget stay the same.
// The budget is given as 0 while no drifted node is left.
func (m *Meter) eachBudgetUse(pool string, budgets budgetsAt, visit func(u budgetUse, budget int, from, to time.Duration)) {
	record := m.concurrency.pools[pool]
	for i, u := range record {
		end := m.c.Now()
		if i+1 < len(record) {
			end = record[i+1].since
		}
		if u.waiting+u.underWay == 0 {
			visit(u, 0, u.since, end)
			continue
		}
		for t := u.since; t < end; {
			inForce, until := budgets(pool, t)
			until = min(until, end)
			visit(u, inForce.Allowed(u.budgeted), t, until)
			t = until
		}
	}
}

type concurrencySum struct {
	pool              string
	peak, peakAllowed int
	open, full        time.Duration
	used, allowed     float64 // node-seconds, like unused
	unused            map[cluster.Block]float64
}

func (s *concurrencySum) add(u budgetUse, budget int, lasts time.Duration) {
	allowed := min(budget, u.waiting+u.underWay)
	s.peak, s.peakAllowed = max(s.peak, u.underWay), max(s.peakAllowed, allowed)
	if allowed == 0 {
		return
	}
	// The conversion forbids a fused multiply-add, as in integral.
	nodeSeconds := func(nodes int) float64 { return float64(float64(nodes) * lasts.Seconds()) }
	s.open += lasts
	s.used += nodeSeconds(u.underWay)
	s.allowed += nodeSeconds(allowed)
	why := u.hold
	if u.underWay+u.others >= budget {
		if why.Cause != cluster.ByUnhealthy && why.Cause != cluster.ByInterruption {
			why = cluster.Block{Cause: cluster.ByBudget, Object: s.pool}
		}
		if u.waiting > 0 {
			s.full += lasts
		}
	} else if why.Cause == "" {
		why = cluster.Block{Cause: cluster.ByController, Object: s.pool}
	}
	if allowed > u.underWay {
		s.unused[why] += nodeSeconds(allowed - u.underWay)
	}
}

func (s *concurrencySum) result() result.Concurrency {
	c := result.Concurrency{Peak: s.peak, PeakAllowed: s.peakAllowed, FullSeconds: seconds(s.full)}
	if s.open > 0 {
		c.Mean, c.MeanAllowed = rounded(s.used/s.open.Seconds(), 3), rounded(s.allowed/s.open.Seconds(), 3)
	}
	most := 0.0
	for _, b := range cluster.RankBlocks(slices.Collect(maps.Keys(s.unused))) {
		if s.unused[b] > most {
			most, c.Gap = s.unused[b], &result.Blocker{Cause: string(b.Cause), Object: b.Object}
		}
	}
	return c
}
