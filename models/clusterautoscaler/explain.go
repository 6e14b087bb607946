package clusterautoscaler

import (
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

// Explainer repeats the autoscaler's decisions on the cluster as it stands, to say what settles them.
// It has a snapshot of its own.
type Explainer struct {
	a        *Autoscaler
	snapshot *scheduler.Snapshot
	trials   map[*cluster.Workload][]ruleTrial
}

// NewExplainer returns an Explainer for this instant.
func (a *Autoscaler) NewExplainer() *Explainer {
	e := &Explainer{a: a, snapshot: scheduler.NewSnapshot(a.c), trials: map[*cluster.Workload][]ruleTrial{}}
	e.snapshot.Refresh(func(n *cluster.Node) bool { return !a.starting(n) },
		func(p *cluster.Pod) bool { return !a.expendable(p) })
	return e
}

// Misfits says what keeps each group from growing for a pod. It reports false if one could grow.
func (e *Explainer) Misfits(pod *cluster.Pod) (found []cluster.Misfit, all bool) {
	for _, g := range e.a.groups {
		m := e.misfit(pod, g)
		if m == nil {
			return nil, false
		}
		m.Pool = g.Ref()
		found = append(found, *m)
	}
	return found, true
}

func (e *Explainer) misfit(pod *cluster.Pod, g *group) *cluster.Misfit {
	var closest *cluster.Misfit
	for _, zone := range g.templateZones() {
		m := e.misfitIn(pod, g, zone)
		if m == nil {
			return e.full(g)
		}
		if closest == nil || m.Constraint > closest.Constraint {
			closest = m
		}
	}
	for _, zone := range lo.Without(g.Zones, g.templateZones()...) {
		if e.misfitIn(pod, g, zone) == nil {
			return &cluster.Misfit{
				Constraint: cluster.TemplateZone, Offered: g.templateZones(),
				Wanted: corev1.NodeSelectorRequirement{Values: []string{zone}},
			}
		}
	}
	if closest.Key == corev1.LabelTopologyZone {
		closest.Offered = g.Zones
	}
	return closest
}

// full says why a group that suits a pod may not grow, or is nil.
func (e *Explainer) full(g *group) *cluster.Misfit {
	switch why := e.a.closed(g); {
	case g.Target() >= g.Max:
		return &cluster.Misfit{Constraint: cluster.GroupMaximum, Why: why}
	case why != "":
		return &cluster.Misfit{Constraint: cluster.GroupClosed, Why: why}
	case e.a.MaxNodesTotal > 0 && len(e.a.c.Nodes) >= e.a.MaxNodesTotal:
		why = fmt.Sprintf("may not grow, since the cluster is at maxNodesTotal of %d", e.a.MaxNodesTotal)
		return &cluster.Misfit{Constraint: cluster.GroupMaximum, Key: "maxNodesTotal", Why: why}
	}
	return nil
}

// misfitIn tries a pod on a new node of a group in one zone.
func (e *Explainer) misfitIn(pod *cluster.Pod, g *group, zone string) *cluster.Misfit {
	defer e.snapshot.Undo(e.snapshot.Mark())
	daemonSets := lo.Reject(e.a.daemonSets, func(w *cluster.Workload, _ int) bool { return w.Deleted })
	template, w := g.Template(zone), pod.Workload
	node := e.snapshot.Add(template.Machine, g.Taints, daemonSets)
	for _, taint := range g.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !w.Tolerates(taint) {
			return &cluster.Misfit{Constraint: cluster.UntoleratedTaint, Taint: taint}
		}
	}
	if !w.OnShape(template.Shape).Allowed {
		return labelMisfit(&w.Admitted.Spec, template.Shape.Labels)
	}
	for r, amount := range w.Requests {
		if amount > node.Free[r] {
			return &cluster.Misfit{
				Constraint: cluster.Requests, Resource: cluster.Resource(r), Room: node.Free[r],
				Offered: []string{node.InstanceType},
			}
		}
	}
	if !w.Volumes.AllowNode(pod.Zone(), template) {
		return cluster.VolumeMisfit(pod, g.Zones)
	}
	return e.refusingRule(scheduler.PodInfoOf(pod), node)
}

