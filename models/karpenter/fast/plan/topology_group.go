package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

type rule uint8

const (
	spread rule = iota
	affinity
	antiAffinity
	// inverseAntiAffinity is antiAffinity seen from the other side: it counts the pods that have
	// the term, and constrains those that the term is about.
	inverseAntiAffinity
)

// topologyGroup is one topology spread constraint, or one term of pod affinity or anti-affinity.
type topologyGroup struct {
	rule     rule
	key      *topologyKey // nil for the hostname
	identity int          // constraints that Karpenter takes for the same share their counts
	// counted says, by workload ID, whose pods count when they are placed.
	counted []bool
	running *cluster.Tally
	shared  *domainCounts
	tallied []bool // by workload ID, whose pods are in running
	// offered are the domains in which a pool could make a node.
	offered []int

	maxSkew, minDomains int
	filter              *nodeFilter // the nodes that a spread counts on; nil for all

	owner      *podClass // of an inverse group: the pods that have the term
	constrains []bool    // by workload ID, the pods that an inverse group constrains
}

// nodeFilter is a spread constraint's node inclusion policies.
type nodeFilter struct {
	id           int
	alternatives []scheduling.Requirements
	tolerating   *relaxedPod // nil if taints are ignored
}

func (f *nodeFilter) admits(t *labelRequirements, taints *cluster.Taints) bool {
	if f == nil {
		return true
	}
	if f.tolerating != nil && !f.tolerating.tolerates(taints) {
		return false
	}
	passes, ok := t.passes.Get(f.id)
	if !ok {
		compatible := func(r scheduling.Requirements) bool { return t.all().IsCompatible(r) }
		passes = t.passes.Put(f.id, len(f.alternatives) == 0 || slices.ContainsFunc(f.alternatives, compatible))
	}
	return passes
}

// groupsOf lists the constraints on a pod: its own, and the anti-affinities of other pods to it.
func (p *Planner) groupsOf(v *relaxedPod) (groups []*topologyGroup) {
	for _, c := range v.pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == corev1.DoNotSchedule || !p.fleet.IgnorePreferences {
			groups = append(groups, p.spreadGroup(v, c))
		}
	}
	for _, a := range cluster.AffinitiesOf(v.pod) {
		if a.Weight == 0 || !p.fleet.IgnorePreferences {
			groups = append(groups, p.affinityGroup(v, a))
		}
	}
	for _, g := range p.inverseGroups {
		if g.constrains[v.ID] {
			groups = append(groups, g)
		}
	}
	return lo.UniqBy(groups, func(g *topologyGroup) int { return g.identity })
}

func (p *Planner) newGroup(r rule, key string, honorTaintsOf *relaxedPod,
	selector *metav1.LabelSelector, inScope func(*cluster.Workload) bool) *topologyGroup {
	g := &topologyGroup{rule: r, counted: make([]bool, len(p.c.Workloads)), tallied: make([]bool, len(p.c.Workloads))}
	for _, w := range p.c.Workloads {
		g.counted[w.ID] = inScope(w) && w.SelectedBy(selector)
		// Without a selector, Karpenter counts every running pod and no new one.
		g.tallied[w.ID] = g.counted[w.ID] || selector == nil && inScope(w)
	}
	g.running = p.c.Tally(false, func(w *cluster.Workload) bool { return g.tallied[w.ID] })
	if key != corev1.LabelHostname {
		g.key = p.topologyKey(key)
		g.offered = p.offeredDomains(g.key, honorTaintsOf)
	}
	return g
}

func (p *Planner) identify(g *topologyGroup, description string) *topologyGroup {
	if _, known := p.identities[description]; !known {
		p.identities[description] = len(p.identities)
	}
	g.identity = p.identities[description]
	return g
}

