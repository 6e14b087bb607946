package plan

import (
	"cmp"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// Candidates lists the nodes that a method may consider, in the order that it tries them.
func (p *Planner) Candidates(m karpenter.Method) []*Node {
	return p.InOrder(m, p.Eligible(m, nil))
}

// Eligible is Candidates in no particular order. It tells passedOver, if given,
// why a drifted node is not among them.
func (p *Planner) Eligible(m karpenter.Method, passedOver func(*cluster.Node, cluster.Block)) []*Node {
	p.refresh()
	if !p.noShortcuts && !slices.ContainsFunc(p.pools, func(t *Template) bool { return t.methods[m] }) {
		return nil
	}
	var list []*Node
	guarded, drifts := p.noShortcuts || slices.ContainsFunc(p.podClasses, (*podClass).mayBlock), m.Drifts()
	for _, n := range p.nodes {
		if drifts && n.Drifted == "" || !drifts && (!n.Consolidatable || p.empty(n) != (m == karpenter.Emptiness)) {
			continue
		}
		if !n.pool.methods[m] || !p.available(n) {
			continue
		}
		if m == karpenter.Drift && len(n.movable) == 0 && p.fleet.Behavior.DriftSkipsEmptyNodes {
			continue
		}
		// A terminationGracePeriod puts an end to any pod's objection, so drift need not ask.
		if why, blocked := p.blocker(n, guarded && (!drifts || n.Spec.Spec.TerminationGracePeriod == nil)); blocked {
			if passedOver != nil {
				passedOver(n.Node, why)
			}
			continue
		}
		n.listed = n.movable
		if list == nil {
			list = make([]*Node, 0, len(p.nodes))
		}
		list = append(list, n)
	}
	return list
}

// sortKey is a candidate's sort key.
type sortKey struct {
	rank float64
	tie  uint64
	id   int
}

// InOrder sorts what Eligible has just listed. Drift takes empty nodes first, and then those that drifted earliest.
// Consolidation takes first those with the highest price for their disruption cost.
func (p *Planner) InOrder(m karpenter.Method, list []*Node) []*Node {
	keys := p.sortKeys[:0]
	for _, n := range list {
		at := sortKey{tie: karpenter.TieBreak(n.Node, p.Round), id: n.ID}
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
	// Multi- and single-node consolidation, and passes with nothing new, ask for the same order.
	if last := &p.sorted[min(m, karpenter.MultiNode)]; p.noShortcuts || !slices.Equal(keys, last.from) {
		last.from, last.to = append(last.from[:0], keys...), append(last.to[:0], keys...)
		slices.SortFunc(last.to, func(a, b sortKey) int {
			if a.rank < b.rank || a.rank == b.rank && a.tie < b.tie {
				return -1
			}
			return 1
		})
	}
	for i, at := range p.sorted[min(m, karpenter.MultiNode)].to {
		list[i] = p.byID[at.id]
	}
	p.sortKeys = keys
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
func (p *Planner) empty(n *Node) bool {
	if p.fleet.Behavior.EmptyMeansNoPods {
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
func (p *Planner) shunsAsRecent(n *Node) bool {
	return !n.Grouped && n.pool.consolidateAfter != nil && p.c.Now()-n.IdleSince < *n.pool.consolidateAfter &&
		n.Reached(cluster.Initialized) && !p.fleet.Behavior.ConsolidatesOntoRecentNodes
}

func (k *podClass) protects(pod *cluster.Pod, now time.Duration) bool {
	return k.protection > 0 && now-pod.BoundAt < k.protection
}

// mayBlock reports whether any of the workload's pods could keep a node from being chosen now.
func (k *podClass) mayBlock() bool {
	return k.protection > 0 || k.evictable && (len(k.PDBs) > 1 || len(k.PDBs) == 1 && k.PDBs[0].Allowed == 0)
}

// blocker finds what keeps a node from being a candidate: do-not-disrupt first, then a PDB. Of several workloads it
// reports the first by name.
func (p *Planner) blocker(n *Node, askPods bool) (cluster.Block, bool) {
	if n.DoNotDisrupt || len(n.Spec.Annotations) > 0 && n.Spec.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" {
		return cluster.Block{Cause: cluster.ByDoNotDisrupt, Object: n.pool.Pool.Ref()}, true
	}
	if !askPods {
		return cluster.Block{}, false
	}
	var protected, budgeted *podClass
	first := func(a, b *podClass) *podClass {
		if a != nil && (a == b || cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) <= 0) {
			return a
		}
		return b
	}
	for _, pod := range n.Pods {
		switch k := p.podClasses[pod.Workload.ID]; {
		case pod.Terminating || !k.mayBlock():
		case k.protects(pod, p.c.Now()):
			protected = first(protected, k)
		case !k.evictable || len(k.PDBs) == 0:
		case p.heldByPDBs(pod, func(b *cluster.PDB) bool { return b.Allowed == 0 }):
			budgeted = first(budgeted, k)
		}
	}
	switch {
	case protected != nil:
		return cluster.Block{Cause: cluster.ByDoNotDisrupt, Object: protected.Ref()}, true
	case budgeted != nil:
		return cluster.Block{Cause: cluster.ByPDB, Object: budgeted.PDBs[0].Ref()}, true
	}
	return cluster.Block{}, false
}

// heldByPDBs reports whether Karpenter takes a pod's PDBs to keep it in place, given a test for one that refuses.
func (p *Planner) heldByPDBs(pod *cluster.Pod, refuses func(*cluster.PDB) bool) bool {
	if len(pod.Workload.PDBs) > 1 && !p.fleet.Behavior.ChoosesNodesWithTwoPDBs {
		return true
	}
	for _, b := range pod.Workload.PDBs {
		if !pod.Ready && b.AlwaysEvictsUnready() {
			return false
		}
		if refuses(b) {
			return true
		}
	}
	return false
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
