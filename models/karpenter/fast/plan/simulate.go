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
	*nodeIndex
	*ties

	run     int
	purpose purpose
	queue   []queuedPod // all the pods; those that failed follow again

	displaced  []queuedPod // the candidates' pods
	placements []placement
	touched    []*Node
	claims     []openClaim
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

	claimsUnsorted bool // they may be out of order by their number of pods
}

// simulate places the pending pods, those of leaving nodes and those of the candidates.
func (s *simulation) simulate(why purpose, candidates []*Node) *simulation {
	return s.simulateBelow(nil, why, candidates)
}

// simulateBelow is simulate, but gives up as failed once a claim has no instance type below the ceiling, if
// there is one. More pods never make a claim cheaper.
func (s *simulation) simulateBelow(below *ceiling, why purpose, candidates []*Node) *simulation {
	s.refresh()
	s.begin(why, candidates)
	for _, e := range s.queue {
		if e.class.countedIn != s.run {
			s.beginCounting(e.class)
		}
		if e.origin != unbound {
			e.class.moving = append(e.class.moving, e.pod)
		}
	}
	// A pod that fails goes to the back, since a later one may be what it needs
	// to be near. The end comes when a whole round has placed nothing.
	for next, sinceProgress := 0, 0; sinceProgress < len(s.queue)-next; next++ {
		e := s.queue[next]
		at := s.place(e)
		if at == nil {
			untried := s.queue[next+1 : len(s.queue)-sinceProgress]
			failures := 1 + s.failingAlike(e.class, untried)
			s.queue = append(s.queue, s.queue[next:next+failures]...)
			sinceProgress += failures
			next += failures - 1
			if sinceProgress == len(s.queue)-next-1 {
				s.failed = s.failed || s.anyBound(s.queue[next+1:])
			}
			continue
		}
		sinceProgress = 0
		// Karpenter does not move a candidate's pods to a node that is not initialized.
		if e.origin == candidateNode && at.node != nil && !at.node.initialized() {
			s.failed, s.uninitialized = true, true
		}
		if s.noShortcuts {
			continue
		}
		if at.node == nil && below != nil && !s.anyCheaper(at.reqs, &at.requests, *below) {
			s.failed = true
		}
		if s.failed || why == forConsolidation && len(s.claims) > 1 {
			break
		}
	}
	return s
}

// anyBound reports whether any of a simulation's pods has a node now.
func (s *simulation) anyBound(pods []queuedPod) bool {
	return len(s.displaced)+len(s.leaving) > 0 &&
		slices.ContainsFunc(pods, func(e queuedPod) bool { return e.origin != unbound })
}

func (s *simulation) begin(why purpose, candidates []*Node) {
	for _, n := range s.touched {
		n.requests, n.placed = cluster.Resources{}, n.placed[:0]
	}
	for _, claim := range s.claims {
		s.spare = append(s.spare, claim.target)
	}
	s.run++
	s.purpose, s.failed, s.uninitialized, s.limited, s.tied = why, false, false, false, false
	s.touched, s.claims, s.placements, s.queue = s.touched[:0], s.claims[:0], s.placements[:0], s.queue[:0]

	s.headroom, s.nodesLeft = s.headroom[:0], s.nodesLeft[:0]
	for _, t := range s.pools {
		s.headroom, s.nodesLeft = append(s.headroom, t.limits), append(s.nodesLeft, t.nodeLimit-t.active)
		s.headroom[t.index].Sub(&t.used)
		if s.fleet.Behavior.PlansPastNodeLimit {
			s.nodesLeft[t.index] = unlimited
		}
	}
	s.displaced = s.displaced[:0]
	for _, n := range candidates {
		n.excludedIn = s.run
		s.headroom[n.pool.index].Add(&n.Capacity)
		s.nodesLeft[n.pool.index]++
		for _, e := range n.listed {
			e.class = s.podClasses[e.workload] // the catalog may have changed since the listing
			s.displaced = append(s.displaced, e)
		}
	}
	if len(candidates) > 1 { // one node's pods are in order already
		slices.SortFunc(s.displaced, placingOrder)
	}
	s.queue = appendMerged(s.queue, s.displaced, s.waiting)
	if s.noShortcuts {
		slices.SortFunc(s.queue, placingOrder)
	}
	if s.anyMayStay {
		s.queue = slices.DeleteFunc(s.queue, func(e queuedPod) bool {
			return e.origin != unbound && e.class.mayStay && !s.mayMove(e)
		})
	}
}

