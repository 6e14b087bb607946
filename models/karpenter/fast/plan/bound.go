package plan

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// hopeless spares most of consolidation's simulations. The pods that no other
// node has room for must all go on the one replacement, whatever else happens;
// if no cheaper type holds even those, the simulation could only fail.
func (p *Planner) hopeless(candidates []*Node, price float64) bool {
	var homeless cluster.Resources
	add := func(e entry) {
		k := p.kinds[e.workload]
		if k.mayStay || e.origin == unbound {
			return
		}
		choosy := e.origin == candidateNode && e.pod.Running
		if !slices.ContainsFunc(p.homes(k), func(n *Node) bool { return !slices.Contains(candidates, n) && (!choosy || !n.resting(p.c.Now())) }) {
			homeless.Add(&k.Requests)
		}
	}
	for _, n := range candidates {
		for _, e := range n.listed {
			add(e)
		}
	}
	for _, e := range p.waiting {
		add(e)
	}
	return homeless[cluster.Pods] > 0 && !slices.ContainsFunc(p.dynamic, func(t *Template) bool { return p.anyCheaper(t.root, &homeless, price) })
}