// labelMisfit finds the first rule of a pod's node selector or node affinity that some labels do not meet.
func labelMisfit(pod *corev1.PodSpec, labels map[string]string) *cluster.Misfit {
	var rules []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(pod.NodeSelector)) {
		rules = append(rules, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{pod.NodeSelector[key]},
		})
	}
	affinity := lo.FromPtr(lo.FromPtr(pod.Affinity).NodeAffinity)
	for _, term := range lo.FromPtr(affinity.RequiredDuringSchedulingIgnoredDuringExecution).NodeSelectorTerms {
		rules = append(rules, term.MatchExpressions...)
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}}
	for i, rule := range rules {
		alone := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: rules[i : i+1]}}}
		if met, _ := nodeaffinity.NewLazyErrorNodeSelector(alone).Match(node); !met {
			return &cluster.Misfit{
				Constraint: cluster.NodeLabel, Key: rule.Key, Wanted: rule, Offered: lo.Compact([]string{labels[rule.Key]}),
			}
		}
	}
	// Only a term on the node's name is left.
	byName := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpExists}
	return &cluster.Misfit{Constraint: cluster.NodeLabel, Key: byName.Key, Wanted: byName}
}

// ruleTrial is a workload with just one of its rules about other pods, or with none.
type ruleTrial struct {
	workload *cluster.Workload
	misfit   cluster.Misfit
}

// refusingRule finds the rule about other pods that keeps a pod off a node that suits it otherwise, or returns nil.
func (e *Explainer) refusingRule(pod scheduler.PodInfo, node *scheduler.NodeInfo) *cluster.Misfit {
	if e.snapshot.Fits(pod, node) {
		return nil
	}
	w := pod.Workload
	for _, other := range node.PodInfos {
		if w.SharesHostPort(other.Workload) {
			return &cluster.Misfit{Constraint: cluster.HostPort, Other: other.Workload}
		}
	}
	if e.trials[w] == nil {
		e.trials[w] = e.trialsOf(w)
	}
	// What refuses a pod that has no rules is another pod's anti-affinity, which for a sibling is its own too.
	for _, trial := range e.trials[w] {
		if !e.snapshot.Fits(scheduler.PodInfo{Workload: trial.workload, Zone: pod.Zone}, node) {
			return new(trial.misfit)
		}
	}
	return new(e.trials[w][len(e.trials[w])-1].misfit)
}

func (e *Explainer) trialsOf(w *cluster.Workload) (trials []ruleTrial) {
	own := &w.Template.Spec
	affinity := lo.FromPtr(own.Affinity)
	add := func(misfit cluster.Misfit, rules corev1.Affinity, spreads ...corev1.TopologySpreadConstraint) {
		m := *w.Manifest
		m.Stateful.Volumes, m.Volumes, rules.NodeAffinity = false, cluster.Volumes{}, affinity.NodeAffinity
		m.Template.Spec.Affinity, m.Template.Spec.TopologySpreadConstraints = &rules, spreads
		trials = append(trials, ruleTrial{e.snapshot.Define(&m), misfit})
	}
	add(e.antiAffinityAgainst(w), corev1.Affinity{})
	for _, spread := range own.TopologySpreadConstraints {
		add(cluster.Misfit{Constraint: cluster.TopologySpread, Key: spread.TopologyKey}, corev1.Affinity{}, spread)
	}
	for _, term := range w.Affinities {
		switch {
		case term.Weight > 0:
		case term.Anti:
			add(cluster.Misfit{Constraint: cluster.PodAntiAffinity, Key: term.TopologyKey},
				corev1.Affinity{PodAntiAffinity: affinity.PodAntiAffinity})
		default:
			other, _ := lo.Find(e.a.c.Workloads, func(other *cluster.Workload) bool { return e.a.c.Concerns(term, other) })
			add(cluster.Misfit{Constraint: cluster.PodAffinity, Key: term.TopologyKey, Other: other},
				corev1.Affinity{PodAffinity: affinity.PodAffinity})
		}
	}
	return trials
}

