package resolve

import (
	"maps"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// nodeRules lists what a NodePool or a workload insists on in a node's labels, under the keys that Karpenter reads.
func nodeRules(o *manifest.Object) (rules []corev1.NodeSelectorRequirement) {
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

// warnOfCloudLabels tells of the labels that cost more, or do less, than they seem to.
func (r *resolver) warnOfCloudLabels() {
	for _, o := range r.versions {
		if slices.ContainsFunc(nodeRules(o), needsDedicated) {
			r.warnings.about("Dedicated tenancy's higher prices and its fee for each region are not modelled, "+
				"so the cost of these is too low: %s.", o.Ref())
		}
		if o.Workload != nil && r.out.HasKarpenter() && hasAliasAsTopologyKey(&o.Workload.Template.Spec) {
			r.warnings.about("Karpenter does not translate an old or EBS label in a topologyKey, so it sees only the domains "+
				"that have a node and miscounts new pods; write the label's standard key, such as topology.kubernetes.io/zone: %s.", o.Ref())
		}
	}
}

func needsDedicated(q corev1.NodeSelectorRequirement) bool {
	if q.Key != awsv1.LabelInstanceTenancy {
		return false
	}
	hasDefault, hasDedicated := slices.Contains(q.Values, ec2.DefaultTenancy), slices.Contains(q.Values, ec2.DedicatedTenancy)
	return q.Operator == corev1.NodeSelectorOpIn && hasDedicated && !hasDefault ||
		q.Operator == corev1.NodeSelectorOpNotIn && hasDefault && !hasDedicated
}

func hasAliasAsTopologyKey(pod *corev1.PodSpec) bool {
	var keys []string
	for _, spread := range pod.TopologySpreadConstraints {
		keys = append(keys, spread.TopologyKey)
	}
	for _, term := range cluster.AffinitiesOf(&corev1.Pod{Spec: *pod}) {
		keys = append(keys, term.TopologyKey)
	}
	return slices.ContainsFunc(keys, func(key string) bool { return ec2.NormalLabel(key) != key })
}
