package plan

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/models/karpenter"
)

const (
	// spotChoices is how many cheaper types it takes to swap one spot node for
	// another, so that the launch is not forced into the most interrupted one.
	spotChoices = 15
	// maxMerged is the most nodes that multi-node consolidation tries at once.
	maxMerged = 101
)

// Consolidate searches with one of the consolidation methods. Without a plan it
// reports whether that is conclusive, or a budget was in the way.
func (p *Planner) Consolidate(m karpenter.Method, candidates []*Node, budgets Budgets) (plan *Plan, conclusive bool) {
	if m == karpenter.SingleNode {
		return p.singleNode(p.interleavePools(candidates), budgets, nil)
	}
	affordable := slices.DeleteFunc(slices.Clone(candidates), func(n *Node) bool { return !budgets.spend(n) })
	if m == karpenter.MultiNode {
		plan = p.multiNode(affordable[:min(len(affordable), maxMerged)])
	} else if len(affordable) > 0 {
		plan = &Plan{Remove: affordable}
	}
	return plan, plan == nil && len(affordable) == len(candidates)
}

// ConsolidateEligible is Consolidate for what Eligible has just listed. Most searches find nothing, so it sorts no
// more than it must.
func (p *Planner) ConsolidateEligible(m karpenter.Method, list []*Node, budgets Budgets) (plan *Plan, conclusive bool) {
	switch {
	case p.noShortcuts:
	case m == karpenter.MultiNode:
		plan = p.multiNode(p.firstAffordable(m, list, budgets, maxMerged))
		return plan, plan == nil && lo.EveryBy(list, budgets.spend)
	case m == karpenter.SingleNode:
		before := p.Simulations
		plan, conclusive = p.singleNode(list, budgets, nil)
		if plan == nil {
			return nil, conclusive
		}
		p.Simulations = before
		return p.singleNode(p.interleavePools(p.InOrder(m, list)), budgets, plan.Remove[0])
	}
	return p.Consolidate(m, p.InOrder(m, list), budgets)
}

// multiNode bisects for the longest run of candidates, from the first, that one node or none can replace.
func (p *Planner) multiNode(candidates []*Node) (best *Plan) {
	if len(candidates) < 2 {
		return nil
	}
	totals := p.poolTotals()
	for low, high := 1, len(candidates)-1; low <= high; {
		last := (low + high) / 2
		merged := candidates[:last+1]
		plan := p.search(merged, func() *Plan {
			plan := p.cheaperWithout(merged)
			if plan != nil && (len(plan.Launch) == 0 || p.dropSameTypes(plan)) && p.passesBalanced(plan, totals) {
				return plan
			}
			return nil
		})
		if plan != nil {
			best, low = plan, last+1
		} else {
			high = last - 1
		}
	}
	return best
}

// dropSameTypes rules out a replacement that is no better than keeping one of the nodes.
func (p *Planner) dropSameTypes(plan *Plan) bool {
	o, price := plan.Launch[0], math.MaxFloat64
	for _, n := range plan.Remove {
		if slices.ContainsFunc(o.types, func(i int) bool { return o.Template.models[i].Name == n.InstanceType }) {
			price = min(price, n.Price)
		}
	}
	return p.cheaperThan(o, price)
}

// singleNode plans for the first candidate that can go. If firstByName is given, those before it in order of name
// are known to have no plan.
func (p *Planner) singleNode(candidates []*Node, budgets Budgets, firstByName *Node) (*Plan, bool) {
	totals, conclusive := p.poolTotals(), true
	for _, n := range candidates {
		if budgets.Left(n) == 0 {
			conclusive = false
			continue
		}
		if !totals.approve(n.pool, n.Price, n.cost) { // not even if it were simply deleted
			continue
		}
		if firstByName != nil && byName(n, firstByName) < 0 {
			p.Simulations++
			continue
		}
		alone := p.sim.single[:]
		alone[0] = n
		plan := p.search(alone, func() *Plan {
			if plan := p.cheaperWithout(alone); plan != nil && p.passesBalanced(plan, totals) {
				return plan
			}
			return nil
		})
		if plan != nil {
			plan.Remove = []*Node{n}
			return plan, false
		}
	}
	return nil, conclusive
}

