package advise

import (
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// warnOfCloudLabels tells of the labels that cost more, or do less, than they seem to.
func (a *adviser) warnOfCloudLabels() {
	for _, o := range a.Versions {
		if slices.ContainsFunc(o.NodeRules(), needsDedicated) {
			a.WarnOf(o.Ref(), "Dedicated tenancy's higher prices and its fee for each region are not modelled, "+
				"so the cost of these is too low: %s.")
		}
		if o.Workload != nil && a.Scenario.HasKarpenter() && hasAliasAsTopologyKey(&o.Workload.Template.Spec) {
			a.WarnOf(o.Ref(), "Karpenter does not translate an old or EBS label in a topologyKey, so it sees only the domains "+
				"that have a node and miscounts new pods; write the label's standard key, such as topology.kubernetes.io/zone: %s.")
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

// warnOfMixedLabels tells where a real node would lack the instance labels that a pod selects by.
// Modelled nodes of either kind of pool answer to both spellings.
func (a *adviser) warnOfMixedLabels() {
	var autoMode, open bool
	for _, o := range a.Versions {
		if o.NodePool != nil {
			autoMode, open = autoMode || o.AutoMode, open || !o.AutoMode
		}
	}
	for _, o := range a.Versions {
		if o.SelectsAutoMode && open {
			a.WarnOf(o.Ref(),
				"Only nodes of EKS Auto Mode have eks.amazonaws.com/instance- labels, but here the other NodePools' nodes match them too: %s.")
		}
		if o.SelectsKarpenter && autoMode {
			a.WarnOf(o.Ref(),
				"Nodes of EKS Auto Mode lack karpenter.k8s.aws/instance- labels, but here they match them; write eks.amazonaws.com/ instead: %s.")
		}
	}
}
