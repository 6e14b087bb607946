package manifest

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/tree"
)

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

// checkPlacement validates the parts of a pod that decide where it may run.
func (o *Object) checkPlacement(v tree.Value, pod *corev1.PodSpec) {
	nodeSelector := v.Get("nodeSelector")
	checkLabels(nodeSelector, pod.NodeSelector)
	for _, key := range nodeSelector.Keys {
		o.checkNodeLabel(nodeSelector.Get(key), key)
	}
	affinity := ptr.Deref(pod.Affinity, corev1.Affinity{})
	if a := affinity.NodeAffinity; a != nil {
		o.checkNodeAffinity(v.Get("affinity", "nodeAffinity"), a)
	}
	if a := affinity.PodAffinity; a != nil {
		o.checkPodTerms(v.Get("affinity", "podAffinity"),
			a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		o.checkPodTerms(v.Get("affinity", "podAntiAffinity"),
			a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	for i := range pod.TopologySpreadConstraints {
		o.checkSpread(v.Get("topologySpreadConstraints").Index(i), pod.TopologySpreadConstraints[:i], pod.TopologySpreadConstraints[i])
	}
	for i, toleration := range pod.Tolerations {
		checkToleration(v.Get("tolerations").Index(i), toleration)
	}
}

func (o *Object) checkNodeAffinity(v tree.Value, affinity *corev1.NodeAffinity) {
	if s := affinity.RequiredDuringSchedulingIgnoredDuringExecution; s != nil {
		terms := v.Get(required, "nodeSelectorTerms")
		if len(s.NodeSelectorTerms) == 0 {
			terms.Fail("missing; give at least one term, or remove the affinity")
		}
		for i, term := range s.NodeSelectorTerms {
			o.checkNodeTerm(terms.Index(i), term)
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := v.Get(preferred).Index(i)
		at.Need("weight", "100").Int(1, 100, 0)
		o.checkNodeTerm(at.Get("preference"), term.Preference)
	}
}

func (o *Object) checkNodeTerm(v tree.Value, term corev1.NodeSelectorTerm) {
	before := v.Faults().Len()
	for i, expression := range term.MatchExpressions {
		at := v.Get("matchExpressions").Index(i)
		checkLabelKey(at.Get("key"), expression.Key)
		o.checkNodeLabel(at.Get("key"), expression.Key)
		switch values := at.Get("values"); at.Need("operator", "In").OneOf("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt") {
		case "In", "NotIn":
			if len(expression.Values) == 0 {
				values.Fail("missing; give at least one value for %s", expression.Operator)
			}
		case "Gt", "Lt":
			if _, err := strconv.Atoi(values.Index(0).Text); err != nil || len(expression.Values) != 1 {
				values.Fail(`%s compares with one whole number; write one such as ["4"]`, expression.Operator)
			}
		}
	}
	if len(term.MatchFields) > 0 {
		v.Get("matchFields").Fail("selecting nodes by name is not modelled; select them by label")
	}
	_, err := nodeaffinity.NewNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}})
	if err != nil && v.Faults().Len() == before {
		v.Fail("%v; correct the term", err)
	}
}

func (o *Object) checkPodTerms(v tree.Value, terms []corev1.PodAffinityTerm, weighted []corev1.WeightedPodAffinityTerm) {
	check := func(at tree.Value, term corev1.PodAffinityTerm) {
		o.checkTopologyKey(at, term.TopologyKey)
		selector(at.Get("labelSelector"), term.LabelSelector)
		selector(at.Get("namespaceSelector"), term.NamespaceSelector)
		checkLabelKeys(at)
	}
	for i, term := range terms {
		check(v.Get(required).Index(i), term)
	}
	for i, term := range weighted {
		at := v.Get(preferred).Index(i)
		at.Need("weight", "100").Int(1, 100, 0)
		check(at.Get("podAffinityTerm"), term.PodAffinityTerm)
	}
}

func checkLabelKeys(term tree.Value) {
	for _, field := range []string{"matchLabelKeys", "mismatchLabelKeys"} {
		for _, key := range term.Get(field).List() {
			checkLabelKey(key, key.Text)
			if !term.Get("labelSelector").Given() {
				term.Get(field).Fail("narrows a labelSelector that is missing; add one")
			}
		}
	}
}

func (o *Object) checkTopologyKey(parent tree.Value, key string) {
	at := parent.Need("topologyKey", corev1.LabelTopologyZone)
	checkLabelKey(at, key)
	o.checkNodeLabel(at, key)
}

func (o *Object) checkSpread(v tree.Value, earlier []corev1.TopologySpreadConstraint, c corev1.TopologySpreadConstraint) {
	o.checkTopologyKey(v, c.TopologyKey)
	v.Need("maxSkew", "1").Int(1, 1<<31-1, 0)
	v.Need("whenUnsatisfiable", "DoNotSchedule").OneOf("DoNotSchedule", "ScheduleAnyway")
	v.Get("nodeAffinityPolicy").OneOf("Honor", "Ignore")
	v.Get("nodeTaintsPolicy").OneOf("Honor", "Ignore")
	selector(v.Get("labelSelector"), c.LabelSelector)
	checkLabelKeys(v)
	if c.LabelSelector == nil {
		o.warn("A topology spread constraint without a labelSelector counts no pods, so it spreads nothing: %s.")
	}
	if v.Get("minDomains").Int(1, 1<<31-1, 0) > 0 && c.WhenUnsatisfiable == corev1.ScheduleAnyway {
		v.Get("minDomains").Fail("only goes with DoNotSchedule; remove it")
	}
	if slices.ContainsFunc(earlier, func(e corev1.TopologySpreadConstraint) bool {
		return e.TopologyKey == c.TopologyKey && e.WhenUnsatisfiable == c.WhenUnsatisfiable
	}) {
		v.Fail("repeats the topologyKey and whenUnsatisfiable of an earlier constraint; remove one")
	}
}

func checkToleration(v tree.Value, t corev1.Toleration) {
	if t.Key != "" {
		checkLabelKey(v.Get("key"), t.Key)
	}
	if t.Effect != "" {
		v.Get("effect").OneOf("NoSchedule", "PreferNoSchedule", "NoExecute")
	}
	if t.Operator != "" {
		v.Get("operator").OneOf("Equal", "Exists")
	}
	switch exists := t.Operator == corev1.TolerationOpExists; {
	case t.Key == "" && !exists:
		v.Get("operator").Fail("a toleration without a key matches every taint; write `operator: Exists`, or give a key")
	case t.Value != "" && exists:
		v.Get("value").Fail("does not go with `operator: Exists`; remove it, or use Equal")
	case t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
		v.Get("tolerationSeconds").Fail("only goes with `effect: NoExecute`; add that, or remove this")
	}
}