// interleavePools takes one candidate from each pool in turn. Upstream's order of pools is random; here it is
// seeded.
func (p *Planner) interleavePools(candidates []*Node) []*Node {
	if len(p.pools) == 1 {
		return candidates
	}
	first := p.firstPool
	if first == nil {
		stream := p.c.Seed.For("first-pool").Stream(p.Round)
		first = p.pools[stream.IntN(len(p.pools))]
	}
	byTurn := make([][]*Node, len(p.pools))
	for _, n := range candidates {
		turn := (n.pool.index - first.index + len(p.pools)) % len(p.pools)
		byTurn[turn] = append(byTurn[turn], n)
	}
	return lo.Interleave(byTurn...)
}

// cheaperWithout plans to do without the candidates, with at most one cheaper node in their place.
func (p *Planner) cheaperWithout(candidates []*Node) *Plan {
	price, allSpot := 0.0, true
	for _, n := range candidates {
		price, allSpot = price+n.Price, allSpot && n.spot
	}
	below := ceiling{price, allSpot && !p.fleet.SpotToSpotConsolidation}
	p.refresh()
	if !p.noShortcuts && p.cannotBeCheaper(candidates, below) {
		p.tied = false
		return nil
	}
	s := p.sim.simulateBelow(&below, forConsolidation, candidates)
	if s.failed || len(s.claims) > 1 {
		return nil
	}
	plan := p.planOf(s, candidates)
	if plan == nil || len(plan.Launch) == 0 {
		return plan
	}
	o := plan.Launch[0]
	spotToSpot := allSpot && o.reqs.choice.Spot
	if spotToSpot {
		if !p.fleet.SpotToSpotConsolidation {
			return nil
		}
		p.requireSpot(o)
	}
	if !p.cheaperThan(o, price) {
		return nil
	}
	if spotToSpot && len(candidates) == 1 {
		if len(o.types) < spotChoices {
			return nil
		}
		o.types = o.types[:max(spotChoices, p.typesForMinValues(o.reqs, o.types))]
	}
	// The saving was reckoned at spot prices, so the launch must not fall back.
	if o.reqs.choice.Spot && o.reqs.choice.OnDemand {
		p.requireSpot(o)
	}
	return plan
}

// Validate returns the nodes of a plan that may still go, after the wait.
func (p *Planner) Validate(m karpenter.Method, plan *Plan) []*Node {
	budgets := p.Budgets(m)
	eligible := slices.DeleteFunc(p.Eligible(m, nil), func(n *Node) bool { return !slices.Contains(plan.Remove, n) })
	still := slices.DeleteFunc(p.InOrder(m, eligible), func(n *Node) bool { return !budgets.spend(n) })
	if m == karpenter.Emptiness {
		return still
	}
	if len(still) < len(plan.Remove) {
		return nil
	}
	// A new simulation must need as many claims as the plan has, and allow all of its instance types.
	confirmed := p.search(still, func() *Plan {
		again := p.planOf(p.sim.simulate(forConsolidation, still), still)
		if again == nil || len(again.Launch) != len(plan.Launch) {
			return nil
		}
		if len(plan.Launch) == 1 && !again.Launch[0].allowsTypesOf(plan.Launch[0]) {
			return nil
		}
		return again
	})
	if confirmed == nil {
		return nil
	}
	return still
}

// allowsTypesOf reports whether the order lists every instance type that the other does.
func (o *Order) allowsTypesOf(other *Order) bool {
	if o.Template != other.Template {
		return lo.Every(o.typeNames(), other.typeNames())
	}
	listed := make([]bool, len(o.Template.models))
	for _, i := range o.types {
		listed[i] = true
	}
	return lo.EveryBy(other.types, func(i int) bool { return listed[i] })
}

func (o *Order) typeNames() []string {
	return lo.Map(o.types, func(i, _ int) string { return o.Template.models[i].Name })
}
