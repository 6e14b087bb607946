package resolve

import (
	"cmp"
	"fmt"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/kube/drain"
	"github.com/driftsim/driftsim/models/nodegroup"
)

// readNodes reads the starting nodes. Replaced are the Refs of the imported objects that a manifest replaces.
func readNodes(
	written document.List[document.Nodes],
	h *history,
	cloud *cloud,
	groups []*nodegroup.Spec,
	replaced []string,
	notes *manifest.Notes,
) (all []spec.Nodes) {
	total, placed, inGroups := 0, placement{}, map[string]int{}
	for _, entry := range written.Items {
		total += entry.Count.Value
		if total > manifest.MaxNodes {
			entry.Count.Fail(tooManyNodes, total, manifest.MaxNodes)
			return nil
		}
		nodes := readOwnState(entry, cloud, notes)
		nodes.Pods = placed.read(entry.Pods, nodes.Count, h)
		nodes.Finished = placed.readFinished(entry.Pods, nodes.Count, h)
		switch {
		case entry.NodeGroup.Given():
			joinGroup(&nodes, entry, cloud, groups, inGroups)
		case groupNamed(groups, entry.NodePool.Value) != nil:
			entry.NodePool.Fail("%s is a node group, not a NodePool; write nodeGroup for nodePool", entry.NodePool.Value)
		default:
			joinPool(&nodes, entry, h, cloud, replaced, notes)
		}
		if nodes.Count > 0 {
			all = append(all, nodes)
		}
	}
	return all
}

// readOwnState reads all of an entry but its pods and its owner.
func readOwnState(entry document.Nodes, cloud *cloud, notes *manifest.Notes) spec.Nodes {
	nodes := spec.Nodes{
		Where: entry.Written().String(), Count: entry.Count.Value, Age: entry.Age.Pointer(),
		InstanceType: entry.InstanceType.Value, CapacityType: entry.CapacityType.Value, Zone: readNodeZone(entry, cloud),
		Taints: readTaints(entry.Taints, notes), Failure: cluster.NodeFailure(entry.Failed.Value),
		Drifted: entry.Drifted.Value, DoNotDisrupt: entry.DoNotDisrupt.Value,
	}
	for i, amount := range entry.Allocatable.Items {
		if amount.Given() {
			resource := cluster.Resource(slices.Index(cluster.ResourceNames[:], corev1.ResourceName(entry.Allocatable.Keys[i])))
			nodes.Allocatable[resource] = readAmount(amount, resource)
		}
	}
	if entry.MemoryCapacity.Given() {
		nodes.MemoryCapacity = readAmount(entry.MemoryCapacity, cluster.Memory)
		if nodes.MemoryCapacity < nodes.Allocatable[cluster.Memory] {
			entry.MemoryCapacity.Fail("is less than the allocatable memory; swap or correct them")
		}
	}
	if entry.Labels.Given() {
		nodes.Labels = readLabels(entry.Labels, map[string]string{
			corev1.LabelTopologyZone: "zone", corev1.LabelInstanceTypeStable: "instanceType", karpv1.CapacityTypeLabelKey: "capacityType",
		})
		ec2.AddAliases(nodes.Labels)
	}
	if entry.Cordoned.Value {
		nodes.Taints = append(nodes.Taints, drain.Cordon)
	}
	return nodes
}

// readNodeZone returns the zone that an entry gives in its field or its labels, or "".
func readNodeZone(entry document.Nodes, cloud *cloud) string {
	zone := cloud.zoneAmong(entry.Zone.Source, cloud.Zones)
	for i, key := range entry.Labels.Keys {
		if key != awsv1.LabelTopologyZoneID && karpv1.NormalizedLabels[key] != corev1.LabelTopologyZone {
			continue
		}
		label := entry.Labels.Items[i]
		labelled := cloud.zoneAmong(label.Source, cloud.Zones)
		if zone != "" && labelled != "" && labelled != zone {
			label.Fail("is the zone %s, and the node is in %s; change one of them, or cloud.zones", labelled, zone)
		}
		zone = cmp.Or(zone, labelled)
	}
	return zone
}

// joinGroup checks nodes against their node group, given how many each group has so far.
func joinGroup(nodes *spec.Nodes, entry document.Nodes, cloud *cloud, groups []*nodegroup.Spec, counts map[string]int) {
	if entry.NodePool.Given() {
		entry.NodePool.Fail("nodeGroup is given too; remove one")
	}
	if nodes.Drifted || nodes.DoNotDisrupt {
		entry.NodeGroup.Fail("drifted and doNotDisrupt are for the nodes of a NodePool; remove them")
	}
	g := findGroup(groups, entry.NodeGroup)
	if g == nil {
		return
	}
	entry.InstanceType.Written().OneOf(g.Model.Name)
	entry.CapacityType.Written().OneOf(g.CapacityType)
	cloud.zoneAmong(entry.Zone.Source, g.Zones)
	counts[g.Name] += nodes.Count
	if counts[g.Name] > g.Max {
		entry.Count.Fail("brings node group %s to %d nodes, above its max of %d; lower this, or raise that", g.Name, counts[g.Name], g.Max)
	}
	nodes.NodePool, nodes.InstanceType = g.Name, g.Model.Name
}

