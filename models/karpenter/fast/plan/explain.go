package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// Explainer repeats Karpenter's decisions on a cluster as it stands, to say what settles them. It has a planner of
// its own, so it serves either engine and disturbs neither.
type Explainer struct{ p *Planner }

// NewExplainer returns an Explainer for the fleet's cluster at this instant.
func NewExplainer(fleet *karpenter.Fleet) *Explainer {
	p := New(fleet, false)
	p.CostKnown = func(*cluster.Pod) bool { return true }
	for n := range fleet.Claims {
		p.Mark(p.Node(n), n.Disruption != "")
		p.Node(n).IdleSince = -engine.Never / 2 // what a short wait would mend needs no explaining
	}
	p.refresh()
	return &Explainer{p}
}

// Pending lists the pending pods for which Karpenter finds no node and launches none.
func (e *Explainer) Pending() []cluster.Unplaced {
	return e.unplaced(e.p.sim.simulate(forPods, nil), unbound)
}

// Ignores reports whether Karpenter never launches a node for a workload's pending pods.
func (e *Explainer) Ignores(w *cluster.Workload) bool { return e.p.podClasses[w.ID].ignored }

// Holding lists the pods that keep drift from replacing a node, because they would have no place.
func (e *Explainer) Holding(n *cluster.Node) []cluster.Unplaced {
	s := e.p.sim.simulate(forDrift, e.alone(n))
	if s.uninitialized {
		return nil
	}
	return e.unplaced(s, candidateNode)
}

func (e *Explainer) alone(n *cluster.Node) []*Node {
	node := e.p.Node(n)
	node.list()
	return []*Node{node}
}

// unplaced explains the pods that a finished simulation has left over, which are the last of its queue.
func (e *Explainer) unplaced(s *simulation, from origin) (found []cluster.Unplaced) {
	type alike struct {
		class *podClass
		zone  string
	}
	known := map[alike][]cluster.Misfit{}
	pods := len(lo.UniqBy(s.queue, func(queued queuedPod) *cluster.Pod { return queued.pod }))
	for _, left := range s.queue[len(s.queue)-(pods-len(s.placements)):] {
		if left.origin != from {
			continue
		}
		key := alike{left.class, left.pod.Zone()}
		if _, asked := known[key]; !asked {
			known[key] = e.misfits(left.pod, e.loosest(left.class))
		}
		if len(known[key]) == len(e.p.dynamic) {
			found = append(found, cluster.Unplaced{Pod: left.pod, Misfits: known[key]})
		}
	}
	return found
}

// loosest is the pod with all its preferences given up.
func (e *Explainer) loosest(k *podClass) *relaxedPod {
	v := e.p.strictest(k)
	for e.p.relaxed(v) != nil {
		v = e.p.relaxed(v)
	}
	return v
}

func (e *Explainer) misfits(pod *cluster.Pod, v *relaxedPod) (found []cluster.Misfit) {
	for _, t := range e.p.dynamic {
		if m := e.misfit(pod, v, t); m != nil {
			m.Pool = t.Pool.Ref()
			found = append(found, *m)
		}
	}
	return found
}

// misfit applies one constraint after another to a new claim, and returns the one that leaves no instance type.
// Limits come last, so that they are named only where raising them would help.
func (e *Explainer) misfit(pod *cluster.Pod, v *relaxedPod, t *Template) *cluster.Misfit {
	if len(sold(t.root)) == 0 {
		return &cluster.Misfit{Constraint: cluster.NoTypes}
	}
	for _, taint := range t.taints.List {
		if !isSoft(taint) && !v.Tolerates(taint) {
			return &cluster.Misfit{Constraint: cluster.UntoleratedTaint, Taint: taint}
		}
	}
	reqs := t.root
	for _, key := range slices.Sorted(maps.Keys(v.requirements)) {
		narrowed := e.p.with(reqs, scheduling.NewRequirements(v.requirements[key]))
		if len(sold(narrowed)) == 0 {
			rule := v.requirements[key].NodeSelectorRequirement()
			return &cluster.Misfit{
				Constraint: cluster.NodeLabel, Key: key, Offered: e.values(reqs, key),
				Wanted: corev1.NodeSelectorRequirement{Key: key, Operator: rule.Operator, Values: rule.Values},
			}
		}
		reqs = narrowed
	}
	if _, m := withRoom(reqs, &v.Requests); m != nil {
		return m
	}
	ways := lo.Filter(e.p.nearVolumes(reqs, pod, v.podClass), func(near *labelRequirements, _ int) bool {
		return len(sold(near)) > 0
	})
	if len(ways) == 0 {
		return cluster.VolumeMisfit(pod, e.values(reqs, corev1.LabelTopologyZone))
	}
	var m *cluster.Misfit
	for _, near := range ways {
		m = e.misfitWithin(pod, v, near)
		if m == nil {
			break
		}
	}
	return m
}

