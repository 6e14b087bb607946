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
	*nodeRules
	size             int // ranks it by CPU and then memory, largest first
	evictionCost     float64
	signedCost       float64 // evictionCost, but it may be below 0
	protection       time.Duration
	evictable        bool          // it does not tolerate the drain
	zonal            bool          // volumes may tie each of its pods to a zone
	mayStay          bool          // a PDB or do-not-disrupt may hold its pods: see mayMove
	volumeZones      []*relaxedPod // where its volumes may be made
	ports            []scheduling.HostPort
	ownInverseGroups []*topologyGroup // its own required anti-affinities
	keptAwayBy       []*topologyGroup // the inverse groups that constrain it
	countedBy        []*topologyGroup // the groups, so far, that count its pods when they are placed

	strictest *relaxedPod
	fitList   *fitList
	countedIn int            // the last simulation that called beginCounting
	moving    []*cluster.Pod // its bound pods that this simulation places
}

// nodeRules is what follows from a pod's node selector, node affinity and tolerations. Classes with one Placement
// share it.
type nodeRules struct {
	ignored      bool                      // Karpenter never provisions for such pending pods
	nodeTerms    []scheduling.Requirements // one for each term of the required node affinity
	suitedShapes cluster.Memo[bool]        // whether a node's labels leave the pod a chance
	barredPools  []bool                    // see catalog.barredPools
}

// relaxedPod is a pod with none or more of its preferences given up. Karpenter tries the strictest form first, and
// then drops one preference at a time.
type relaxedPod struct {
	*podClass
	id  int // the same for equal requirements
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

func (cat *catalog) addPodClasses() {
	for r := range cat.smallest {
		cat.smallest[r] = unlimited
	}
	rules := map[*cluster.Placement]*nodeRules{}
	for _, w := range cat.c.Workloads {
		if rules[w.Placement] == nil {
			rules[w.Placement] = &nodeRules{ignored: ignored(w.Admitted), nodeTerms: strictAlternatives(w.Admitted)}
		}
		cost := disruption.EvictionCost(noLogs, w.Admitted)
		k := &podClass{
			Workload: w, evictionCost: max(0, cost), signedCost: cost, protection: cat.fleet.Protection(w),
			evictable: !karpenter.StaysThroughDrain(w), nodeRules: rules[w.Placement],
			ports:       scheduling.GetHostPorts(w.Admitted),
			zonal:       w.Stateful.Volumes || w.Volumes.Shared || len(w.Volumes.Allowed) > 0,
			volumeZones: cat.allowedByVolumes(w),
		}
		cat.podClasses = append(cat.podClasses, k)
		if w.Daemon() {
			d := &daemon{podClass: k}
			for _, strict := range k.nodeTerms {
				d.alternatives = append(d.alternatives, cat.requiring(strict))
			}
			if !w.Deleted {
				cat.daemons = append(cat.daemons, d)
			}
			continue
		}
		for r, amount := range w.Requests {
			cat.smallest[r] = min(cat.smallest[r], amount)
		}
	}
	larger := func(a, b *podClass) int {
		return cmp.Or(cmp.Compare(b.Requests[cluster.CPU], a.Requests[cluster.CPU]),
			cmp.Compare(b.Requests[cluster.Memory], a.Requests[cluster.Memory]))
	}
	sorted := slices.SortedFunc(slices.Values(cat.podClasses), larger)
	for _, k := range cat.podClasses {
		k.size, _ = slices.BinarySearchFunc(sorted, k, larger)
		cat.topology.addInverseGroups(k)
	}
}

// ignored reports whether a pod asks for a node that Karpenter will not make, or for a label that it reserves.
func ignored(pod *corev1.Pod) bool {
	pool := scheduling.NewPodRequirements(sortable(pod))[karpv1.NodePoolLabelKey]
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

func (cat *catalog) strictest(k *podClass) *relaxedPod {
	if k.strictest == nil {
		k.strictest = cat.newRelaxedPod(k, sortable(k.Admitted), false)
	}
	return k.strictest
}

func (cat *catalog) newRelaxedPod(k *podClass, pod *corev1.Pod, softTolerant bool) *relaxedPod {
	v := &relaxedPod{podClass: k, pod: pod, strict: scheduling.NewStrictPodRequirements(pod), softTolerant: softTolerant}
	v.requirements = v.strict
	if !cat.fleet.IgnorePreferences {
		v.requirements = scheduling.NewPodRequirements(pod)
	}
	v.id = cat.requirementIDs.of(textOf(v.requirements))
	v.groups = cat.topology.groupsOf(v)
	return v
}

// relaxed returns the pod with one more preference given up, or nil if none is left.
func (cat *catalog) relaxed(v *relaxedPod) *relaxedPod {
	if !v.nextKnown {
		v.nextKnown = true
		if pod := relaxable(v.pod); dropRequiredTerm(pod) || dropPreference(pod) {
			v.next = cat.newRelaxedPod(v.podClass, pod, false)
		} else if cat.softTaints && !v.softTolerant {
			v.next = cat.newRelaxedPod(v.podClass, pod, true)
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

// relaxable copies as much of a pod as giving up its preferences changes.
func relaxable(pod *corev1.Pod) *corev1.Pod {
	copied := *pod
	copied.Spec.Affinity = pod.Spec.Affinity.DeepCopy()
	copied.Spec.TopologySpreadConstraints = slices.Clone(pod.Spec.TopologySpreadConstraints)
	return &copied
}

// sortable copies a pod if it has a node affinity, whose preferred terms NewPodRequirements sorts in place.
func sortable(pod *corev1.Pod) *corev1.Pod {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.NodeAffinity == nil {
		return pod
	}
	return relaxable(pod)
}

// strictAlternatives lists a pod's requirements under each term of its required node affinity.
func strictAlternatives(admitted *corev1.Pod) (alternatives []scheduling.Requirements) {
	pod := relaxable(admitted)
	for more := true; more; more = dropRequiredTerm(pod) {
		alternatives = append(alternatives, scheduling.NewStrictPodRequirements(pod))
	}
	return alternatives
}

// requiring returns a relaxedPod with only requirements.
func (cat *catalog) requiring(requirements scheduling.Requirements) *relaxedPod {
	return &relaxedPod{id: cat.requirementIDs.of(textOf(requirements)), requirements: requirements, strict: requirements}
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
	return slices.ContainsFunc(these, func(port scheduling.HostPort) bool {
		return slices.ContainsFunc(those, port.Matches)
	})
}
