package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/disruption"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// podClass is what Karpenter's scheduler needs to know of a workload's pods, which are all alike.
type podClass struct {
	*cluster.Workload
	size             int // ranks it by CPU and then memory, largest first
	evictionCost     float64
	signedCost       float64 // evictionCost, but it may be below 0
	protection       time.Duration
	evictable        bool          // it does not tolerate the drain
	ignored          bool          // Karpenter never provisions for its pending pods
	zonal            bool          // volumes may tie each of its pods to a zone
	mayStay          bool          // a PDB or do-not-disrupt may hold its pods: see mayMove
	volumeZones      []*relaxedPod // where its volumes may be made
	ports            []scheduling.HostPort
	ownInverseGroups []*topologyGroup // its own required anti-affinities, also in catalog.inverseGroups

	strictest *relaxedPod
	countedIn int // the last simulation that called countsOf for its groups
	// fitsOn caches nodesFitting for one version of the view.
	fitsOn        []*Node
	fitsOnVersion int
}

// relaxedPod is a pod with none or more of its preferences given up. Karpenter tries the strictest form first, and
// then drops one preference at a time.
type relaxedPod struct {
	*podClass
	id  int
	pod *corev1.Pod
	// requirements treat the heaviest preferred node affinity as required, and strict leaves it out.
	requirements, strict scheduling.Requirements
	groups               []*topologyGroup // its own constraints, and others' anti-affinities to it
	strictSets           cluster.Memo[*domainSet]
	softTolerant         bool
	relaxations          int

	next      *relaxedPod
	nextKnown bool
	// failedAt is when it last fitted nowhere, so that its siblings need not be tried.
	failedAt progress
}

// progress is a point in a simulation.
type progress struct{ run, placements int }

var noLogs = logr.NewContext(context.Background(), logr.Discard())

func (p *Planner) addPodClasses() {
	for r := range p.smallest {
		p.smallest[r] = unlimited
	}
	for _, w := range p.c.Workloads {
		cost := disruption.EvictionCost(noLogs, w.Admitted)
		k := &podClass{
			Workload: w, evictionCost: max(0, cost), signedCost: cost, protection: p.fleet.Protection(w),
			evictable: !karpenter.StaysThroughDrain(w), ignored: ignored(w.Admitted),
			ports: scheduling.GetHostPorts(w.Admitted),
			zonal: w.Stateful.Volumes || w.Volumes.Shared || len(w.Volumes.Allowed) > 0, volumeZones: p.allowedByVolumes(w),
		}
		p.podClasses = append(p.podClasses, k)
		if w.Daemon() {
			d := &daemon{podClass: k}
			pod := w.Admitted.DeepCopy()
			for more := true; more; more = dropRequiredTerm(pod) {
				strict := scheduling.NewStrictPodRequirements(pod)
				d.alternatives = append(d.alternatives, &relaxedPod{id: p.relaxedPods, requirements: strict, strict: strict})
				p.relaxedPods++
			}
			if !w.Deleted {
				p.daemons = append(p.daemons, d)
			}
			continue
		}
		for r, amount := range w.Requests {
			p.smallest[r] = min(p.smallest[r], amount)
		}
	}
	larger := func(a, b *podClass) int {
		return cmp.Or(cmp.Compare(b.Requests[cluster.CPU], a.Requests[cluster.CPU]),
			cmp.Compare(b.Requests[cluster.Memory], a.Requests[cluster.Memory]))
	}
	sorted := slices.SortedFunc(slices.Values(p.podClasses), larger)
	for _, k := range p.podClasses {
		k.size, _ = slices.BinarySearchFunc(sorted, k, larger)
		p.addInverseGroups(k)
	}
}

