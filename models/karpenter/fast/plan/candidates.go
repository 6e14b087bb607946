package plan

import (
	"slices"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// Candidates lists the nodes that a method may consider, in the order that it tries them.
func (p *Planner) Candidates(m karpenter.Method) []*Node {
	return p.InOrder(m, p.Eligible(m, nil))
}

// Eligible is Candidates in order of name. It tells passedOver, if given,
// why a drifted node is not among them. The next call reuses the slice.
func (p *Planner) Eligible(m karpenter.Method, passedOver func(*cluster.Node, cluster.Block)) []*Node {
	p.refresh()
	if !p.noShortcuts && !slices.ContainsFunc(p.pools, func(t *Template) bool { return t.methods[m] }) {
		return nil
	}
	p.refreshBlockers()
	nodes, drifts, now := p.underused, m.Drifts(), p.c.Now()
	if drifts {
		nodes = p.drifted
	} else if m == karpenter.Emptiness {
		nodes = p.emptied
	}
	skipsEmpty := m == karpenter.Drift && p.fleet.Behavior.DriftSkipsEmptyNodes
	list := p.eligible[:0]
	for _, n := range nodes {
		if !n.pool.methods[m] || n.NominatedUntil > now || skipsEmpty && len(n.movable) == 0 {
			continue
		}
		if why := p.blockOf(n, drifts); why != nil {
			if passedOver != nil {
				passedOver(n.Node, *why)
			}
			continue
		}
		n.list()
		list = append(list, n)
	}
	p.eligible = list
	return list
}

func (t *Template) uses(m karpenter.Method) bool {
	switch pool := t.Pool; m {
	case karpenter.StaticDrift:
		return pool.Static()
	case karpenter.Drift:
		return !pool.Static()
	case karpenter.Emptiness:
		return t.consolidateAfter != nil
	default:
		return pool.Consolidates()
	}
}

// empty reports whether the node has no pod that costs anything to disrupt.
func (ix *nodeIndex) empty(n *Node) bool {
	if ix.fleet.Behavior.EmptyMeansNoPods {
		return len(n.movable) == 0
	}
	return n.cost <= 1
}

// lifetimeCost is the eviction cost of all a node's pods, DaemonSets' too, times the share of its life that is left.
func (p *Planner) lifetimeCost(n *Node) (cost float64) {
	for _, pod := range n.Pods {
		cost += p.podClasses[pod.Workload.ID].signedCost
	}
	if n.ExpiresAt != engine.Never {
		cost *= float64(max(n.ExpiresAt-p.c.Now(), 0)) / float64(max(n.ExpiresAt-n.CreatedAt, 1))
	}
	return cost
}

// RemoveEmpty plans to remove all the candidates that have no pod to move and that the budgets allow, or returns nil.
func RemoveEmpty(candidates []*Node, budgets Budgets) *Plan {
	var empty []*Node
	for _, n := range candidates {
		if len(n.listed) == 0 && budgets.spend(n) {
			empty = append(empty, n)
		}
	}
	if len(empty) == 0 {
		return nil
	}
	return &Plan{Remove: empty}
}

func (p *Planner) available(n *Node) bool {
	return n.initialized() && !n.Leaving() && n.NominatedUntil <= p.c.Now()
}

// shunsAsRecent reports whether consolidation keeps pods off the node because its consolidateAfter has yet to run out.
func (ix *nodeIndex) shunsAsRecent(n *Node) bool {
	return !n.Grouped && n.pool.consolidateAfter != nil && ix.c.Now()-n.IdleSince < *n.pool.consolidateAfter &&
		n.Reached(cluster.Initialized) && !ix.fleet.Behavior.ConsolidatesOntoRecentNodes
}

// Budgets is how many more nodes of each pool a method may take.
type Budgets []int

// Left is the budget of a node's pool.
func (b Budgets) Left(n *Node) int { return b[n.pool.index] }

// spend takes one from the budget of a node's pool, if there is one to take.
func (b Budgets) spend(n *Node) bool {
	if b.Left(n) == 0 {
		return false
	}
	b[n.pool.index]--
	return true
}

// Budgets works out a method's budgets.
func (p *Planner) Budgets(m karpenter.Method) Budgets {
	p.refresh()
	budgets := make(Budgets, len(p.pools))
	for _, n := range p.unavailable {
		if p.fleet.Counts(n.Node) {
			budgets[n.pool.index]--
		}
	}
	for i, t := range p.pools {
		allowed, _ := p.fleet.Allowed(t.Pool, t.Pool.Budgeted(), m.Reason())
		budgets[i] = max(0, allowed+budgets[i])
		if m.Drifts() {
			budgets[i] = min(budgets[i], p.fleet.CooldownLeft(t.Pool))
		}
	}
	return budgets
}
