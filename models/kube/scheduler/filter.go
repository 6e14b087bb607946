package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// rules is a workload's constraints that involve other pods, worked out once.
type rules struct {
	c *cluster.Cluster
	w *cluster.Workload

	antiAffinity []*term // its anti-affinity, others' against it, and host ports
	affinity     []*term
	selfAffine   bool // its required affinity is met by its own pods
	preferred    []*term

	hard, soft []*spread

	lowerPriority *cluster.Tally // the pods of lower priority; nil until it first tries to preempt
}

// term counts some pods in each domain of a topology.
type term struct {
	topology   *cluster.Topology
	pods       *cluster.Tally
	weight     int64
	counts     []int // by domain; unused for the hostname
	trialDelta int   // the pods added to the trialNode, less those removed
}

// spread is a topology spread constraint.
type spread struct {
	term
	maxSkew, minDomains int
	self                int // 1 if the pod counts towards its own constraint
	honorAffinity       bool
	honorTaints         bool
	needs               []*cluster.Topology // nodes without one of these labels do not count

	exists []bool // by domain
	lowest int
}

func newRules(c *cluster.Cluster, w *cluster.Workload) *rules {
	r := &rules{c: c, w: w}
	newTerm := func(key string, weight int32, about ...*cluster.Workload) *term {
		return &term{topology: c.Topology(key), pods: c.TallyOf(true, about...), weight: int64(weight)}
	}
	add := func(a cluster.Affinity, about ...*cluster.Workload) {
		switch {
		case a.Anti && a.Weight == 0:
			r.antiAffinity = append(r.antiAffinity, newTerm(a.TopologyKey, 0, about...))
		case a.Anti:
			r.preferred = append(r.preferred, newTerm(a.TopologyKey, -a.Weight, about...))
		default: // a running pod's required affinity draws its partners with weight 1
			r.preferred = append(r.preferred, newTerm(a.TopologyKey, max(a.Weight, 1), about...))
		}
	}
	required := func(a cluster.Affinity) bool { return !a.Anti && a.Weight == 0 }
	// Only a pod that meets all required terms counts towards any of them.
	missesATerm := func(other *cluster.Workload) bool {
		return slices.ContainsFunc(w.Affinities, func(a cluster.Affinity) bool { return required(a) && !c.Concerns(a, other) })
	}
	for _, a := range w.Affinities {
		if required(a) {
			partners := slices.DeleteFunc(c.Concerned(a), missesATerm)
			r.affinity, r.selfAffine = append(r.affinity, newTerm(a.TopologyKey, 0, partners...)), !missesATerm(w)
		} else {
			add(a, c.Concerned(a)...)
		}
	}
	c.TermsAbout(w, func(owner *cluster.Workload, a cluster.Affinity) { add(a, owner) })
	if w.SharesHostPort(w) {
		rivals := &term{topology: c.Topology(corev1.LabelHostname), pods: c.Tally(true, w.SharesHostPort)}
		r.antiAffinity = append(r.antiAffinity, rivals)
	}
	r.addSpreads()
	return r
}

func (r *rules) addSpreads() {
	c, w := r.c, r.w
	for _, constraint := range w.Admitted.Spec.TopologySpreadConstraints {
		selector := constraint.LabelSelector
		// An empty selector matches the pod itself, yet the plugin counts nothing for it.
		var counted []*cluster.Workload
		if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
			counted = c.Selected(w.Namespace, selector)
		}
		s := &spread{
			term:    term{topology: c.Topology(constraint.TopologyKey), pods: c.TallyOf(false, counted...)},
			maxSkew: int(constraint.MaxSkew),
			honorAffinity: constraint.NodeAffinityPolicy == nil ||
				*constraint.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor,
			honorTaints: constraint.NodeTaintsPolicy != nil &&
				*constraint.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor,
		}
		if constraint.MinDomains != nil {
			s.minDomains = int(*constraint.MinDomains)
		}
		if w.SelectedBy(selector) {
			s.self = 1
		}
		if constraint.WhenUnsatisfiable == corev1.ScheduleAnyway {
			r.soft = append(r.soft, s)
		} else {
			r.hard = append(r.hard, s)
		}
	}
	for _, group := range [][]*spread{r.hard, r.soft} {
		for _, s := range group {
			for _, sibling := range group {
				s.needs = append(s.needs, sibling.topology)
			}
		}
	}
	if len(r.hard)+len(r.soft) == 0 && !w.Daemon() && w.Kind != cluster.Job {
		own := c.TallyOf(false, w)
		r.soft = []*spread{
			{term: term{topology: c.Topology(corev1.LabelHostname), pods: own}, maxSkew: 3, honorAffinity: true},
			{term: term{topology: c.Topology(corev1.LabelTopologyZone), pods: own}, maxSkew: 5, honorAffinity: true},
		}
	}
}

func (r *rules) countForFilters() {
	for _, t := range r.antiAffinity {
		t.count()
	}
	for _, t := range r.affinity {
		t.count()
	}
	for _, s := range r.hard {
		s.count(r)
		s.findDomains(r)
		s.lowest = s.findLowest(r, cluster.NoDomain)
	}
}

