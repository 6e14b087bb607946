package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// mayPreempt is false, among other cases, while anyone's victims are leaving the node that the pod waits for.
func (s *Scheduler) mayPreempt(p *cluster.Pod) bool {
	w, n := p.Workload, p.Nominated
	if !s.preempts || w.Priority <= s.lowestPriority {
		return false
	}
	if policy := w.Admitted.Spec.PreemptionPolicy; policy != nil && *policy == corev1.PreemptNever {
		return false
	}
	return n == nil || !n.Present() || !n.Admits(w) ||
		!slices.ContainsFunc(n.Pods, func(other *cluster.Pod) bool {
			return other.Terminating && other.Workload.Priority < w.Priority && s.victims[other]
		})
}

// preempt deletes the pods that are in the way on the best node, and nominates
// the pod for it. If there is no such node, the pod loses any nomination.
func (s *Scheduler) preempt(p *cluster.Pod) bool {
	best := s.bestCandidate(p)
	s.nominate(p, best.node)
	if best.node == nil {
		return false
	}
	for _, victim := range best.victims {
		grace := victim.Workload.Grace
		if s.instant {
			grace = 0
		}
		s.victims[victim] = true
		s.c.DeleteAs(cluster.Preemption, victim, grace)
	}
	for _, nominee := range slices.Clone(s.nominees[best.node]) {
		if nominee.Workload.Priority < p.Workload.Priority {
			s.nominate(nominee, nil)
		}
	}
	return true
}

// candidate is a node on which deleting some pods makes room.
type candidate struct {
	node       *cluster.Node
	victims    []*cluster.Pod // most important first
	violations int            // victims that their PDBs cannot spare
}

// bestCandidate searches from a random node until it has a tenth of the nodes
// as candidates, at least 100, and one among them that respects every PDB.
func (s *Scheduler) bestCandidate(p *cluster.Pod) (best candidate) {
	w, r, nodes := p.Workload, s.counted(p.Workload), s.c.Joined
	if p.Target != nil {
		return s.candidate(p, r, p.Target)
	}
	if r.lowerPriority == nil {
		r.lowerPriority = s.c.Tally(true, func(other *cluster.Workload) bool { return other.Priority < w.Priority })
	}
	if r.lowerPriority.Total == 0 {
		return best
	}
	draws := engine.Seed(p.UID).For("preempt").Stream(0)
	first, wanted := draws.IntN(len(nodes)), max(100, len(nodes)/10)
	for i := range nodes {
		if wanted <= 0 && best.violations == 0 {
			break
		}
		n := nodes[(first+i)%len(nodes)]
		if r.lowerPriority.OnNode(n) == 0 {
			continue
		}
		if c := s.candidate(p, r, n); c.node != nil {
			wanted--
			if best.node == nil || lessHarm(c, best) < 0 {
				best = c
			}
		}
	}
	return best
}

// candidate takes every pod of lower priority off the node, and puts back each
// that leaves room: first those that a PDB cannot spare, and the more important first.
func (s *Scheduler) candidate(p *cluster.Pod, r *rules, n *cluster.Node) (c candidate) {
	if !n.Present() || !r.w.Volumes.AllowNode(p.Zone(), n) || !n.Admits(r.w) || !r.w.Requests.Fits(&n.Allocatable) {
		return c
	}
	trial := s.beginTrial(p, r, n)
	defer trial.end()
	lower := make([]*cluster.Pod, 0, 32)
	for _, other := range n.Pods {
		if other.Workload.Priority < r.w.Priority {
			lower = append(lower, other)
			trial.shift(other, -1)
		}
	}
	if !trial.fits() {
		return c
	}
	slices.SortStableFunc(lower, moreImportant)
	protected, spare := splitByPDBs(lower)
	reprieve := func(pods []*cluster.Pod) {
		for _, other := range pods {
			trial.shift(other, 1)
			if !trial.fits() {
				trial.shift(other, -1)
				c.victims = append(c.victims, other)
			}
		}
	}
	reprieve(protected)
	c.violations = len(c.victims)
	reprieve(spare)
	if len(c.victims) > 0 {
		c.node = n
		slices.SortStableFunc(c.victims, moreImportant)
	}
	return c
}

// moreImportant orders pods by falling priority, and then from the one that started first.
func moreImportant(a, b *cluster.Pod) int {
	return cmp.Or(cmp.Compare(b.Workload.Priority, a.Workload.Priority), cmp.Compare(a.BoundAt, b.BoundAt))
}

// splitByPDBs spends each PDB's allowance on the pods in order, whether they are Ready or not.
// Unlike the Eviction API, the scheduler takes an empty selector to match nothing.
func splitByPDBs(pods []*cluster.Pod) (protected, spare []*cluster.Pod) {
	spent := map[*cluster.PDB]int{}
	for _, p := range pods {
		over := false
		for _, b := range p.Workload.PDBs {
			if selector := b.Manifest.Spec.Selector; len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
				spent[b]++
				over = over || spent[b] > b.Allowed
			}
		}
		if over {
			protected = append(protected, p)
		} else {
			spare = append(spare, p)
		}
	}
	return protected, spare
}

func lessHarm(a, b candidate) int {
	return cmp.Or(
		cmp.Compare(a.violations, b.violations),
		cmp.Compare(a.victims[0].Workload.Priority, b.victims[0].Workload.Priority),
		cmp.Compare(a.weight(), b.weight()),
		cmp.Compare(len(a.victims), len(b.victims)),
		cmp.Compare(b.victims[0].BoundAt, a.victims[0].BoundAt),
	)
}

// weight sums the victims' priorities, each counted from the lowest that there can be.
func (c candidate) weight() (sum int64) {
	for _, p := range c.victims {
		sum += int64(p.Workload.Priority) - math.MinInt32
	}
	return sum
}
