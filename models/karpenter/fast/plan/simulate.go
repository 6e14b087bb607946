package plan

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// purpose is what a simulation is for, which decides when its answer is clear.
type purpose uint8

const (
	forPods purpose = iota
	forDrift
	forConsolidation
)

// target is somewhere that a simulation can put pods: a node, or a claim that it has thought up.
type target struct {
	node       *Node  // nil for a claim
	base       *terms // a node's own
	taints     *cluster.Taints
	excludedIn int // the simulation in which it is a candidate

	// What the simulation has done to it:
	terms    *terms
	requests cluster.Resources
	placed   []placement
	allowed  typeSet // of a claim: the types that limits and host ports leave; nil for all
}

type placement struct {
	kind   *kind
	terms  *terms
	taints *cluster.Taints
	order  int
}

// simulation is Karpenter's scheduler at work. One is reused for all, and
// undoes its changes to the nodes when the next begins.
type simulation struct {
	run     int
	purpose purpose
	queue   []entry // its first `pods` entries are all the pods; those that failed follow again
	pods    int

	placements []placement
	touched    []*Node
	claims     []*target
	spare      []*target
	headroom   []cluster.Resources // by pool, under its limits
	noderoom   []int
	byIdentity []*census
	domains    []int
	single     [1]*Node

	failed    bool // a pod that has a node now would have none
	premature bool // because it would go to a node that is not initialized
	limited   bool // limits refused a claim
}

// simulate places the pending pods, those of leaving nodes and those of the candidates.
func (p *Planner) simulate(why purpose, candidates []*Node) *simulation {
	p.refresh()
	s := &p.sim
	p.begin(why, candidates)
	for _, e := range s.queue {
		if e.kind.countedIn == s.run {
			continue
		}
		e.kind.countedIn = s.run
		for _, g := range p.strictest(e.kind).groups {
			p.census(g)
		}
		for _, g := range e.kind.repels {
			p.census(g)
		}
	}
	// A pod that fails goes to the back, since a later one may be what it needs
	// to be near. The end comes when a whole round has placed nothing.
	for next, sinceProgress := 0, 0; sinceProgress < len(s.queue)-next; next++ {
		e := s.queue[next]
		at := p.place(e)
		if at == nil {
			s.queue = append(s.queue, e)
			sinceProgress++
			if sinceProgress == len(s.queue)-next-1 {
				s.failed = s.failed || slices.ContainsFunc(s.queue[next+1:], func(e entry) bool { return e.origin != unbound })
			}
			continue
		}
		sinceProgress = 0
		// Karpenter will not count on a node that has yet to prove itself.
		if e.origin == candidateNode && at.node != nil && !at.node.initialized() {
			s.failed, s.premature = true, true
		}
		if !p.plain && (s.failed || why == forConsolidation && len(s.claims) > 1) {
			break
		}
	}
	return s
}

func (p *Planner) begin(why purpose, candidates []*Node) {
	s := &p.sim
	for _, n := range s.touched {
		n.requests, n.placed = cluster.Resources{}, n.placed[:0]
	}
	s.spare = append(s.spare, s.claims...)
	s.run++
	s.purpose, s.failed, s.premature, s.limited, p.tied = why, false, false, false, false
	s.touched, s.claims, s.placements, s.queue = s.touched[:0], s.claims[:0], s.placements[:0], s.queue[:0]

	s.headroom, s.noderoom = s.headroom[:0], s.noderoom[:0]
	for _, t := range p.pools {
		s.headroom, s.noderoom = append(s.headroom, t.limits), append(s.noderoom, t.nodeLimit-t.active)
		s.headroom[t.index].Sub(&t.used)
	}
	waiting, queue := p.waiting, s.queue
	enqueue := func(e entry) {
		if e.origin == unbound || !e.kind.mayStay || p.mayMove(e) {
			queue = append(queue, e)
		}
	}
	for _, n := range candidates {
		n.excludedIn = s.run
		s.headroom[n.pool.index].Add(&n.Capacity)
		s.noderoom[n.pool.index]++
		for _, e := range n.listed {
			// Both lists are in order, so one candidate's pods need no sort.
			for ; len(waiting) > 0 && placingOrder(waiting[0], e) < 0; waiting = waiting[1:] {
				enqueue(waiting[0])
			}
			e.kind = p.kinds[e.workload] // the catalog may have changed since the listing
			enqueue(e)
		}
	}
	for _, e := range waiting {
		enqueue(e)
	}
	if len(candidates) > 1 || p.plain {
		slices.SortFunc(queue, placingOrder)
	}
	s.queue, s.pods = queue, len(queue)
}

