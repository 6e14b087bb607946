package scheduler

import (
	"sort"

	"github.com/driftsim/driftsim/models/cluster"
)

// findFeasible goes round the nodes from where the last search ended, until it has enough that pass the filters.
// It starts their totals with the scores for resources.
func (s *Scheduler) findFeasible(p *cluster.Pod, r *rules) {
	w, zone, joined := p.Workload, p.Zone(), s.c.Joined
	s.feasible, s.shapes, s.totals, s.mostDislikes = s.feasible[:0], s.shapes[:0], s.totals[:0], 0
	if len(joined) == 0 {
		return
	}
	if s.nextNode == 0 || s.nextNode > len(joined) {
		s.nextNode = len(joined) // where a whole round from the first node ends
	}
	nodes, enough := s.room.nodesFor(w), nodesToScore(len(joined))
	first := firstFrom(nodes, joined[s.nextNode%len(joined)])
	anyZone := zone == "" && len(w.Volumes.Allowed) == 0
	anyNeighbours := len(s.nominees)+len(r.hard)+len(r.antiAffinity)+len(r.affinity) == 0
	// Most nodes have the same taints as the one before.
	var taints *cluster.Taints
	var verdict cluster.TaintVerdict
	for _, part := range [...][]nodeWithRoom{nodes[first:], nodes[:first]} {
		for i := range part {
			n := &part[i]
			if n.Taints != taints {
				taints, verdict = n.Taints, w.OnTaints(n.Taints)
			}
			if !verdict.Tolerated || !anyZone && !w.Volumes.AllowNode(zone, n.Node) {
				continue
			}
			if !anyNeighbours && !s.fitsAmongPods(p, r, n.Node) {
				continue
			}
			s.mostDislikes = max(s.mostDislikes, verdict.Dislikes)
			if n.score == unscored {
				n.score = leastAllocated(w, n.Node) + balancedAllocation(w, n.Node)
			}
			s.feasible, s.shapes, s.totals = append(s.feasible, n.Node), append(s.shapes, n.shape), append(s.totals, n.score)
			if len(s.feasible) == enough {
				s.nextNode = sort.Search(len(joined), func(i int) bool { return joined[i].JoinOrder > n.JoinOrder })
				return
			}
		}
	}
}

func (s *Scheduler) choose(p *cluster.Pod) *cluster.Node {
	r := s.counted(p.Workload)
	s.findFeasible(p, r)
	switch len(s.feasible) {
	case 0:
		return nil
	case 1:
		return s.feasible[0]
	}
	return s.best(p, r)
}

// nodesToScore is how many feasible nodes the scheduler looks for before it stops.
func nodesToScore(nodes int) int {
	return max(100, nodes*max(5, 50-nodes/125)/100)
}