// joinPool refuses nodes that their pool could not have launched, since they would be drifted before anything
// had happened. Where they say so, or where a manifest has replaced their imported pool, they do start drifted.
func joinPool(nodes *spec.Nodes, entry document.Nodes, h *history, cloud *cloud, replaced []string, notes *manifest.Notes) {
	entry.Written().Need("instanceType", "m5.xlarge")
	pool := h.initial.Named(entry.Written().Need("nodePool", "default"), "NodePool")
	instanceType := cloud.findType(entry.InstanceType.Source, nodes.InstanceType)
	if pool == nil || instanceType == nil {
		return
	}
	nodes.NodePool = pool.Name
	class := h.initial.ClassOf(pool)
	model := cloud.modelOf(instanceType, class.NodeClass)
	if model == nil {
		entry.InstanceType.Fail("%s is too small for the reservations of %s, or cannot run its image; choose another type",
			nodes.InstanceType, class.Ref())
		return
	}
	checkSoldAs(entry.CapacityType, model)
	driftFromClass(nodes, model, class, notes)
	needs := pool.Requirements()
	switch at, what, label := ruledOut(*nodes, entry, model, needs, cloud); {
	case label == "" || nodes.Drifted:
	case slices.Contains(replaced, pool.Ref()):
		nodes.Drifted = true
		notes.WarnOf(pool.Ref(), "The nodes that these pools' new requirements rule out start drifted: %s.")
	default:
		at.Fail("%s is ruled out by the requirement %q of %s; change one of them, or add `drifted: true`", what, needs.Get(label), pool.Ref())
	}
	if limit := pool.NodePool.Spec.Template.Spec.ExpireAfter.Duration; limit != nil && nodes.Age != nil && *nodes.Age >= *limit {
		notes.WarnOf(pool.Ref(), "Starting nodes are older than their pool's expireAfter, so they expire at 0s, outside any budget: %s.")
	}
}

// driftFromClass has nodes start drifted if their class has no subnet, AMI or reservation for them.
func driftFromClass(nodes *spec.Nodes, model *ec2.Model, class *manifest.Object, notes *manifest.Notes) {
	holds := func(r *ec2.Reservation) bool { return r.Zone == cmp.Or(nodes.Zone, r.Zone) }
	lacks := ""
	switch {
	case nodes.CapacityType == karpv1.CapacityTypeReserved && !slices.ContainsFunc(model.Reservations, holds):
		lacks, nodes.CapacityType = "reservation for "+model.Name, karpv1.CapacityTypeOnDemand
	case nodes.Zone != "" && !slices.Contains(model.Zones, nodes.Zone):
		lacks = "subnet in " + nodes.Zone
	case model.LacksImage:
		lacks = "AMI for " + model.Name
	}
	if lacks != "" && !nodes.Drifted {
		nodes.Drifted = true
		notes.WarnOf(class.Ref()+" has no "+lacks, "Some nodes start drifted: %s.")
	}
}

// ruledOut finds the first thing about some nodes that a pool's requirements forbid. The label is "" if there is none.
func ruledOut(
	nodes spec.Nodes,
	entry document.Nodes,
	model *ec2.Model,
	needs scheduling.Requirements,
	cloud *cloud,
) (at document.Source, what, label string) {
	for i, key := range entry.Labels.Keys {
		if needs.Has(key) && !needs.Get(key).Has(nodes.Labels[key]) {
			return entry.Labels.Items[i].Source, fmt.Sprintf("%q", nodes.Labels[key]), key
		}
	}
	for _, key := range ec2.ModelLabels {
		if needs.Has(key) && !model.Meets(needs.Get(key)) {
			return entry.InstanceType.Source, nodes.InstanceType, key
		}
	}
	choice := cloud.ChoiceFor([]*ec2.Model{model}, needs, cluster.Resources{})
	switch {
	case len(choice.Zones) == 0 || nodes.Zone != "" && !slices.Contains(choice.Zones, nodes.Zone):
		label = corev1.LabelTopologyZone
		if !needs.Has(label) || nodes.Zone != "" && needs.Get(label).Has(nodes.Zone) {
			label = awsv1.LabelTopologyZoneID
		}
		return entry.Zone.Source, cmp.Or(nodes.Zone, "each of cloud.zones"), label
	case nodes.CapacityType != "" && !needs.Get(karpv1.CapacityTypeLabelKey).Has(nodes.CapacityType):
		return entry.CapacityType.Source, nodes.CapacityType, karpv1.CapacityTypeLabelKey
	case !choice.OnDemand && (!choice.Spot || !model.Spot) && (!choice.Reserved || len(model.Reservations) == 0):
		return entry.InstanceType.Source, "every offering of " + nodes.InstanceType, karpv1.CapacityTypeLabelKey
	}
	return at, "", ""
}
