package karpenter

import (
	"math"
	"sort"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// budget is a Budget with its schedule parsed once.
type budget struct {
	karpv1.Budget
	nodes    intstr.IntOrString
	schedule cron.Schedule // nil if always active
	broken   bool          // its schedule does not parse
	cause    cluster.Cause // what to blame when it allows nothing

	// active holds from checked until the next edge.
	active        bool
	checked, edge time.Duration
}

func (f *Fleet) parseBudgets(pool *karpv1.NodePool) []budget {
	written := pool.Spec.Disruption.Budgets
	budgets := make([]budget, len(written))
	for i, b := range written {
		budgets[i] = budget{
			Budget: b, nodes: karpv1.GetIntStrFromValue(b.Nodes), cause: cluster.ByBudget, checked: engine.Never,
		}
		if b.Schedule != nil {
			schedule, err := ParseSchedule(*b.Schedule)
			budgets[i].schedule, budgets[i].broken, budgets[i].cause = schedule, err != nil, cluster.BySchedule
		}
	}
	for i := range f.windowBudgets() {
		budgets[len(budgets)-1-i].cause = cluster.ByInterval
	}
	return budgets
}

// at reports whether the budget is active at time t, and the next time that this may change.
func (b *budget) at(loop *engine.Loop, t time.Duration) (active bool, edge time.Duration) {
	if b.schedule == nil {
		return true, engine.Never
	}
	if t < b.checked || t >= b.edge {
		length := b.Duration.Duration
		opens := b.schedule.Next(loop.Calendar(t - length))
		b.checked, b.active, b.edge = t, !opens.After(loop.Calendar(t)), loop.Virtual(opens)
		if opens.IsZero() { // a date that never comes, which Karpenter takes for one that has passed
			b.edge = engine.Never
		} else if b.active {
			b.edge += length
		}
	}
	return b.active, b.edge
}

// Allowed is how many of a pool's nodes its budgets let be disrupted at once,
// and the kind of budget that sets this limit.
func (f *Fleet) Allowed(p *Pool, nodes int, reason karpv1.DisruptionReason) (allowed int, by cluster.Cause) {
	allowed = math.MaxInt32
	for i := range p.budgets {
		b := &p.budgets[i]
		if b.broken {
			return 0, cluster.BySchedule
		}
		if active, _ := b.at(f.Cluster.Loop, f.Cluster.Now()); active && Covers(b.Budget, reason) {
			// An amount that overflows is an error, and so no disruption, upstream too.
			if n, _ := intstr.GetScaledValueFromIntOrPercent(&b.nodes, nodes, true); n < allowed {
				allowed, by = n, b.cause
			}
		}
	}
	return allowed, by
}

// CooldownLeft is how many more drift starts Cooldown pacing allows a pool now.
func (f *Fleet) CooldownLeft(p *Pool) int {
	if f.Pacing != Cooldown || f.DriftInterval == 0 {
		return math.MaxInt32
	}
	allowed, _ := f.Allowed(p, p.budgeted, karpv1.DisruptionReasonDrifted)
	return max(0, allowed-len(f.startsSince(p, f.Cluster.Now()-f.DriftInterval+1)))
}

func (f *Fleet) startsSince(p *Pool, t time.Duration) []time.Duration {
	return p.starts[sort.Search(len(p.starts), func(i int) bool { return p.starts[i] >= t }):]
}

// BudgetBlock says what lets no drift start in a pool, however few are under way.
func (f *Fleet) BudgetBlock(p *Pool) (cluster.Block, bool) {
	if allowed, by := f.Allowed(p, p.budgeted, karpv1.DisruptionReasonDrifted); allowed == 0 {
		return cluster.Block{Cause: by, Object: p.Ref()}, true
	}
	return cluster.Block{Cause: cluster.ByInterval, Object: p.Ref()}, f.CooldownLeft(p) == 0
}

// NextWindowEdge is the first time after t at which a scheduled budget may begin or end.
func (f *Fleet) NextWindowEdge(t time.Duration) time.Duration {
	next := engine.Never
	for _, p := range f.Pools {
		for i := range p.budgets {
			_, edge := p.budgets[i].at(f.Cluster.Loop, t)
			next = min(next, edge)
		}
	}
	return next
}

// NextCooldownEnd is the first time after t at which a drift start stops counting.
func (f *Fleet) NextCooldownEnd(t time.Duration) time.Duration {
	next := engine.Never
	for _, p := range f.Pools {
		if recent := f.startsSince(p, t-f.DriftInterval+1); f.Pacing == Cooldown && len(recent) > 0 {
			next = min(next, recent[0]+f.DriftInterval)
		}
	}
	return next
}
