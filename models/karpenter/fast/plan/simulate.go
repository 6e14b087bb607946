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

// target is where a simulation can put pods: an existing node, or a new claim.
type target struct {
	node       *Node              // nil for a claim
	base       *labelRequirements // a node's own
	taints     *cluster.Taints
	excludedIn int // the simulation in which it is a candidate

	// What the simulation has done to it:
	reqs     *labelRequirements
	requests cluster.Resources
	placed   []placement
	allowed  typeSet  // of a claim: the types that limits and host ports leave; nil for all
	reserved []string // of a claim: the IDs of the reservations in which it holds a place
}

type placement struct {
	class  *podClass
	reqs   *labelRequirements
	taints *cluster.Taints
	order  int
}

// simulation is one run of Karpenter's scheduler. The planner reuses one value, and begin undoes the last run.
type simulation struct {
	run     int
	purpose purpose
	queue   []queuedPod // its first `pods` entries are all the pods; those that failed follow again
	pods    int

	placements []placement
	touched    []*Node
	claims     []*target
	spare      []*target
	headroom   []cluster.Resources // by pool, under its limits
	nodesLeft  []int
	byIdentity []*domainCounts
	domains    []int
	single     [1]*Node

	failed        bool // a pod that has a node now would have none
	uninitialized bool // because it would go to a node that is not initialized
	limited       bool // limits refused a claim
	deferred      bool // the last pod tried must wait, since other claims hold what is left of a reservation
}

// simulate places the pending pods, those of leaving nodes and those of the candidates.
func (p *Planner) simulate(why purpose, candidates []*Node) *simulation {
	p.refresh()
	s := &p.sim
	p.begin(why, candidates)
	for _, e := range s.queue {
		if e.class.countedIn == s.run {
			continue
		}
		e.class.countedIn = s.run
		for _, g := range p.strictest(e.class).groups {
			p.countsOf(g)
		}
		for _, g := range e.class.ownInverseGroups {
			p.countsOf(g)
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
				s.failed = s.failed ||
					slices.ContainsFunc(s.queue[next+1:], func(e queuedPod) bool { return e.origin != unbound })
			}
			continue
		}
		sinceProgress = 0
		// Karpenter does not move a candidate's pods to a node that is not initialized.
		if e.origin == candidateNode && at.node != nil && !at.node.initialized() {
			s.failed, s.uninitialized = true, true
		}
		if !p.noShortcuts && (s.failed || why == forConsolidation && len(s.claims) > 1) {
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
	s.purpose, s.failed, s.uninitialized, s.limited, p.tied = why, false, false, false, false
	s.touched, s.claims, s.placements, s.queue = s.touched[:0], s.claims[:0], s.placements[:0], s.queue[:0]

	s.headroom, s.nodesLeft = s.headroom[:0], s.nodesLeft[:0]
	for _, t := range p.pools {
		s.headroom, s.nodesLeft = append(s.headroom, t.limits), append(s.nodesLeft, t.nodeLimit-t.active)
		s.headroom[t.index].Sub(&t.used)
		if p.fleet.Behavior.PlansPastNodeLimit {
			s.nodesLeft[t.index] = unlimited
		}
	}
	waiting, queue := p.waiting, s.queue
	enqueue := func(e queuedPod) {
		if e.origin == unbound || !e.class.mayStay || p.mayMove(e) {
			queue = append(queue, e)
		}
	}
	for _, n := range candidates {
		n.excludedIn = s.run
		s.headroom[n.pool.index].Add(&n.Capacity)
		s.nodesLeft[n.pool.index]++
		for _, e := range n.listed {
			// Both lists are in order, so one candidate's pods need no sort.
			for len(waiting) > 0 && placingOrder(waiting[0], e) < 0 {
				enqueue(waiting[0])
				waiting = waiting[1:]
			}
			e.class = p.podClasses[e.workload] // the catalog may have changed since the listing
			enqueue(e)
		}
	}
	for _, e := range waiting {
		enqueue(e)
	}
	if len(candidates) > 1 || p.noShortcuts {
		slices.SortFunc(queue, placingOrder)
	}
	s.queue, s.pods = queue, len(queue)
}

// mayMove is false for a pod that will not leave its node for the time being,
// and for which Karpenter therefore keeps no room.
func (p *Planner) mayMove(e queuedPod) bool {
	if e.pod.Terminating && e.pod.Slot != nil {
		return true
	}
	if e.class.protects(e.pod, p.c.Now()) {
		return false
	}
	return !e.class.evictable || !p.heldByPDBs(e.pod, func(b *cluster.PDB) bool { return b.Forbids })
}

// place tries a pod on the nodes, then on the claims so far, then on a new claim. If none takes it, place relaxes
// it and tries again.
func (p *Planner) place(e queuedPod) *target {
	s := &p.sim
	for v := p.strictest(e.class); v != nil; v = p.relaxed(v) {
		if v != e.class.strictest {
			for _, g := range v.groups {
				p.countsOf(g)
			}
		}
		// Consolidation moves no running pod to a node whose consolidateAfter has yet to run out.
		skipRecent := s.purpose == forConsolidation && e.origin == candidateNode && e.pod.Running
		now := progress{s.run, len(s.placements)}
		if v.failedAt == now && !p.noShortcuts && !v.zonal {
			continue
		}
		if at := p.onNode(e.pod, v, skipRecent); at != nil {
			return at
		}
		if at := p.onClaim(e.pod, v); at != nil {
			return at
		}
		if s.deferred {
			return nil
		}
		if !skipRecent && !p.tied {
			v.failedAt = now
		}
	}
	return nil
}

// nodesFitting lists the nodes that have room for one pod of the class and no taint that bars it.
func (p *Planner) nodesFitting(k *podClass) []*Node {
	if k.fitsOnVersion != p.version {
		k.fitsOn, k.fitsOnVersion = k.fitsOn[:0], p.version
		for _, n := range p.nodesWithRoom {
			if k.Requests.Fits(&n.room) && k.OnTaints(n.taints).Tolerated {
				k.fitsOn = append(k.fitsOn, n)
			}
		}
	}
	return k.fitsOn
}

func (p *Planner) onNode(pod *cluster.Pod, v *relaxedPod, skipRecent bool) *target {
	s, k := &p.sim, v.podClass
	for _, n := range p.nodesFitting(k) {
		t := n.base
		if len(n.placed) > 0 {
			sum := n.requests
			sum.Add(&k.Requests)
			if !sum.Fits(&n.room) {
				continue
			}
			t = n.reqs
		}
		if n.excludedIn == s.run || skipRecent && p.shunsAsRecent(n) || !v.tolerates(n.taints) ||
			len(k.ports) > 0 && p.portTaken(&n.target, k) {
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

func (p *Planner) portTaken(at *target, k *podClass) bool {
	return slices.ContainsFunc(at.placed, func(other placement) bool { return portsConflict(k.ports, other.class.ports) }) ||
		at.node != nil && slices.ContainsFunc(at.node.Pods, func(other *cluster.Pod) bool {
			return portsConflict(k.ports, p.podClasses[other.Workload.ID].ports)
		})
}

func (p *Planner) put(k *podClass, at *target, t *labelRequirements) *target {
	at.reqs = t
	at.requests.Add(&k.Requests)
	placed := placement{k, t, at.taints, len(p.sim.placements)}
	at.placed, p.sim.placements = append(at.placed, placed), append(p.sim.placements, placed)
	return at
}
