package resolve

import (
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/nodegroup"
)

func readNodeGroups(written document.List[document.NodeGroup], h *history, cloud *cloud, notes *manifest.Notes) (groups []*nodegroup.Spec) {
	starting := 0
	for _, entry := range written.Items {
		checkGroupName(entry.Name, groups, h)
		g := &nodegroup.Spec{
			Name: entry.Name.Value, CapacityType: entry.CapacityType.Value, Priority: entry.Priority.Pointer(),
			Zones: readGroupZones(entry.Zones, cloud), Model: readGroupModel(entry, h, cloud), Taints: readTaints(entry.Taints, notes),
			Max: entry.Max.Value,
		}
		g.Min = int(entry.Min.Written().Int(0, int64(g.Max), 0))
		g.Initial = int(entry.Initial.Written().Int(int64(g.Min), int64(g.Max), int64(g.Min)))
		starting += g.Initial
		if starting > manifest.MaxNodes {
			entry.Initial.Fail(tooManyNodes, starting, manifest.MaxNodes)
		}
		if g.Model != nil {
			checkSoldAs(entry.CapacityType, g.Model)
			g.Labels = readLabels(entry.Labels, g.NodeLabels(g.Zones[0]))
		}
		groups = append(groups, g)
	}
	return groups
}

const tooManyNodes = "brings the starting nodes to %d, above the limit of %d; simulate a part of the cluster"

func checkSoldAs(capacityType document.Field[string], model *ec2.Model) {
	if capacityType.Value == karpv1.CapacityTypeSpot && !model.Spot {
		capacityType.Fail("%s is not sold as spot; use on-demand, or a type of the EC2 catalogue that is", model.Name)
	}
}

func checkGroupName(name document.Field[string], earlier []*nodegroup.Spec, h *history) {
	switch {
	case len(content.IsLabelValue(name.Value)) > 0:
		name.Fail("%.60q is not a node group's name; "+labelValueForm, name.Value)
	case groupNamed(earlier, name.Value) != nil:
		name.Fail("an earlier node group is called %q too; rename one", name.Value)
	case h.final["nodepool/"+name.Value] != nil:
		name.Fail("a NodePool is called %q too, and results would mix the two; rename the group", name.Value)
	}
}

func readGroupZones(written document.List[document.Field[string]], cloud *cloud) (zones []string) {
	if !written.Given() {
		return cloud.Zones
	}
	for _, entry := range written.Items {
		zone := cloud.zoneAmong(entry.Source, cloud.Zones)
		if slices.Contains(zones, zone) {
			entry.Fail("is given twice; remove it")
		}
		zones = append(zones, zone)
	}
	return zones
}

// readGroupModel returns nil after any fault, since the cloud may then be unsound.
func readGroupModel(entry document.NodeGroup, h *history, cloud *cloud) *ec2.Model {
	instanceType := cloud.findType(entry.InstanceType.Source, entry.InstanceType.Value)
	if h.faults.Len() > 0 {
		return nil
	}
	class := managedClass(instanceType)
	if entry.NodeClass.Given() {
		o := h.initial.Named(entry.NodeClass.Written(), "EC2NodeClass")
		if o == nil {
			return nil
		}
		class = o.NodeClass
	}
	withoutKarpenter := *cloud
	withoutKarpenter.Sizing = ec2.Sizing{}
	model := withoutKarpenter.modelOf(instanceType, class)
	if model == nil {
		entry.InstanceType.Fail("%s is too small for what the kubelet reserves, or cannot run the image; choose another type",
			instanceType.Name)
	}
	return model
}

// managedClass is AL2023, with the most pods that EKS allows a node of a managed group.
func managedClass(kind *ec2.Type) *awsv1.EC2NodeClass {
	class := &awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: &awsv1.AMIFamilyAL2023}}
	capacity, _, _ := kind.Size(class) // only kubelet settings can be at fault
	most := int32(110)
	if capacity[cluster.CPU] >= 30_000 {
		most = 250
	}
	if capacity[cluster.Pods] > int64(most) {
		class.Spec.Kubelet = &awsv1.KubeletConfiguration{MaxPods: &most}
	}
	return class
}

func groupNamed(groups []*nodegroup.Spec, name string) *nodegroup.Spec {
	if i := slices.IndexFunc(groups, func(g *nodegroup.Spec) bool { return g.Name == name }); i >= 0 {
		return groups[i]
	}
	return nil
}

// findGroup returns nil after a fault.
func findGroup(groups []*nodegroup.Spec, name document.Field[string]) *nodegroup.Spec {
	found := groupNamed(groups, name.Value)
	if found == nil {
		var known []string
		for _, g := range groups {
			known = append(known, g.Name)
		}
		name.Fail("no node group is called %q; %s", name.Value, tree.Suggest(name.Value, known))
	}
	return found
}
