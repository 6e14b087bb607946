package resolve

import (
	"cmp"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

func (r *resolver) readNodes(v tree.Value) {
	total, placed, listed := 0, placement{}, map[string]int{}
	for _, entry := range v.List() {
		if !entry.Fields("nodePool", "nodeGroup", "instanceType", "capacityType", "zone", "count", "age", "pods",
			"allocatable", "labels", "taints", "cordoned", "drifted", "doNotDisrupt", "failed") {
			continue
		}
		group := spec.Nodes{
			Where:        entry.String(),
			CapacityType: entry.Get("capacityType").OneOf(karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot),
			Zone:         r.readNodeZone(entry),
			Count:        int(entry.Get("count").Int(0, manifest.MaxNodes, 1)),
		}
		if total += group.Count; total > manifest.MaxNodes {
			entry.Get("count").Fail("brings the starting nodes to %d, above the limit of %d; simulate a part of the cluster", total, manifest.MaxNodes)
			return
		}
		if age := entry.Get("age"); age.Given() {
			group.Age = new(age.Duration(0))
		}
		r.readOwnState(entry, &group)
		group.Pods = r.readPods(entry.Get("pods"), group.Count, placed)
		if entry.Get("nodeGroup").Given() {
			r.readListedGroup(entry, &group, listed)
		} else {
			r.readListedPool(entry, &group)
		}
		if group.Count > 0 {
			r.out.Nodes = append(r.out.Nodes, group)
		}
	}
}

// readOwnState reads what sets a real node apart from a new one.
func (r *resolver) readOwnState(entry tree.Value, group *spec.Nodes) {
	var names []string
	allocatable := entry.Get("allocatable")
	for i, name := range cluster.ResourceNames {
		names = append(names, string(name))
		switch at, resource := allocatable.Get(string(name)), cluster.Resource(i); {
		case !at.Given():
		case resource == cluster.CPU || resource == cluster.Memory || resource == cluster.Storage:
			group.Allocatable[resource] = readAmount(at, resource)
		default:
			group.Allocatable[resource] = at.Int(1, 10_000, 0)
		}
	}
	allocatable.Fields(names...)
	given := map[string]string{corev1.LabelTopologyZone: "zone", corev1.LabelInstanceTypeStable: "instanceType", karpv1.CapacityTypeLabelKey: "capacityType"}
	if labels := entry.Get("labels"); labels.Given() {
		group.Labels = readGroupLabels(labels, given)
		ec2.AddAliases(group.Labels)
	}
	group.Taints = r.readGroupTaints(entry.Get("taints"))
	if entry.Get("cordoned").Bool() {
		group.Taints = append(group.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	group.Failure = cluster.NodeFailure(entry.Get("failed").OneOf(string(cluster.NotReady), string(cluster.Unreachable)))
	group.Drifted, group.DoNotDisrupt = entry.Get("drifted").Bool(), entry.Get("doNotDisrupt").Bool()
	if at := entry.Get("nodeGroup"); at.Given() && (group.Drifted || group.DoNotDisrupt) {
		at.Fail("drifted and doNotDisrupt are for the nodes of a NodePool; remove them")
	}
}

func (r *resolver) readListedPool(entry tree.Value, group *spec.Nodes) {
	group.InstanceType = entry.Need("instanceType", "m5.xlarge").Word()
	name := entry.Need("nodePool", "default")
	r.refuseGroup(name, "write nodeGroup for nodePool")
	pool := r.initial.named(name, "NodePool")
	if pool == nil {
		return
	}
	group.NodePool = pool.Name
	group.Drifted = group.Drifted || r.ruledOutByReplacement(entry, pool, *group)
	r.checkLaunch(entry, pool, *group)
	if limit := pool.NodePool.Spec.Template.Spec.ExpireAfter.Duration; limit != nil && group.Age != nil && *group.Age >= *limit {
		r.warnings.about("Starting nodes are older than their pool's expireAfter, so they expire at 0s, outside any budget: %s.", pool.Ref())
	}
}

// checkLaunch refuses starting nodes that their pool could not have launched,
// since they would be drifted before anything had happened, unless they say so.
func (r *resolver) checkLaunch(entry tree.Value, pool *manifest.Object, group spec.Nodes) {
	needs, class := requirementsOf(pool.NodePool), r.initial.classOf(pool)
	if group.Drifted {
		needs = scheduling.NewRequirements()
	}
	for _, key := range entry.Get("labels").Keys {
		if needs.Has(key) && !needs.Get(key).Has(group.Labels[key]) {
			entry.Get("labels", key).Fail("is ruled out by the requirement %q of %s; change one of them, or add `drifted: true`", needs.Get(key), pool.Ref())
		}
	}
	refuse := func(key, value, label string) {
		entry.Get(key).Fail("%s is ruled out by the requirement %q of %s; change one of them", value, needs.Get(label), pool.Ref())
	}
	cloud := r.out.Cloud
	kind := r.findType(entry.Get("instanceType"))
	if kind == nil {
		return
	}
	cloud.Types = []*ec2.Type{kind}
	models := cloud.Models(class.NodeClass)
	if len(models) == 0 {
		entry.Get("instanceType").Fail("%s is too small for the reservations of %s, or cannot run its image; choose another type", group.InstanceType, class.Ref())
		return
	}
	for _, label := range ec2.ModelLabels {
		if needs.Has(label) && !models[0].Meets(needs.Get(label)) {
			refuse("instanceType", group.InstanceType, label)
		}
	}

	choice := cloud.ChoiceFor(models, needs, cluster.Resources{})
	if len(choice.Zones) == 0 || group.Zone != "" && !slices.Contains(choice.Zones, group.Zone) {
		label := corev1.LabelTopologyZone
		if !needs.Has(label) || group.Zone != "" && needs.Get(label).Has(group.Zone) {
			label = awsv1.LabelTopologyZoneID
		}
		refuse("zone", cmp.Or(group.Zone, "each of cloud.zones"), label)
	}
	switch spot := group.CapacityType == karpv1.CapacityTypeSpot; {
	case spot && !models[0].Spot:
		entry.Get("capacityType").Fail("%s is not sold as spot; use on-demand, or a type of the EC2 catalogue that is", group.InstanceType)
	case group.CapacityType != "" && !needs.Get(karpv1.CapacityTypeLabelKey).Has(group.CapacityType):
		refuse("capacityType", group.CapacityType, karpv1.CapacityTypeLabelKey)
	case !choice.OnDemand && (!choice.Spot || !models[0].Spot):
		refuse("instanceType", "every offering of "+group.InstanceType, karpv1.CapacityTypeLabelKey)
	}
}

// findType returns nil after a fault.
func (r *resolver) findType(name tree.Value) *ec2.Type {
	var known []string
	for _, t := range r.out.Cloud.Types {
		if t.Name == name.Text {
			return t
		}
		known = append(known, t.Name)
	}
	name.Fail("no instance type is called %q; %s", name.Text, tree.Suggest(name.Text, known))
	return nil
}

// requirementsOf is what a NodePool asks of its nodes.
func requirementsOf(pool *karpv1.NodePool) scheduling.Requirements {
	needs := scheduling.NewNodeSelectorRequirementsWithMinValues(pool.Spec.Template.Spec.Requirements...)
	needs.Add(scheduling.NewLabelRequirements(pool.Spec.Template.Labels).Values()...)
	return needs
}