// ignored reports whether a pod asks for a node that Karpenter will not make, or for a label that it reserves.
func ignored(pod *corev1.Pod) bool {
	pool := scheduling.NewPodRequirements(pod.DeepCopy())[karpv1.NodePoolLabelKey]
	if pool != nil && pool.Operator() == corev1.NodeSelectorOpDoesNotExist {
		return true
	}
	var rules []corev1.NodeSelectorRequirement
	for key, value := range pod.Spec.NodeSelector {
		rules = append(rules,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
	}
	for _, term := range requiredTerms(pod) {
		rules = append(rules, term.MatchExpressions...)
	}
	return slices.ContainsFunc(rules, func(r corev1.NodeSelectorRequirement) bool {
		return karpv1.ValidateRequirement(noLogs,
			karpv1.NodeSelectorRequirementWithMinValues{Key: r.Key, Operator: r.Operator, Values: r.Values}) != nil
	})
}

func (p *Planner) strictest(k *podClass) *relaxedPod {
	if k.strictest == nil {
		k.strictest = p.newRelaxedPod(k, k.Admitted.DeepCopy(), false)
	}
	return k.strictest
}

func (p *Planner) newRelaxedPod(k *podClass, pod *corev1.Pod, softTolerant bool) *relaxedPod {
	v := &relaxedPod{
		podClass: k, id: p.relaxedPods, pod: pod, strict: scheduling.NewStrictPodRequirements(pod), softTolerant: softTolerant,
	}
	p.relaxedPods++
	v.requirements = v.strict
	if !p.fleet.IgnorePreferences {
		v.requirements = scheduling.NewPodRequirements(pod)
	}
	v.groups = p.groupsOf(v)
	return v
}

// relaxed returns the pod with one more preference given up, or nil if none is left.
func (p *Planner) relaxed(v *relaxedPod) *relaxedPod {
	if !v.nextKnown {
		v.nextKnown = true
		if pod := v.pod.DeepCopy(); dropRequiredTerm(pod) || dropPreference(pod) {
			v.next = p.newRelaxedPod(v.podClass, pod, false)
		} else if p.softTaints && !v.softTolerant {
			v.next = p.newRelaxedPod(v.podClass, pod, true)
		}
		if v.next != nil {
			v.next.relaxations = v.relaxations + 1
		}
	}
	return v.next
}

// tolerates reports whether Karpenter would put the pod on a node with these taints. Unlike kube-scheduler, it
// treats PreferNoSchedule as a bar until the pod is fully relaxed.
func (v *relaxedPod) tolerates(taints *cluster.Taints) bool {
	verdict := v.OnTaints(taints)
	return verdict.Tolerated && (verdict.Dislikes == 0 || v.softTolerant)
}

func (v *relaxedPod) strictDomains(tk *topologyKey) *domainSet {
	if s, ok := v.strictSets.Get(tk.id); ok {
		return s
	}
	return v.strictSets.Put(tk.id, newDomainSet(tk, v.strict[tk.label]))
}

func requiredTerms(pod *corev1.Pod) []corev1.NodeSelectorTerm {
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil &&
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// dropRequiredTerm drops the first of several node affinity terms, since Karpenter considers only the first.
func dropRequiredTerm(pod *corev1.Pod) bool {
	terms := requiredTerms(pod)
	if len(terms) > 1 {
		pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms = terms[1:]
	}
	return len(terms) > 1
}

// dropPreference gives up one soft rule: pod affinity first, then anti-affinity, node affinity and spread.
func dropPreference(pod *corev1.Pod) bool {
	podWeight := func(t corev1.WeightedPodAffinityTerm) int32 { return t.Weight }
	nodeWeight := func(t corev1.PreferredSchedulingTerm) int32 { return t.Weight }
	a := lo.FromPtr(pod.Spec.Affinity)
	near, apart, node := a.PodAffinity, a.PodAntiAffinity, a.NodeAffinity
	if near != nil && dropHeaviest(&near.PreferredDuringSchedulingIgnoredDuringExecution, podWeight) ||
		apart != nil && dropHeaviest(&apart.PreferredDuringSchedulingIgnoredDuringExecution, podWeight) ||
		node != nil && dropHeaviest(&node.PreferredDuringSchedulingIgnoredDuringExecution, nodeWeight) {
		return true
	}
	spreads := pod.Spec.TopologySpreadConstraints
	i := slices.IndexFunc(spreads, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable == corev1.ScheduleAnyway
	})
	if i >= 0 {
		// The last takes its place, which decides the one to go next.
		spreads[i] = spreads[len(spreads)-1]
		pod.Spec.TopologySpreadConstraints = spreads[:len(spreads)-1]
	}
	return i >= 0
}

func dropHeaviest[Term any](terms *[]Term, weight func(Term) int32) bool {
	if len(*terms) == 0 {
		return false
	}
	slices.SortStableFunc(*terms, func(a, b Term) int { return cmp.Compare(weight(b), weight(a)) })
	*terms = (*terms)[1:]
	return true
}

func portsConflict(these, those []scheduling.HostPort) bool {
	return slices.ContainsFunc(these, func(port scheduling.HostPort) bool { return slices.ContainsFunc(those, port.Matches) })
}
