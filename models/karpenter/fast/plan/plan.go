package plan

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// maxTries bounds a search among ties for a plan that the real Karpenter made.
const maxTries = 3000

// Plan is a decision: nodes to remove, claims to make, and nodes to hold for the pods that will move.
type Plan struct {
	Remove   []*Node
	Launch   []*Order
	Nominate []*Node
}

// search makes a plan. For a DecisionChecker, it repeats with ties broken in other ways until the plan is accepted.
func (p *Planner) search(candidates []*Node, plan func() *Plan) *Plan {
	p.Simulations++
	p.round = p.Round
	for p.try = 0; ; p.try++ {
		if made := plan(); p.accept == nil || !p.tied || p.try == maxTries || p.accept(candidates, made) {
			return made
		}
	}
}

// planOf finishes a simulation. It returns nil if that leaves a running pod without a node.
func (p *Planner) planOf(s *simulation, candidates []*Node) *Plan {
	if s.failed && s.purpose != forPods {
		return nil
	}
	plan := &Plan{Remove: candidates}
	for _, claim := range s.claims {
		if o := p.order(claim.target); o != nil {
			plan.Launch = append(plan.Launch, o)
		} else if s.purpose != forPods {
			return nil
		}
	}
	slices.SortStableFunc(plan.Launch, func(a, b *Order) int { return a.Template.index - b.Template.index })
	plan.Nominate = slices.Clone(s.touched)
	return plan
}

// Provision plans for the pods that are pending or on leaving nodes.
func (p *Planner) Provision() *Plan {
	p.refresh()
	if len(p.dynamic) == 0 || len(p.waiting) == 0 {
		return &Plan{}
	}
	return p.search(nil, func() *Plan { return p.planOf(p.sim.simulate(forPods, nil), nil) })
}

// OverLimits reports whether a pool's nodes, but for those that are leaving, exceed its limits.
func (p *Planner) OverLimits(pool string) bool {
	p.refresh()
	t := p.Template(pool)
	return t.active > t.nodeLimit || t.limited && !t.used.Fits(&t.limits)
}

// Replace plans for one drifted candidate, or returns nil and why not.
func (p *Planner) Replace(n *Node) (*Plan, cluster.Cause) {
	candidates := p.sim.single[:]
	candidates[0] = n
	plan := p.search(candidates, func() *Plan { return p.planOf(p.sim.simulate(forDrift, candidates), candidates) })
	if plan != nil {
		plan.Remove = []*Node{n}
		return plan, ""
	}
	switch {
	case p.sim.uninitialized:
		return nil, cluster.ByReplacement
	case p.sim.limited:
		return nil, cluster.ByLimits
	}
	return nil, cluster.ByUnschedulable
}
