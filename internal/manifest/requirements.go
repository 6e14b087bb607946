package manifest

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/ec2"
)

// Requirements is what a NodePool asks of its nodes.
func (o *Object) Requirements() scheduling.Requirements {
	template := o.NodePool.Spec.Template
	needs := scheduling.NewNodeSelectorRequirementsWithMinValues(template.Spec.Requirements...)
	needs.Add(scheduling.NewLabelRequirements(template.Labels).Values()...)
	return needs
}

// AllowsSpot reports whether a NodePool may launch spot instances.
func (o *Object) AllowsSpot() bool {
	return o.Requirements().Get(karpv1.CapacityTypeLabelKey).Has(karpv1.CapacityTypeSpot)
}

// NodeRules lists what a NodePool or a workload insists on in a node's labels, under the keys that Karpenter reads.
func (o *Object) NodeRules() (rules []corev1.NodeSelectorRequirement) {
	add := func(key string, operator corev1.NodeSelectorOperator, values ...string) {
		rules = append(rules, corev1.NodeSelectorRequirement{Key: ec2.NormalLabel(key), Operator: operator, Values: values})
	}
	addLabels := func(labels map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			add(key, corev1.NodeSelectorOpIn, labels[key])
		}
	}
	if o.NodePool != nil {
		addLabels(o.NodePool.Spec.Template.Labels)
		for _, q := range o.NodePool.Spec.Template.Spec.Requirements {
			add(q.Key, q.Operator, q.Values...)
		}
	}
	if o.Workload == nil {
		return rules
	}
	pod := &o.Workload.Template.Spec
	addLabels(pod.NodeSelector)
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil {
		return rules
	}
	if required := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, q := range term.MatchExpressions {
				add(q.Key, q.Operator, q.Values...)
			}
		}
	}
	return rules
}