func (p *Planner) spreadGroup(v *relaxedPod, c corev1.TopologySpreadConstraint) *topologyGroup {
	f := &nodeFilter{id: p.filters}
	p.filters++
	honorAffinity := c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor
	if c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor {
		f.tolerating = v
	}
	alternatives := requiredTerms(v.pod)
	if len(alternatives) == 0 {
		alternatives = []corev1.NodeSelectorTerm{{}}
	}
	// Karpenter's hash of a filter sees only its label keys, and two alternatives with the same keys cancel.
	keys := map[string]bool{}
	for _, term := range alternatives {
		requirements := scheduling.NewLabelRequirements(v.pod.Spec.NodeSelector)
		requirements.Add(scheduling.NewNodeSelectorRequirements(term.MatchExpressions...).Values()...)
		if honorAffinity && (len(requirements) > 0 || len(alternatives) > 1) {
			f.alternatives = append(f.alternatives, requirements)
		}
		these := fmt.Sprint(slices.Sorted(maps.Keys(requirements)))
		keys[these] = !keys[these]
		if !keys[these] {
			delete(keys, these)
		}
	}
	g := p.newGroup(spread, c.TopologyKey, f.tolerating, c.LabelSelector, func(w *cluster.Workload) bool {
		return w.Namespace == v.Namespace
	})
	g.maxSkew = int(c.MaxSkew)
	if c.MinDomains != nil {
		g.minDomains = int(*c.MinDomains)
	}
	if f.tolerating != nil || f.alternatives != nil {
		g.filter = f
	}
	tolerations := lo.Map(v.pod.Spec.Tolerations, func(t corev1.Toleration, _ int) string { return t.String() })
	slices.Sort(tolerations)
	return p.identify(g, fmt.Sprint(spread, c.TopologyKey, v.Namespace, c.MaxSkew, c.LabelSelector.String(),
		keys, honorAffinity, f.tolerating != nil, tolerations, v.softTolerant))
}

func (p *Planner) affinityGroup(v *relaxedPod, a cluster.Affinity) *topologyGroup {
	r, scope := lo.Ternary(a.Anti, antiAffinity, affinity), make([]bool, len(p.podClasses))
	for _, w := range p.c.Workloads {
		scope[w.ID] = p.c.InScope(a, w)
	}
	g := p.newGroup(r, a.TopologyKey, v, a.Selector(), func(w *cluster.Workload) bool { return scope[w.ID] })
	return p.identify(g, fmt.Sprint(r, a.TopologyKey, scope, a.Selector().String()))
}

func (p *Planner) addInverseGroups(k *podClass) {
	for _, a := range k.Affinities {
		if !a.Anti || a.Weight > 0 {
			continue
		}
		none := func(*cluster.Workload) bool { return false }
		g := p.newGroup(inverseAntiAffinity, a.TopologyKey, &relaxedPod{podClass: k}, nil, none)
		// A terminating pod no longer counts for its own rules, yet still keeps others away.
		g.running = p.c.Tally(true, func(w *cluster.Workload) bool { return w == k.Workload })
		g.owner, g.counted[k.ID], g.tallied[k.ID], g.constrains = k, true, true, make([]bool, len(p.c.Workloads))
		for _, w := range p.c.Workloads {
			g.constrains[w.ID] = p.c.Concerns(a, w)
		}
		p.identify(g, fmt.Sprint(inverseAntiAffinity, len(p.inverseGroups)))
		p.inverseGroups, k.ownInverseGroups = append(p.inverseGroups, g), append(k.ownInverseGroups, g)
	}
}

// offeredDomains lists the values that the pools could give a label. If honorTaintsOf is set, it leaves out the
// pools whose taints that pod does not tolerate.
func (p *Planner) offeredDomains(tk *topologyKey, honorTaintsOf *relaxedPod) (domains []int) {
	for _, t := range p.dynamic {
		if len(t.models) == 0 || honorTaintsOf != nil && !honorTaintsOf.tolerates(t.taints) {
			continue
		}
		r := t.root.requirements.Get(tk.label)
		values := map[string]bool{}
		for _, m := range t.models {
			for _, value := range p.valuesOf(m, tk.label) {
				values[value] = r.Has(value)
			}
		}
		if len(values) == 0 || r.Operator() == corev1.NodeSelectorOpIn {
			for _, value := range r.Values() {
				values[value] = true
			}
		}
		for _, value := range slices.Sorted(maps.Keys(values)) {
			if values[value] {
				domains = append(domains, tk.domain(value))
			}
		}
	}
	return domains
}
