package upstream

import (
	"cmp"
	"context"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// method wraps one way to disrupt, to order its ties by the seed, pace drift
// and count its simulations.
type method struct {
	disruption.Method
	d *disrupter

	// Of a consolidation method:
	cached      bool          // its last call was answered from the cache
	took        time.Duration // the last call that was not
	conclusive  bool          // that call found nothing, and no budget was in its way
	fruitlessAt time.Time     // the cache key for which this is known
}

func (m *method) drifts() bool { return m != nil && m.Reason() == karpv1.DisruptionReasonDrifted }

// Class is the first thing that a pass asks of a method, before it lists candidates.
func (m *method) Class() string {
	p := &m.d.pass
	p.current, p.triedDrift = m, p.triedDrift || m.drifts()
	return m.Method.Class()
}

// SetNodePoolTotals must be passed on, or the Balanced policy is silently off.
func (m *method) SetNodePoolTotals(totals map[string]disruption.NodePoolTotals) {
	if setter, ok := m.Method.(disruption.NodePoolTotalsSetter); ok {
		setter.SetNodePoolTotals(totals)
	}
}

func (m *method) ComputeCommands(ctx context.Context, budgets map[string]int, candidates ...*disruption.Candidate) (commands []disruption.Command, err error) {
	d, h := m.d, m.d.h
	for _, pool := range h.fleet.Pools {
		if m.drifts() {
			budgets[pool.Name] = min(budgets[pool.Name], h.fleet.CooldownLeft(pool, h.budgetedNodes(pool)))
		}
	}
	m.order(candidates)
	switch m.Method.(type) {
	case *disruption.Drift:
		commands, err = m.drift(ctx, budgets, candidates)
	case *disruption.StaticDrift:
		commands, err = m.Method.ComputeCommands(ctx, budgets, candidates...)
	default:
		commands, err = m.consolidate(ctx, budgets, candidates)
	}
	slices.SortStableFunc(commands, func(a, b disruption.Command) int {
		return cmp.Compare(a.Candidates[0].NodePool.Name, b.Candidates[0].NodePool.Name)
	})
	for _, command := range commands {
		m.order(command.Candidates) // validation lists them afresh, in map order
		d.pass.chosen = append(d.pass.chosen, command.Candidates[0].NodeClaim.Name)
		for _, replacement := range command.Replacements {
			h.name(replacement.NodeClaim)
		}
	}
	if len(commands) > 0 {
		d.rounds++
	}
	return commands, err
}

// drift offers the candidates one at a time, in the order that upstream would
// try them, so that time can pass between its simulations. A long pass thus
// ends as a real one does: when the world has moved on and a candidate fits.
func (m *method) drift(ctx context.Context, budgets map[string]int, candidates []*disruption.Candidate) ([]disruption.Command, error) {
	h, p := m.d.h, &m.d.pass
	var empty, occupied []*disruption.Candidate
	for _, c := range candidates {
		if slices.ContainsFunc(h.nodes[c.Name()].Pods, func(p *cluster.Pod) bool { return !p.Terminating && !p.Workload.Daemon() }) {
			occupied = append(occupied, c)
		} else {
			empty = append(empty, c)
		}
	}
	for _, c := range append(empty, occupied...) {
		n := h.nodes[c.Name()]
		if budgets[n.Pool] == 0 || n.Reached(cluster.ClaimDeleting) {
			continue
		}
		commands, err := m.Method.ComputeCommands(ctx, budgets, c)
		takes := p.think.Simulation
		if len(commands) > 0 {
			takes += p.think.Start
		}
		if p.drifting += takes; takes > 0 {
			h.clock.Sleep(takes)
		}
		if err != nil || len(commands) > 0 && !n.Reached(cluster.ClaimDeleting) {
			return commands, err
		}
	}
	return nil, nil
}

// consolidate runs on a frozen world. Its time is charged when the pass ends.
func (m *method) consolidate(ctx context.Context, budgets map[string]int, candidates []*disruption.Candidate) ([]disruption.Command, error) {
	d, p := m.d, &m.d.pass
	key := d.h.state.ConsolidationState()
	if p.asked = append(p.asked, m); len(p.asked) == 1 {
		d.thorough, d.cacheKey = p.epoch, key
	}
	if m.cached = key.Equal(m.fruitlessAt); m.cached {
		d.thorough = -1
		return nil, nil
	}
	p.simulations = 0
	commands, err := m.Method.ComputeCommands(ctx, budgets, candidates...)
	m.took = min(time.Duration(p.simulations)*p.think.Simulation, karpenter.SingleNodeTimeout)
	if m.conclusive = m.Method.(interface{ IsConsolidated() bool }).IsConsolidated(); m.conclusive {
		m.fruitlessAt = key
	}
	return commands, err
}

// order sorts by the method's own key first, so that its unstable sort finds nothing to move.
func (m *method) order(candidates []*disruption.Candidate) {
	rank := func(c *disruption.Candidate) float64 {
		switch m.Method.(type) {
		case *disruption.StaticDrift:
			return 0
		case *disruption.Drift:
			drifted, _ := condition(c.NodeClaim, karpv1.ConditionTypeDrifted)
			return float64(drifted.LastTransitionTime.Unix())
		}
		return -c.SavingsRatio()
	}
	tie := func(c *disruption.Candidate) uint64 { return karpenter.TieBreak(m.d.h.nodes[c.Name()], m.d.rounds) }
	slices.SortFunc(candidates, func(a, b *disruption.Candidate) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(tie(a), tie(b)))
	})
}

// budgetedNodes is the count that a percentage budget is taken of.
func (h *Host) budgetedNodes(pool *karpenter.Pool) (count int) {
	for _, n := range h.c.Nodes {
		if n.Pool == pool.Name && n.Reached(cluster.Initialized) && !n.Reached(cluster.InstanceTerminating) {
			count++
		}
	}
	return count
}