// allows applies every filter but resources. countForFilters comes first.
func (r *rules) allows(n *cluster.Node) bool { return n.Admits(r.w) && r.allowsAmongPods(n) }

// allowsAmongPods leaves out the filters of the node's own labels and taints.
func (r *rules) allowsAmongPods(n *cluster.Node) bool {
	for _, s := range r.hard {
		domain, around, lowest := s.topology.Domain(n), s.around(n), s.lowest
		if s.trialDelta > 0 && around == lowest {
			lowest = s.findLowest(r, domain)
		}
		if domain == cluster.NoDomain || around+s.trialDelta+s.self-lowest > s.maxSkew {
			return false
		}
	}
	for _, t := range r.antiAffinity {
		if t.around(n)+t.trialDelta > 0 {
			return false
		}
	}
	for _, t := range r.affinity {
		// The first pod of a group that wants to be together may go anywhere.
		first := r.selfAffine && t.pods.Total+t.trialDelta == 0
		if t.topology.Domain(n) == cluster.NoDomain || t.around(n)+t.trialDelta == 0 && !first {
			return false
		}
	}
	return true
}

func (t *term) count() {
	if t.topology.Hostname {
		return
	}
	clear(t.counts)
	for _, shape := range t.pods.Shapes {
		t.add(t.topology.ShapeDomain(shape), t.pods.OnShape(shape))
	}
}

func (t *term) add(domain, pods int) {
	if domain != cluster.NoDomain {
		t.counts = cluster.Grown(t.counts, domain)
		t.counts[domain] += pods
	}
}

// around is the count in the node's domain.
func (t *term) around(n *cluster.Node) int {
	if t.topology.Hostname {
		return t.pods.OnNode(n)
	}
	return t.inDomain(t.topology.ShapeDomain(n.Shape))
}

func (t *term) inDomain(domain int) int {
	if domain != cluster.NoDomain && domain < len(t.counts) {
		return t.counts[domain]
	}
	return 0
}

func (s *spread) hasLabels(shape *cluster.Shape) bool {
	for _, t := range s.needs {
		if !t.Hostname && t.ShapeDomain(shape) == cluster.NoDomain {
			return false
		}
	}
	return true
}

func (s *spread) includesShape(w *cluster.Workload, shape *cluster.Shape) bool {
	return (!s.honorAffinity || w.OnShape(shape).Allowed) && s.hasLabels(shape)
}

func (s *spread) includes(w *cluster.Workload, n *cluster.Node) bool {
	return s.includesShape(w, n.Shape) && (!s.honorTaints || w.OnTaints(n.Taints).Tolerated)
}

func (s *spread) count(r *rules) {
	if s.topology.Hostname {
		return
	}
	clear(s.counts)
	if s.honorTaints {
		for _, n := range r.c.Joined {
			if s.includes(r.w, n) {
				s.add(s.topology.Domain(n), s.pods.OnNode(n))
			}
		}
		return
	}
	for _, shape := range s.pods.Shapes {
		if s.includesShape(r.w, shape) {
			s.add(s.topology.ShapeDomain(shape), s.pods.OnShape(shape))
		}
	}
}

// findDomains marks the domains that have a node which counts.
func (s *spread) findDomains(r *rules) {
	if s.topology.Hostname {
		return
	}
	clear(s.exists)
	isNew := func(domain int) bool {
		return domain != cluster.NoDomain && (domain >= len(s.exists) || !s.exists[domain])
	}
	mark := func(domain int) {
		s.exists, s.counts = cluster.Grown(s.exists, domain), cluster.Grown(s.counts, domain)
		s.exists[domain] = true
	}
	if s.honorTaints {
		for _, n := range r.c.Joined {
			if domain := s.topology.Domain(n); isNew(domain) && s.includes(r.w, n) {
				mark(domain)
			}
		}
		return
	}
	for _, shape := range r.c.Shapes {
		if domain := s.topology.ShapeDomain(shape); shape.Nodes > 0 && isNew(domain) && s.includesShape(r.w, shape) {
			mark(domain)
		}
	}
}

// findLowest finds the count of the emptiest domain, from which skew is measured.
// The trialNode is in the given one.
func (s *spread) findLowest(r *rules, supposedIn int) int {
	domains, lowest := 0, math.MaxInt32
	see := func(domain, pods int) {
		if domain == supposedIn {
			pods += s.trialDelta
		}
		domains, lowest = domains+1, min(lowest, pods)
	}
	for domain, exists := range s.exists {
		if exists {
			see(domain, s.counts[domain])
		}
	}
	if s.topology.Hostname {
		// From the newest node back, since an empty one ends the search.
		for _, n := range slices.Backward(r.c.Joined) {
			if lowest <= 0 {
				break
			}
			if s.includes(r.w, n) {
				see(n.ID, s.pods.OnNode(n))
			}
		}
	}
	if domains < s.minDomains {
		return 0
	}
	return lowest
}