// mayMove is false for a pod that will not leave its node for the time being,
// and for which Karpenter therefore keeps no room.
func (p *Planner) mayMove(e entry) bool {
	if e.pod.Terminating && e.pod.Slot != nil {
		return true
	}
	if e.kind.protects(e.pod, p.c.Now()) {
		return false
	}
	budgets := e.kind.PDBs
	if !e.kind.evictable || len(budgets) != 1 {
		return !e.kind.evictable || len(budgets) == 0
	}
	return !budgets[0].Forbids || !e.pod.Ready && budgets[0].AlwaysEvictsUnready()
}

// place tries each variant on the nodes, then the claims so far, then a new claim.
func (p *Planner) place(e entry) *target {
	s := &p.sim
	for v := p.strictest(e.kind); v != nil; v = p.relaxed(v) {
		for i := 0; v != e.kind.strictest && i < len(v.groups); i++ {
			p.census(v.groups[i])
		}
		// Consolidation leaves nodes be while consolidateAfter runs, as places for running pods too.
		choosy := s.purpose == forConsolidation && e.origin == candidateNode && e.pod.Running
		now := [2]int{s.run, len(s.placements)}
		if v.failedAt == now && !p.plain && !v.zonal {
			continue
		}
		if at := p.onNode(e.pod, v, choosy); at != nil {
			return at
		}
		if at := p.onClaim(e.pod, v); at != nil {
			return at
		}
		if !choosy && !p.tied {
			v.failedAt = now
		}
	}
	return nil
}

func (p *Planner) homes(k *kind) []*Node {
	if k.homesVersion != p.version {
		k.homes, k.homesVersion = k.homes[:0], p.version
		for _, n := range p.roomy {
			if k.Requests.Fits(&n.room) && k.OnTaints(n.taints).Tolerated {
				k.homes = append(k.homes, n)
			}
		}
	}
	return k.homes
}

func (p *Planner) onNode(pod *cluster.Pod, v *variant, choosy bool) *target {
	s, k := &p.sim, v.kind
	for _, n := range p.homes(k) {
		t := n.base
		if len(n.placed) > 0 {
			sum := n.requests
			sum.Add(&k.Requests)
			if !sum.Fits(&n.room) {
				continue
			}
			t = n.terms
		}
		if n.excludedIn == s.run || choosy && n.resting(p.c.Now()) || !v.tolerates(n.taints) || len(k.ports) > 0 && p.portTaken(&n.target, k) {
			continue
		}
		t = p.narrow(t, v)
		// A node is in one zone already, so no way to the volumes narrows it.
		if t != nil && k.zonal && len(p.nearVolumes(t, pod, k)) == 0 {
			continue
		}
		if t != nil {
			t = p.constrain(pod, v, &n.target, t)
		}
		if t != nil {
			if len(n.placed) == 0 {
				s.touched = append(s.touched, n)
			}
			return p.put(k, &n.target, t)
		}
	}
	return nil
}

func (p *Planner) portTaken(at *target, k *kind) bool {
	return slices.ContainsFunc(at.placed, func(other placement) bool { return clash(k.ports, other.kind.ports) }) ||
		at.node != nil && slices.ContainsFunc(at.node.Pods, func(other *cluster.Pod) bool { return clash(k.ports, p.kinds[other.Workload.ID].ports) })
}

func (p *Planner) put(k *kind, at *target, t *terms) *target {
	at.terms = t
	at.requests.Add(&k.Requests)
	placed := placement{k, t, at.taints, len(p.sim.placements)}
	at.placed, p.sim.placements = append(at.placed, placed), append(p.sim.placements, placed)
	return at
}
