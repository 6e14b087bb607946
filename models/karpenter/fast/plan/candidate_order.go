package plan

import (
	"iter"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/karpenter"
)

// sortKey is a candidate's sort key.
type sortKey struct {
	rank float64
	tie  uint64
	id   int // its place in the list
}

func (a sortKey) before(b sortKey) bool { return a.rank < b.rank || a.rank == b.rank && a.tie < b.tie }

func sortByKey(keys []sortKey) {
	slices.SortFunc(keys, func(a, b sortKey) int { return lo.Ternary(a.before(b), -1, 1) })
}

// keysOf ranks what Eligible has just listed. Drift takes empty nodes first, and then those that drifted earliest.
// Consolidation takes first those with the highest price for their disruption cost. The next call reuses the slice.
func (p *Planner) keysOf(m karpenter.Method, list []*Node) []sortKey {
	keys := p.sortKeys[:0]
	for i, n := range list {
		at := sortKey{tie: karpenter.TieBreak(n.uid, p.Round), id: i}
		switch {
		case m == karpenter.Drift && len(n.listed) == 0:
			at.rank = n.DriftedAt.Seconds() - engine.Never.Seconds()
		case m == karpenter.Drift:
			at.rank = n.DriftedAt.Seconds()
		case !m.Drifts() && p.fleet.Behavior.ConsolidatesLeastDisruptiveFirst:
			at.rank = p.lifetimeCost(n)
		case !m.Drifts():
			at.rank = -n.Price / n.cost
		}
		keys = append(keys, at)
	}
	p.sortKeys = keys
	return keys
}

// InOrder returns what Eligible has just listed, in the order that a method tries it.
func (p *Planner) InOrder(m karpenter.Method, list []*Node) []*Node {
	keys := p.keysOf(m, list)
	sortByKey(keys)
	return lo.Map(keys, func(at sortKey, _ int) *Node { return list[at.id] })
}

// firstAffordable is the first few of InOrder that their pools' budgets allow.
func (p *Planner) firstAffordable(m karpenter.Method, list []*Node, budgets Budgets, few int) []*Node {
	byPool := lo.Map(budgets, func(budget, _ int) []sortKey { return make([]sortKey, 0, min(budget, few)+1) })
	for _, key := range p.keysOf(m, list) {
		pool := list[key.id].pool.index
		byPool[pool] = keepLeast(byPool[pool], key, min(budgets[pool], few))
	}
	keys := slices.Concat(byPool...)
	sortByKey(keys)
	return lo.Map(keys[:min(len(keys), few)], func(at sortKey, _ int) *Node { return list[at.id] })
}

// firstTries is how many of drift's candidates are put in order before the rest, which few passes come to.
const firstTries = 16

// InDriftOrder is InOrder for drift, without the nodes whose pools have no budget. It sorts no more than it must.
// No other list may be put in order while it runs.
func (p *Planner) InDriftOrder(list []*Node, budgets Budgets) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if slices.Contains(budgets, 0) {
			list = lo.Filter(list, func(n *Node, _ int) bool { return budgets.Left(n) > 0 })
		}
		keys := p.keysOf(karpenter.Drift, list)
		first := make([]sortKey, 0, firstTries+1)
		for _, key := range keys {
			first = keepLeast(first, key, lo.Ternary(p.noShortcuts, 1, firstTries))
		}
		for _, at := range first {
			if !yield(list[at.id]) {
				return
			}
		}
		sortByKey(keys)
		for _, at := range keys[len(first):] {
			if !yield(list[at.id]) {
				return
			}
		}
	}
}

// keepLeast adds a key to a list that is in order, and keeps the first few.
func keepLeast(found []sortKey, key sortKey, few int) []sortKey {
	found = append(found, key)
	for i := len(found) - 1; i > 0 && key.before(found[i-1]); i-- {
		found[i], found[i-1] = found[i-1], key
	}
	return found[:min(len(found), few)]
}
