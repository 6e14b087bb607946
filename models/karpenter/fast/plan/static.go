package plan

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// ReplaceStatic plans a replacement for as many drifted nodes of static pools as budgets and limits allow.
func (p *Planner) ReplaceStatic(candidates []*Node, budgets Budgets) (plans []*Plan) {
	for _, t := range p.pools {
		if !t.Pool.Static() {
			continue
		}
		staying, all := p.Size(t)
		room := min(budgets[t.index], t.nodeLimit-all)
		terminatesFirst := p.fleet.TerminateFirstDrift && all >= t.nodeLimit && !t.Pool.Deleted
		if terminatesFirst {
			room = budgets[t.index]
		}
		for _, n := range candidates {
			if n.pool != t || room <= 0 || int64(staying) > *t.Object.Spec.Replicas {
				continue
			}
			plan := &Plan{Remove: []*Node{n}}
			if !terminatesFirst {
				plan.Launch = []*Order{p.StaticOrder(t)}
			}
			plans, room = append(plans, plan), room-1
		}
	}
	return plans
}

// Size counts a pool's claims, launched or not. Karpenter takes one that never launched to be staying until it is gone.
func (p *Planner) Size(t *Template) (staying, all int) {
	for _, n := range p.c.Nodes {
		if n.Pool == t.Pool.Name {
			all++
			if !p.Node(n).Leaving() || !n.Reached(cluster.Launched) {
				staying++
			}
		}
	}
	return staying, all
}

// NodeLimit is the pool's limits.nodes, or more than there can be.
func (t *Template) NodeLimit() int { return t.nodeLimit }

// Surplus picks nodes to give up from a static pool: those not yet launched,
// then empty ones, then the unprotected, and among equals those cheapest to lose.
func (p *Planner) Surplus(t *Template, count int) []*Node {
	const unlaunched, empty, occupied, protected = 0, 1, 2, 3
	type ranked struct {
		*Node
		tier int
		cost float64
	}
	var nodes []ranked
	now := p.c.Now()
	for _, n := range p.c.Nodes {
		if n.Pool != t.Pool.Name || p.Node(n).Leaving() {
			continue
		}
		r := ranked{Node: p.Node(n), tier: unlaunched}
		if n.Reached(cluster.Launched) {
			r.tier = empty
		}
		for _, pod := range n.Pods {
			k := p.podClasses[pod.Workload.ID]
			r.cost += k.evictionCost
			if k.protects(pod, now) {
				r.tier = protected
			} else if !k.Daemon() {
				r.tier = max(r.tier, occupied)
			}
		}
		if n.ExpiresAt != engine.Never {
			r.cost *= max(0, float64(n.ExpiresAt-now)/float64(n.ExpiresAt-n.CreatedAt))
		}
		nodes = append(nodes, r)
	}
	slices.SortStableFunc(nodes, func(a, b ranked) int { return cmp.Or(a.tier-b.tier, cmp.Compare(a.cost, b.cost)) })
	return lo.Map(nodes[:min(count, len(nodes))], func(r ranked, _ int) *Node { return r.Node })
}
