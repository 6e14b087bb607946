package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// cannotBeCheaper reports whether no cheaper instance type can hold the displaced pods that fit on no other node.
// Those pods must all go on the one replacement, so a simulation would fail. This spares most of consolidation's
// simulations.
func (p *Planner) cannotBeCheaper(candidates []*Node, below ceiling) bool {
	alone := len(candidates) == 1
	if alone && p.stillStranded(candidates) {
		return true
	}
	p.openPools, p.stranded = p.openPools[:0], p.stranded[:0]
	for _, t := range p.dynamic {
		p.openPools = append(p.openPools, openPool{t.index, p.typesBelow(t.root, below)})
	}
	var displaced cluster.Resources
	rulesOutTheLastPool := func(e queuedPod) bool {
		k := p.podClasses[e.workload]
		if k.mayStay || p.fitsElsewhere(e, candidates) {
			return false
		}
		displaced.Add(&k.Requests)
		p.stranded = append(p.stranded, e)
		p.narrowOpenPools(p.barredPools(k), &displaced)
		return len(p.openPools) == 0
	}
	for _, n := range candidates {
		if slices.ContainsFunc(n.listed, rulesOutTheLastPool) {
			if alone {
				n.stranded = append(n.stranded[:0], p.stranded...)
			}
			return true
		}
	}
	return slices.ContainsFunc(p.leaving, rulesOutTheLastPool)
}

// stillStranded reports whether the pods that last ruled out a lone candidate still fit on no other node.
func (p *Planner) stillStranded(alone []*Node) bool {
	stranded := alone[0].stranded
	for _, e := range stranded {
		if p.fitsElsewhere(e, alone) {
			return false
		}
	}
	return len(stranded) > 0
}

// openPool is a pool that cannotBeCheaper has yet to rule out, with the instance types that may still do.
type openPool struct {
	index int
	types []cheapType
}

// narrowOpenPools drops the pools that are barred, or that have no type left with room for the requests.
func (p *Planner) narrowOpenPools(barred []bool, requests *cluster.Resources) {
	open := p.openPools[:0]
	for _, pool := range p.openPools {
		if barred[pool.index] {
			continue
		}
		pool.types = fromFirstHolding(pool.types, requests)
		if len(pool.types) > 0 {
			open = append(open, pool)
		}
	}
	p.openPools = open
}

// fitsElsewhere reports whether a node other than the candidates has room for the pod, and may have it.
func (p *Planner) fitsElsewhere(e queuedPod, candidates []*Node) bool {
	for _, fit := range p.nodesFitting(p.podClasses[e.workload]).nodes {
		if fit.booting && e.origin == candidateNode { // the rest are booting too
			return false
		}
		tooRecent := e.origin == candidateNode && p.shunsAsRecent(fit.node) && e.pod.Running
		if !tooRecent && !slices.Contains(candidates, fit.node) {
			return true
		}
	}
	return false
}

// barredPools says of each pool whether a taint or a label keeps the class off its claims, however far it is relaxed.
func (cat *catalog) barredPools(k *podClass) []bool {
	if k.barredPools == nil {
		k.barredPools = make([]bool, len(cat.pools))
		for _, t := range cat.dynamic {
			suits := func(r scheduling.Requirements) bool { return !contradicts(t.root.requirements, r) }
			k.barredPools[t.index] = !k.OnTaints(t.taints).Tolerated || !slices.ContainsFunc(k.nodeTerms, suits)
		}
	}
	return k.barredPools
}

// contradicts reports whether a pool lists the values of a label, and a pod accepts none of them.
func contradicts(pool, pod scheduling.Requirements) bool {
	for key, wanted := range pod {
		offered := pool[key]
		if offered != nil && offered.Operator() == corev1.NodeSelectorOpIn && !offered.HasIntersection(wanted) {
			return true
		}
	}
	return false
}
