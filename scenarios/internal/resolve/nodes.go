package resolve

import (
	"cmp"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/scenarios/internal/manifest"
	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

func (r *resolver) readNodes(v tree.Value) {
	total, placed, listed := 0, map[string]int{}, map[string]int{}
	for _, entry := range v.List() {
		if !entry.Fields("nodePool", "nodeGroup", "instanceType", "capacityType", "zone", "count", "age", "pods") {
			continue
		}
		group := spec.Nodes{
			Where:        entry.String(),
			CapacityType: entry.Get("capacityType").OneOf(karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot),
			Zone:         entry.Get("zone").OneOf(r.out.Cloud.Zones...),
			Count:        int(entry.Get("count").Int(0, manifest.MaxNodes, 1)),
		}
		if total += group.Count; total > manifest.MaxNodes {
			entry.Get("count").Fail("brings the starting nodes to %d, above the limit of %d; simulate a part of the cluster", total, manifest.MaxNodes)
			return
		}
		if age := entry.Get("age"); age.Given() {
			group.Age = new(age.Duration(0))
		}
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

func (r *resolver) readListedPool(entry tree.Value, group *spec.Nodes) {
	group.InstanceType = entry.Need("instanceType", "m5.xlarge").Word()
	name := entry.Need("nodePool", "default")
	r.refuseGroup(name, "write nodeGroup for nodePool")
	pool := r.initial.named(name, "NodePool")
	if pool == nil {
		return
	}
	group.NodePool = pool.Name
	r.checkLaunch(entry, pool, *group)
	if limit := pool.NodePool.Spec.Template.Spec.ExpireAfter.Duration; limit != nil && group.Age != nil && *group.Age >= *limit {
		r.warnings.about("Starting nodes are older than their pool's expireAfter, so they expire at 0s, outside any budget: %s.", pool.Ref())
	}
}

func (r *resolver) readPods(v tree.Value, nodes int, placed map[string]int) (pods []spec.Pods) {
	v.Mapping()
	for _, target := range v.Keys {
		at := v.Get(target)
		count := int(at.Int(0, manifest.MaxPods, 0))
		o := r.initial.find(at, target, "Deployment", "StatefulSet", "Job")
		if o == nil || count == 0 {
			continue
		}
		ref := o.Ref()
		if r.workloads[ref] == nil {
			at.Fail("%s has no run time; give it one as workloads[].runTime", ref)
		}
		if slices.ContainsFunc(pods, func(p spec.Pods) bool { return p.Workload == ref }) {
			at.Fail("%s is given twice; remove one", ref)
		}
		replicas := o.Workload.Replicas
		if sum := placed[ref] + count*nodes; sum > replicas && placed[ref] <= replicas {
			at.Fail("brings the placed pods of %s to %d, above its %d replicas; lower this count, which is for each node, or raise the replicas",
				ref, sum, replicas)
		}
		placed[ref] += count * nodes
		pods = append(pods, spec.Pods{Workload: ref, Count: count})
	}
	slices.SortFunc(pods, func(a, b spec.Pods) int { return strings.Compare(a.Workload, b.Workload) })
	return pods
}

// checkLaunch refuses starting nodes that their pool could not have launched,
// since they would be drifted before anything had happened.
func (r *resolver) checkLaunch(entry tree.Value, pool *manifest.Object, group spec.Nodes) {
	needs, class := requirementsOf(pool.NodePool), r.initial.classOf(pool)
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
		if !needs.Has(label) {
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