func (e *Explainer) misfitWithin(pod *cluster.Pod, v *relaxedPod, reqs *labelRequirements) *cluster.Misfit {
	t := reqs.template
	reqs, refusing := e.constrain(pod, v, &target{reqs: t.root, taints: t.taints}, reqs)
	if refusing != nil {
		return e.describe(v, refusing)
	}
	types, m := withRoom(reqs, &v.Requests)
	if m != nil {
		return m
	}
	types = slices.DeleteFunc(types, func(i int) bool { return portsConflict(v.ports, t.ports[i]) })
	if len(types) == 0 {
		other, _ := lo.Find(e.p.c.Workloads, func(w *cluster.Workload) bool {
			return w.Daemon() && w.SharesHostPort(v.Workload)
		})
		return &cluster.Misfit{Constraint: cluster.HostPort, Other: other}
	}
	if m := e.tooFewValues(reqs, types); m != nil {
		return m
	}
	types = slices.DeleteFunc(types, func(i int) bool { return !reqs.choice.Offers(t.models[i]) })
	if len(types) == 0 {
		return &cluster.Misfit{Constraint: cluster.NoCapacity}
	}
	return e.overLimits(t, types)
}

// sold lists the types that meet a claim's requirements, whether or not EC2 has any left.
func sold(reqs *labelRequirements) (types []int) {
	if reqs == nil {
		return nil
	}
	choice := reqs.choice
	choice.Hidden, choice.Occupancy = nil, nil
	meeting := lo.Keyify(choice.Models)
	for i, m := range reqs.template.models {
		if lo.HasKey(meeting, m) && choice.Offers(m) {
			types = append(types, i)
		}
	}
	return types
}

// values lists those that a claim's node could have for a label.
func (e *Explainer) values(reqs *labelRequirements, key string) (values []string) {
	for _, i := range sold(reqs) {
		values = append(values, e.p.valuesOf(reqs.template.models[i], key)...)
	}
	rule := reqs.requirements.Get(key)
	if len(values) == 0 && rule.Operator() == corev1.NodeSelectorOpIn {
		values = rule.Values()
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return !rule.Has(value) })
}

// withRoom lists the types that hold the requests, or names the resource that rules out the last of them.
func withRoom(reqs *labelRequirements, requests *cluster.Resources) ([]int, *cluster.Misfit) {
	t, types := reqs.template, sold(reqs)
	for r, amount := range requests {
		largest := slices.MaxFunc(types, func(a, b int) int { return cmp.Compare(t.rooms[a][r], t.rooms[b][r]) })
		types = slices.DeleteFunc(types, func(i int) bool { return t.rooms[i][r] < amount })
		if len(types) == 0 {
			return nil, &cluster.Misfit{
				Constraint: cluster.Requests, Resource: cluster.Resource(r), Room: max(0, t.rooms[largest][r]),
				Offered: []string{t.models[largest].Name},
			}
		}
	}
	return types, nil
}

// constrain is the planner's, but it returns the first topology rule that leaves no domain with a node to be had.
func (e *Explainer) constrain(pod *cluster.Pod, v *relaxedPod, at *target,
	reqs *labelRequirements) (*labelRequirements, *topologyGroup) {
	narrowed, partial := reqs, *v
	partial.strictSets = cluster.Memo[*domainSet]{}
	for i, g := range v.groups {
		partial.groups = v.groups[:i+1]
		narrowed = e.p.sim.constrain(pod, &partial, at, reqs)
		if narrowed == nil || at.node == nil && len(sold(narrowed)) == 0 {
			return nil, g
		}
	}
	return narrowed, nil
}