// failingAlike counts the pods from the head of a queue that are sure to fail, as one of their class just has.
func (s *simulation) failingAlike(k *podClass, queue []queuedPod) int {
	if s.noShortcuts || k.zonal {
		return 0
	}
	for v := k.strictest; v != nil; v = v.next {
		if v.failedAt != (progress{s.run, len(s.placements)}) {
			return 0
		}
	}
	alike := 0
	for alike < len(queue) && queue[alike].class == k {
		alike++
	}
	return alike
}

// mayMove is false for a pod that will not leave its node for the time being,
// and for which Karpenter therefore keeps no room.
func (s *simulation) mayMove(e queuedPod) bool {
	if e.pod.Terminating && e.pod.Slot != nil {
		return true
	}
	if e.class.protects(e.pod, s.c.Now()) {
		return false
	}
	return !e.class.evictable || !s.heldByPDBs(e.pod, func(b *cluster.PDB) bool { return b.Forbids })
}

// place tries a pod on the nodes, then on the claims so far, then on a new claim. If none takes it, place relaxes
// it and tries again.
func (s *simulation) place(e queuedPod) *target {
	for v := s.strictest(e.class); v != nil; v = s.relaxed(v) {
		if v != e.class.strictest {
			for _, g := range v.groups {
				s.countsOf(g)
			}
		}
		// Consolidation moves no running pod to a node whose consolidateAfter has yet to run out.
		skipRecent := s.purpose == forConsolidation && e.origin == candidateNode && e.pod.Running
		now := progress{s.run, len(s.placements)}
		if v.failedAt == now && !s.noShortcuts && !v.zonal {
			continue
		}
		if at := s.onNode(e.pod, v, skipRecent); at != nil {
			return at
		}
		if at := s.onClaim(e.pod, v); at != nil {
			return at
		}
		if s.deferred {
			return nil
		}
		if !skipRecent && !s.tied {
			v.failedAt = now
		}
	}
	return nil
}

func (s *simulation) onNode(pod *cluster.Pod, v *relaxedPod, skipRecent bool) *target {
	k := v.podClass
	list := s.nodesFitting(k)
	if list.fullIn != s.run || s.noShortcuts {
		list.full, list.fullIn = 0, s.run
	}
	for i := list.full; i < len(list.nodes); i++ {
		n := list.nodes[i].node
		t := n.base
		if len(n.placed) > 0 {
			sum := n.requests
			sum.Add(&k.Requests)
			if !sum.Fits(&n.room) {
				if i == list.full {
					list.full++
				}
				continue
			}
			t = n.reqs
		}
		if n.excludedIn == s.run || skipRecent && s.shunsAsRecent(n) || !v.tolerates(n.taints) ||
			len(k.ports) > 0 && s.portTaken(&n.target, k) {
			continue
		}
		t = s.narrow(t, v)
		// A node is in one zone already, so no way to the volumes narrows it.
		if t != nil && k.zonal && len(s.nearVolumes(t, pod, k)) == 0 {
			continue
		}
		if t != nil {
			t = s.constrain(pod, v, &n.target, t)
		}
		if t != nil {
			if len(n.placed) == 0 {
				s.touched = append(s.touched, n)
			}
			return s.put(k, &n.target, t)
		}
	}
	return nil
}

func (s *simulation) portTaken(at *target, k *podClass) bool {
	conflicts := func(other placement) bool { return portsConflict(k.ports, other.class.ports) }
	return slices.ContainsFunc(at.placed, conflicts) ||
		at.node != nil && slices.ContainsFunc(at.node.Pods, func(other *cluster.Pod) bool {
			return portsConflict(k.ports, s.podClasses[other.Workload.ID].ports)
		})
}

func (s *simulation) put(k *podClass, at *target, t *labelRequirements) *target {
	at.reqs = t
	at.requests.Add(&k.Requests)
	placed := placement{k, t, at.taints, len(s.placements)}
	at.placed, s.placements = append(at.placed, placed), append(s.placements, placed)
	for _, g := range k.countedBy {
		if c := g.shared; c != nil && c.run == s.run && c.topologyGroup == g {
			c.uncounted = append(c.uncounted, placed.order)
		}
	}
	return at
}
