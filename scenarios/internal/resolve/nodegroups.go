package resolve

import (
	"cmp"
	"math"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/nodegroup"
)

func (r *resolver) writtenGroups() tree.Value { return r.doc.Get("clusterAutoscaler", "nodeGroups") }

func (r *resolver) readNodeGroups() {
	starting := 0
	for _, v := range r.writtenGroups().List() {
		if !v.Fields("name", "instanceType", "capacityType", "zones", "nodeClass", "min", "max", "initial", "priority", "labels", "taints") {
			continue
		}
		g := &nodegroup.Spec{
			Name:         r.readGroupName(v.Need("name", "batch")),
			CapacityType: cmp.Or(v.Get("capacityType").OneOf(karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot), karpv1.CapacityTypeOnDemand),
			Zones:        r.readGroupZones(v.Get("zones")),
			Model:        r.readGroupModel(v),
			Taints:       r.readGroupTaints(v.Get("taints")),
		}
		g.Max = int(v.Need("max", "10").Int(0, manifest.MaxNodes, manifest.MaxNodes))
		g.Min = int(v.Get("min").Int(0, int64(g.Max), 0))
		g.Initial = int(v.Get("initial").Int(int64(g.Min), int64(g.Max), int64(g.Min)))
		if starting += g.Initial; starting > manifest.MaxNodes {
			v.Get("initial").Fail("brings the starting nodes to %d, above the limit of %d; simulate a part of the cluster", starting, manifest.MaxNodes)
		}
		if !g.Fixed() && r.out.HasKarpenter() {
			v.Get("max").Fail("a node group that scales beside NodePools is not modelled, since both autoscalers would answer each pending pod; " +
				"set min to the same number, or remove the NodePools")
		}
		if priority := v.Get("priority"); priority.Given() {
			g.Priority = new(int(priority.Int(math.MinInt32, math.MaxInt32, 0)))
		}
		if g.Model != nil && len(g.Zones) > 0 {
			if g.CapacityType == karpv1.CapacityTypeSpot && !g.Model.Spot {
				v.Get("capacityType").Fail("%s is not sold as spot; use on-demand, or a type of the EC2 catalogue that is", g.Model.Name)
			}
			g.Labels = readGroupLabels(v.Get("labels"), g.NodeLabels(g.Zones[0]))
		}
		r.out.Groups = append(r.out.Groups, g)
	}
}

func (r *resolver) readGroupName(v tree.Value) string {
	switch name := v.Word(); {
	case len(content.IsLabelValue(name)) > 0:
		v.Fail("%.60q is not a node group's name; use up to 63 letters, digits, dots, dashes and underscores, with a letter or digit at each end", name)
	case r.group(name) != nil:
		v.Fail("an earlier node group is called %q too; rename one", name)
	case r.current["nodepool/"+name] != nil:
		v.Fail("a NodePool is called %q too, and results would mix the two; rename the group", name)
	}
	return v.Text
}

func (r *resolver) readGroupZones(v tree.Value) (zones []string) {
	if !v.Given() {
		return r.out.Cloud.Zones
	}
	for _, entry := range filled(v) {
		zone := r.zoneAmong(entry, r.out.Cloud.Zones)
		if zone == "" || slices.Contains(zones, zone) {
			entry.Fail("is empty or given twice; remove it")
		}
		zones = append(zones, zone)
	}
	return zones
}

// readGroupModel returns nil after a fault.
func (r *resolver) readGroupModel(v tree.Value) *ec2.Model {
	name := v.Need("instanceType", "m5.xlarge")
	name.Word()
	kind := r.findType(name)
	if kind == nil || len(r.out.Cloud.Zones) == 0 || r.faults.Len() > 0 {
		return nil
	}
	class := managedClass(kind)
	if named := v.Get("nodeClass"); named.Given() {
		o := r.initial.named(named, "EC2NodeClass")
		if o == nil {
			return nil
		}
		class = o.NodeClass
	}
	cloud := r.out.Cloud
	cloud.Types = []*ec2.Type{kind}
	models := cloud.Models(class)
	if len(models) == 0 {
		name.Fail("%s is too small for what the kubelet reserves, or cannot run the image; choose another type", kind.Name)
		return nil
	}
	return models[0]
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

func readGroupLabels(v tree.Value, given map[string]string) map[string]string {
	v.Mapping()
	labels := map[string]string{}
	for _, key := range v.Keys {
		at := v.Get(key)
		if at.Kind != tree.String || at.Text != "" {
			at.Word()
		}
		switch labels[key] = at.Text; {
		case len(content.IsLabelKey(key)) > 0 || len(content.IsLabelValue(at.Text)) > 0:
			at.Fail("is not a label; write one such as `example.com/role: batch`, with a value of up to 63 letters, digits, dots, dashes and underscores")
		case given[key] != "" || key == corev1.LabelHostname:
			at.Fail("the node sets this label itself; remove it")
		case key == karpv1.NodePoolLabelKey || key == awsv1.LabelNodeClass:
			at.Fail("would have Karpenter take the node for one of its own; use another key")
		}
	}
	return labels
}

func (r *resolver) readGroupTaints(v tree.Value) (taints []corev1.Taint) {
	for _, entry := range v.List() {
		entry.Fields("key", "value", "effect")
		entry.Need("effect", "NoSchedule")
		taint := r.readEventTaint(entry)
		if slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(taint) }) {
			entry.Fail("an earlier taint has this key and effect; remove one")
		}
		taints = append(taints, *taint)
	}
	return taints
}

func (r *resolver) group(name string) *nodegroup.Spec {
	if i := slices.IndexFunc(r.out.Groups, func(g *nodegroup.Spec) bool { return g.Name == name }); i >= 0 {
		return r.out.Groups[i]
	}
	return nil
}

// findGroup returns nil after a fault.
func (r *resolver) findGroup(name tree.Value) *nodegroup.Spec {
	g := r.group(name.Word())
	if g == nil {
		var known []string
		for _, g := range r.out.Groups {
			known = append(known, g.Name)
		}
		name.Fail("no node group is called %q; %s", name.Text, tree.Suggest(name.Text, known))
	}
	return g
}
