package plan

import (
	"cmp"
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

// topology makes a catalog's topologyGroups.
type topology struct {
	*catalog
	identities    numbering
	filterIDs     numbering
	inverseGroups int
	offered       map[poolAndKey][]int
	liveShapes    map[filterAndKey]*liveShapes
}

type poolAndKey struct {
	pool *Template
	key  *topologyKey
}

func newTopology(cat *catalog) *topology {
	return &topology{
		catalog: cat, identities: numbering{}, filterIDs: numbering{},
		offered: map[poolAndKey][]int{}, liveShapes: map[filterAndKey]*liveShapes{},
	}
}

// workloadSet is some workloads' IDs, in order.
type workloadSet []int

func (s workloadSet) has(id int) bool {
	_, found := slices.BinarySearch(s, id)
	return found
}

func setOf(workloads []*cluster.Workload) workloadSet {
	return lo.Map(workloads, func(w *cluster.Workload, _ int) int { return w.ID })
}

// namespacesOf lists the namespaces that have workloads and in which a pod's term looks.
func (top *topology) namespacesOf(v *relaxedPod, a cluster.Affinity) []string {
	if !a.NamesNamespaces() {
		return []string{v.Namespace}
	}
	return lo.Uniq(lo.FilterMap(top.c.Workloads, func(w *cluster.Workload, _ int) (string, bool) {
		return w.Namespace, top.c.InScope(a, w)
	}))
}

// topologyGroup is one topology spread constraint, or one term of pod affinity or anti-affinity.
type topologyGroup struct {
	rule     rule
	key      *topologyKey // nil for the hostname
	identity int          // constraints that Karpenter takes for the same share their counts
	counted  workloadSet  // whose pods count when they are placed
	running  *cluster.Tally
	tallied  workloadSet // whose pods are in running
	shared   *domainCounts
	// offered are the domains in which a pool could make a node.
	offered []int

	maxSkew, minDomains int
	filter              *nodeFilter // the nodes that a spread counts on; nil for all

	owner *podClass // of an inverse group: the pods that have the term
}

// nodeFilter is a spread constraint's node inclusion policies.
type nodeFilter struct {
	id           int // the same for equal alternatives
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
func (top *topology) groupsOf(v *relaxedPod) (groups []*topologyGroup) {
	for _, c := range v.pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == corev1.DoNotSchedule || !top.fleet.IgnorePreferences {
			groups = append(groups, top.spreadGroup(v, c))
		}
	}
	for _, a := range cluster.AffinitiesOf(v.pod) {
		if a.Weight == 0 || !top.fleet.IgnorePreferences {
			groups = append(groups, top.affinityGroup(v, a))
		}
	}
	groups = append(groups, v.keptAwayBy...)
	return lo.UniqBy(groups, func(g *topologyGroup) int { return g.identity })
}

// newGroup makes a group that counts the pods that a selector matches in some namespaces.
func (top *topology) newGroup(r rule, namespaces []string, selector *metav1.LabelSelector) *topologyGroup {
	var tallied []*cluster.Workload
	for _, namespace := range namespaces {
		// Without a selector, Karpenter counts every running pod and no new one.
		tallied = append(tallied, top.c.Selected(namespace, cmp.Or(selector, &metav1.LabelSelector{}))...)
	}
	slices.SortFunc(tallied, func(a, b *cluster.Workload) int { return a.ID - b.ID })
	g := &topologyGroup{rule: r, tallied: setOf(tallied), running: top.c.TallyOf(false, tallied...)}
	if selector != nil {
		g.counted = g.tallied
	}
	for _, id := range g.counted {
		top.podClasses[id].countedBy = append(top.podClasses[id].countedBy, g)
	}
	return g
}

// setKey gives a group its topology key, and the domains that pools offer. If honorTaintsOf is set, it leaves out
// the pools whose taints that pod does not tolerate.
func (top *topology) setKey(g *topologyGroup, key string, honorTaintsOf *relaxedPod) {
	if key == corev1.LabelHostname {
		return
	}
	g.key = top.topologyKey(key)
	for _, t := range top.dynamic {
		if len(t.models) > 0 && (honorTaintsOf == nil || honorTaintsOf.tolerates(t.taints)) {
			g.offered = append(g.offered, top.offeredDomains(t, g.key)...)
		}
	}
	g.offered = lo.Uniq(g.offered)
}

func (top *topology) spreadGroup(v *relaxedPod, c corev1.TopologySpreadConstraint) *topologyGroup {
	f := &nodeFilter{}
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
	texts := lo.Map(f.alternatives, func(r scheduling.Requirements, _ int) string { return textOf(r) })
	f.id = top.filterIDs.of(fmt.Sprintf("%q", texts))
	g := top.newGroup(spread, []string{v.Namespace}, c.LabelSelector)
	top.setKey(g, c.TopologyKey, f.tolerating)
	g.maxSkew = int(c.MaxSkew)
	if c.MinDomains != nil {
		g.minDomains = int(*c.MinDomains)
	}
	if f.tolerating != nil || f.alternatives != nil {
		g.filter = f
	}
	tolerations := lo.Map(v.pod.Spec.Tolerations, func(t corev1.Toleration, _ int) string { return t.String() })
	slices.Sort(tolerations)
	g.identity = top.identities.of(fmt.Sprint(spread, c.TopologyKey, v.Namespace, c.MaxSkew, c.LabelSelector.String(),
		keys, honorAffinity, f.tolerating != nil, tolerations, v.softTolerant))
	return g
}

func (top *topology) affinityGroup(v *relaxedPod, a cluster.Affinity) *topologyGroup {
	scope := top.namespacesOf(v, a)
	g := top.newGroup(lo.Ternary(a.Anti, antiAffinity, affinity), scope, a.Selector())
	top.setKey(g, a.TopologyKey, v)
	g.identity = top.identities.of(fmt.Sprint(g.rule, a.TopologyKey, scope, a.Selector().String()))
	return g
}

// addInverseGroups makes a class's required anti-affinities known to the classes that they keep away.
func (top *topology) addInverseGroups(k *podClass) {
	for _, a := range k.Affinities {
		if !a.Anti || a.Weight > 0 {
			continue
		}
		g := &topologyGroup{rule: inverseAntiAffinity, owner: k, counted: workloadSet{k.ID}, tallied: workloadSet{k.ID}}
		top.setKey(g, a.TopologyKey, &relaxedPod{podClass: k})
		// A terminating pod no longer counts for its own rules, yet still keeps others away.
		g.running = top.c.TallyOf(true, k.Workload)
		g.identity = top.identities.of(fmt.Sprint(inverseAntiAffinity, top.inverseGroups))
		top.inverseGroups++
		k.ownInverseGroups, k.countedBy = append(k.ownInverseGroups, g), append(k.countedBy, g)
		for _, id := range setOf(top.c.Concerned(a)) {
			top.podClasses[id].keptAwayBy = append(top.podClasses[id].keptAwayBy, g)
		}
	}
}

// offeredDomains lists the values that a pool could give a label.
func (top *topology) offeredDomains(t *Template, tk *topologyKey) []int {
	domains, known := top.offered[poolAndKey{t, tk}]
	if known {
		return domains
	}
	r := t.root.requirements.Get(tk.label)
	values := map[string]bool{}
	for _, m := range t.models {
		for _, value := range top.valuesOf(m, tk.label) {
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
	top.offered[poolAndKey{t, tk}] = domains
	return domains
}
