package plan

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// cannotBeCheaper reports whether no cheaper instance type can hold the displaced pods that fit on no other node.
// Those pods must all go on the one replacement, so a simulation would fail. This spares most of consolidation's
// simulations.
func (p *Planner) cannotBeCheaper(candidates []*Node, price float64) bool {
	var displaced cluster.Resources
	add := func(e queuedPod) {
		k := p.podClasses[e.workload]
		if k.mayStay {
			return
		}
		skipRecent := e.origin == candidateNode && e.pod.Running
		if !slices.ContainsFunc(p.nodesFitting(k).nodes, func(fit nodeInTurn) bool {
			n := fit.node
			return !slices.Contains(candidates, n) && (!skipRecent || !p.shunsAsRecent(n))
		}) {
			displaced.Add(&k.Requests)
		}
	}
	for _, n := range candidates {
		for _, e := range n.listed {
			add(e)
		}
	}
	for _, e := range p.leaving {
		add(e)
	}
	return displaced[cluster.Pods] > 0 &&
		!slices.ContainsFunc(p.dynamic, func(t *Template) bool { return p.anyCheaper(t.root, &displaced, price) })
}
