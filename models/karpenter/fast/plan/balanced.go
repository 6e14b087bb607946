package plan

import (
	"math"
	"slices"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// totals are each pool's price and cost of disruption, against which the
// Balanced policy weighs a move. They are nil if no pool has that policy.
type totals []struct{ price, cost float64 }

func (t *Template) balanced() bool { return t.Object.Spec.Disruption.ConsolidationPolicy.IsBalanced() }

func (p *Planner) poolTotals() totals {
	if !slices.ContainsFunc(p.pools, (*Template).balanced) {
		return nil
	}
	sums := make(totals, len(p.pools))
	for _, n := range p.nodes {
		if n.Grouped {
			continue
		}
		sums[n.pool.index].price += n.Price
		sums[n.pool.index].cost += p.costInTotal(n)
	}
	return sums
}

// costInTotal is what a node adds to its pool's disruption cost. Karpenter lists the pods of a node that it could
// disrupt. For any other it asks its cluster state, which counts terminating pods too, but only those that it knows.
func (p *Planner) costInTotal(n *Node) float64 {
	if _, blocked := p.blocker(n, true); !blocked && p.available(n) {
		return n.cost
	}
	if n.seenCost > 0 {
		return n.seenCost
	}
	cost := 1.0
	for _, pod := range n.Pods {
		if k := p.podClasses[pod.Workload.ID]; !k.Daemon() && n.Present() && p.CostKnown(pod) {
			cost += k.evictionCost
		}
	}
	return cost
}

// approve reports whether the share of a pool's price that is saved is at least 1/k of the share that is disrupted.
func (sums totals) approve(t *Template, saving, cost float64) bool {
	return !t.balanced() || sums.margin(t, saving, cost) > -rounding
}

// rounding is the margin within which upstream's verdict depends on the order in which it added up prices.
const rounding = 1e-9

func (sums totals) margin(t *Template, saving, cost float64) float64 {
	return saving/sums[t.index].price/(cost/sums[t.index].cost) - 1/float64(karpv1.BalancedK)
}

// passesBalanced reports whether a plan saves enough for the pools that have the Balanced policy.
func (p *Planner) passesBalanced(plan *Plan, sums totals) bool {
	if sums == nil {
		return true
	}
	removed, price := make(totals, len(sums)), 0.0
	for _, n := range plan.Remove {
		removed[n.pool.index].price += n.Price
		removed[n.pool.index].cost += n.cost
		price += n.Price
	}
	saving := price
	if len(plan.Launch) == 1 {
		if replacement := p.price(plan.Launch[0].reqs, plan.Launch[0].types[0]); replacement < math.MaxFloat64 {
			saving -= replacement
		}
	}
	for i, share := range removed {
		if share.cost == 0 || !p.pools[i].balanced() {
			continue
		}
		margin := sums.margin(p.pools[i], saving*(share.price/price), share.cost)
		if math.Abs(margin) < rounding { // a tie, which passes unless a DecisionChecker's search needs it to fail
			p.tied, margin = true, -float64(p.try%2)
		}
		if margin < 0 {
			return false
		}
	}
	return true
}
