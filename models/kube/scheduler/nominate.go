package scheduler

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// nominate holds room for a pod on a node, or with nil on none.
func (s *Scheduler) nominate(p *cluster.Pod, n *cluster.Node) {
	s.release(p)
	if n != nil {
		s.nominees[n] = append(s.nominees[n], p)
	}
	s.c.Nominate(p, n)
}

// release gives up the room that is held for a pod.
func (s *Scheduler) release(p *cluster.Pod) {
	if n := p.Nominated; n != nil {
		s.nominees[n] = slices.DeleteFunc(s.nominees[n], func(other *cluster.Pod) bool { return other == p })
		if len(s.nominees[n]) == 0 {
			delete(s.nominees, n)
		}
	}
}

// trialNode is a node as it would be if some pods came or went. Its counts
// are kept in the rules, so only one may be open at a time.
type trialNode struct {
	r    *rules
	n    *cluster.Node
	free cluster.Resources
}

// beginTrial starts from the node with those of its nominees that the pod must leave room for.
// They can keep the pod off, but do not meet its affinity, since they may never come.
func (s *Scheduler) beginTrial(p *cluster.Pod, r *rules, n *cluster.Node) trialNode {
	u := trialNode{r, n, n.Free}
	for _, nominee := range s.nominees[n] {
		if nominee != p && nominee.Workload.Priority >= p.Workload.Priority {
			u.shift(nominee, 1)
		}
	}
	return u
}

// shift adds a pod to the node, or with -1 takes it away.
func (u *trialNode) shift(p *cluster.Pod, by int) {
	w := p.Workload
	if by > 0 {
		u.free.Sub(&w.Requests)
	} else {
		u.free.Add(&w.Requests)
	}
	count := func(t *term, counts bool) {
		if counts && w.In(t.pods) && t.topology.Domain(u.n) != cluster.NoDomain {
			t.trialDelta += by
		}
	}
	for _, t := range u.r.antiAffinity {
		count(t, true)
	}
	for _, t := range u.r.affinity {
		count(t, p.Node != nil)
	}
	for _, s := range u.r.hard {
		count(&s.term, !p.Terminating)
	}
}

func (u *trialNode) fits() bool { return u.r.w.Requests.Fits(&u.free) && u.r.allows(u.n) }

func (u *trialNode) end() {
	for _, t := range u.r.antiAffinity {
		t.trialDelta = 0
	}
	for _, t := range u.r.affinity {
		t.trialDelta = 0
	}
	for _, s := range u.r.hard {
		s.trialDelta = 0
	}
}