// describe gives a topology rule with its counts in the present simulation.
func (e *Explainer) describe(v *relaxedPod, g *topologyGroup) *cluster.Misfit {
	m := &cluster.Misfit{Key: corev1.LabelHostname}
	m.Preferred = !slices.ContainsFunc(e.loosest(v.podClass).groups, func(required *topologyGroup) bool {
		return required.rule == g.rule && required.key == g.key
	})
	if g.key != nil {
		m.Key = g.key.label
		for domain, pods := range e.p.sim.countsOf(g).counts {
			if pods != unknown && v.strictDomains(g.key).allows(domain) {
				m.Domains = append(m.Domains, cluster.DomainCount{Name: g.key.values[domain], Pods: pods})
			}
		}
		slices.SortFunc(m.Domains, func(a, b cluster.DomainCount) int { return cmp.Compare(a.Name, b.Name) })
	}
	switch g.rule {
	case spread:
		m.Constraint = cluster.TopologySpread
		e.addEmptiest(m, v)
	case affinity:
		m.Constraint = cluster.PodAffinity
		m.Other, _ = lo.Find(e.p.c.Workloads, func(w *cluster.Workload) bool { return g.counted.has(w.ID) })
	case antiAffinity:
		m.Constraint = cluster.PodAntiAffinity
	case inverseAntiAffinity:
		m.Constraint, m.Other = cluster.AntiAffinityOfOther, g.owner.Workload
	}
	return m
}

// addEmptiest names the domain that holds a spread back. Of equals it takes one in which the pod can get no node.
func (e *Explainer) addEmptiest(m *cluster.Misfit, v *relaxedPod) {
	if len(m.Domains) == 0 {
		return
	}
	var reachable []string
	for _, t := range e.p.dynamic {
		if reqs := e.p.narrow(t.root, v); reqs != nil && v.tolerates(t.taints) {
			reachable = append(reachable, e.values(reqs, m.Key)...)
		}
	}
	rank := func(d cluster.DomainCount) int { return 2*d.Pods + min(1, lo.Count(reachable, d.Name)) }
	m.Emptiest = slices.MinFunc(m.Domains, func(a, b cluster.DomainCount) int { return rank(a) - rank(b) }).Name
	if slices.Contains(reachable, m.Emptiest) {
		return
	}
	for _, t := range e.p.dynamic {
		rule := t.root.requirements.Get(m.Key)
		named := rule.Operator() == corev1.NodeSelectorOpIn && rule.Has(m.Emptiest)
		if named || slices.Contains(e.values(t.root, m.Key), m.Emptiest) {
			m.BroughtBy = append(m.BroughtBy, t.Pool.Ref())
		}
	}
}

func (e *Explainer) tooFewValues(reqs *labelRequirements, types []int) *cluster.Misfit {
	var short []string
	for _, r := range reqs.minValues {
		if values, _ := e.p.countValues(reqs, r, types); values < *r.MinValues {
			short = append(short, r.Key)
		}
	}
	if len(short) == 0 || e.p.fleet.RelaxMinValues {
		return nil
	}
	return &cluster.Misfit{Constraint: cluster.MinValues, Key: slices.Min(short)}
}

// overLimits names the limits that the cheapest of the types would pass, unless some type passes none.
func (e *Explainer) overLimits(t *Template, types []int) *cluster.Misfit {
	s, m := &e.p.sim, &cluster.Misfit{Constraint: cluster.PoolLimits}
	headroom := &s.headroom[t.index]
	if !slices.ContainsFunc(types, func(i int) bool { return t.models[i].Capacity.Fits(headroom) }) {
		for r, amount := range t.models[types[0]].Capacity {
			if amount > headroom[r] {
				m.Limits = append(m.Limits, cluster.Limit{Name: cluster.ResourceNames[r], Used: t.used[r], Node: amount})
			}
		}
	}
	if s.nodesLeft[t.index] <= 0 {
		m.Limits = append(m.Limits, cluster.Limit{Name: "nodes", Used: int64(t.active), Node: 1})
	}
	if len(m.Limits) == 0 {
		return nil
	}
	return m
}