// antiAffinityAgainst finds a workload whose running pods keep another's away.
func (e *Explainer) antiAffinityAgainst(w *cluster.Workload) cluster.Misfit {
	for _, other := range e.a.c.Workloads {
		for _, term := range other.Affinities {
			if term.Anti && term.Weight == 0 && len(other.Pods) > 0 && e.a.c.Concerns(term, w) {
				constraint := lo.Ternary(other.Owner == w.Owner, cluster.PodAntiAffinity, cluster.AntiAffinityOfOther)
				return cluster.Misfit{Constraint: constraint, Key: term.TopologyKey, Other: other}
			}
		}
	}
	return cluster.Misfit{Constraint: cluster.PodAntiAffinity, Key: corev1.LabelHostname}
}

// Stays gives the reasons for which scale-down passes a group's node over. There are none if it is about to go, or
// if the other nodes have no room for its pods.
func (e *Explainer) Stays(n *cluster.Node) (stays []cluster.Stay) {
	a, g, node := e.a, e.a.groupOf(n), e.snapshot.NodeInfo(n)
	if node == nil || g.Fixed() {
		return nil
	}
	add := func(reason cluster.StayReason) { stays = append(stays, cluster.Stay{Reason: reason, Object: g.Ref()}) }
	if !a.ScaleDownEnabled {
		add(cluster.StaysByScaleDownOff)
	}
	if g.Target() <= g.Min {
		add(cluster.StaysByMinimum)
	}
	if !a.underused(node) {
		add(cluster.StaysByThreshold)
	}
	pods := lo.Filter(node.PodInfos, func(pod scheduler.PodInfo, _ int) bool { return movable(pod) })
	for _, pod := range pods {
		if a.blockedUntil([]scheduler.PodInfo{pod}, nil) > a.c.Now() {
			stays = append(stays, a.objection(pod.Workload))
		}
	}
	stays = lo.UniqBy(stays, func(s cluster.Stay) string { return string(s.Reason) + s.Object })

	defer e.snapshot.Undo(e.snapshot.Mark())
	others := lo.Without(e.snapshot.NodeInfos, node)
	e.snapshot.Drain(node, deletionTaint)
	for _, pod := range pods {
		if e.snapshot.Place(pod, others) != nil {
			continue
		}
		w := pod.Workload
		roomy, found := lo.Find(others, func(other *scheduler.NodeInfo) bool {
			n := other.Real
			return w.Requests.Fits(&other.Free) && n.Admits(w) && w.Volumes.AllowNode(pod.Zone, n)
		})
		if !found {
			return nil
		}
		rule := *e.refusingRule(pod, roomy)
		return append(stays, cluster.Stay{Reason: cluster.StaysByPodRule, Object: w.Ref(), Workload: w, Misfit: rule})
	}
	return stays
}

// objection says why a pod of the workload blocks the removal of its node, given that it does.
func (a *Autoscaler) objection(w *cluster.Workload) cluster.Stay {
	stay := cluster.Stay{Reason: cluster.StaysBySystemPod, Object: w.Ref(), Workload: w}
	pdb, guarded := lo.Find(w.PDBs, func(b *cluster.PDB) bool { return b.Allowed < 1 })
	switch {
	case w.Template.Annotations[safeToEvict] == "false":
		stay.Reason = cluster.StaysByNotSafeToEvict
	case a.SkipNodesWithLocalStorage && keepsLocalData(w):
		stay.Reason = cluster.StaysByLocalStorage
	case guarded:
		stay.Reason, stay.Object = cluster.StaysByPDB, pdb.Ref()
	}
	return stay
}
