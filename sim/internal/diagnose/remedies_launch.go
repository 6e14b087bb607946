package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/amend"
)

func (d *diagnosis) limitsRemedy(pool *karpenter.Pool) remedy {
	short := d.overLimits(pool, true)
	if short != "" {
		return remedy{
			text:  fmt.Sprintf("NodePool %s has no room for a replacement: %s.", pool.Name, short),
			edits: d.roomForNodes(pool, 1),
		}
	}
	// The replacement is larger than any node that the pool has, or is another pool's.
	const nodesOfRoom = 4
	return remedy{edits: d.roomForNodes(pool, nodesOfRoom), text: fmt.Sprintf(
		"No node that suits the pods of NodePool %s fits in the limits of a pool that could "+
			"launch it. Raise them by the size of one such node.", pool.Name)}
}

// roomForNodes raises a pool's limits to hold so many more nodes like its largest.
func (d *diagnosis) roomForNodes(pool *karpenter.Pool, nodes int) []amend.Edit {
	has, largest := d.poolSize(pool)
	var raised, set []string
	for _, name := range slices.Sorted(maps.Keys(pool.Object.Spec.Limits)) {
		want := largest[name].DeepCopy()
		want.Mul(int64(nodes))
		want.Add(has[name])
		if want.Cmp(pool.Object.Spec.Limits[name]) > 0 {
			raised = append(raised, fmt.Sprintf("%s to %s", name, readable(name, want)))
			set = append(set, fmt.Sprintf("%s:spec.limits%s=%s", pool.Ref(), pathKey(string(name)), readable(name, want)))
		}
	}
	if set == nil {
		return nil
	}
	return []amend.Edit{{Text: fmt.Sprintf("Raise the limits of NodePool %s: %s.", pool.Name, strings.Join(raised, ", ")), Set: set}}
}

// pathKey writes a key as a step of a setting's path.
func pathKey(key string) string {
	return lo.Ternary(strings.ContainsAny(key, "./"), fmt.Sprintf("[%q]", key), "."+key)
}

// poolSize is what counts towards a pool's limits, and the most of each resource that one of its nodes has.
func (d *diagnosis) poolSize(pool *karpenter.Pool) (has, largest corev1.ResourceList) {
	var used, most cluster.Resources
	nodes := int64(0)
	for _, n := range d.Nodes {
		if n.Pool == pool.Name && n.Reached(cluster.Launched) && !n.Reached(cluster.ClaimDeleting) {
			nodes++
			used.Add(&n.Capacity)
			for r := range most {
				most[r] = max(most[r], n.Capacity[r])
			}
		}
	}
	has, largest = used.List(), most.List()
	has["nodes"] = *resource.NewQuantity(nodes, resource.DecimalSI)
	largest["nodes"] = *resource.NewQuantity(1, resource.DecimalSI)
	return has, largest
}

// overLimits says which of a pool's limits to raise, and to what, for room to launch one more
// node like its largest. Karpenter leaves the outgoing node out of the sum, so a limit that is
// merely reached counts only if tight is set, or if it is a static pool's limit on nodes.
func (d *diagnosis) overLimits(pool *karpenter.Pool, tight bool) string {
	has, wants := d.poolSize(pool)
	var advice []string
	for _, name := range slices.Sorted(maps.Keys(pool.Object.Spec.Limits)) {
		limit, have, want := pool.Object.Spec.Limits[name], has[name], wants[name]
		want.Add(have)
		if have.Cmp(limit) > 0 || (tight || pool.Static()) && want.Cmp(limit) > 0 {
			advice = append(advice, fmt.Sprintf("limits.%s is %s and %s are in use; raise it to %s",
				name, &limit, readable(name, have), readable(name, want)))
		}
	}
	return strings.Join(advice, ", and ")
}

// readable rounds bytes up to whole Gi.
func readable(name corev1.ResourceName, q resource.Quantity) string {
	if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
		return fmt.Sprintf("%dGi", (q.Value()+1<<30-1)>>30)
	}
	return q.String()
}

// capacityEdits each give a pool more to choose from in one way.
func (d *diagnosis) capacityEdits(poolName string) (edits []amend.Edit) {
	if len(d.Scenario.Cloud.Quotas) > 0 {
		edits = append(edits, amend.Edit{Text: "Have AWS raise the account's vCPU quotas.", Set: []string{"cloud.quotas=null"}})
	}
	choices := map[string]string{
		corev1.LabelInstanceTypeStable: "instance type", awsv1.LabelInstanceFamily: "instance family",
		awsv1.LabelInstanceSize: "instance size", corev1.LabelTopologyZone: "zone",
	}
	for i, r := range d.writtenPool(poolName).Spec.Template.Spec.Requirements {
		path := fmt.Sprintf("nodepool/%s:spec.template.spec.requirements[%d]", poolName, i)
		switch {
		case r.Operator != corev1.NodeSelectorOpIn:
		case choices[r.Key] != "":
			edits = append(edits, amend.Edit{
				Text: fmt.Sprintf("Let NodePool %s use any %s.", poolName, choices[r.Key]),
				Set:  []string{fmt.Sprintf("%s={key: %s, operator: Exists}", path, r.Key)},
			})
		case r.Key == karpv1.CapacityTypeLabelKey && !slices.Contains(r.Values, karpv1.CapacityTypeOnDemand):
			edits = append(edits, amend.Edit{
				Text: fmt.Sprintf("Let NodePool %s fall back to on-demand.", poolName),
				Set:  []string{fmt.Sprintf("%s.values[%d]=%s", path, len(r.Values), karpv1.CapacityTypeOnDemand)},
			})
		}
	}
	return edits
}

// soundAMI takes a defect out of the AMIs that the scenario releases with it.
func (d *diagnosis) soundAMI(has func(ec2.Defect) bool, setting string) []amend.Edit {
	edit := amend.Edit{Text: "Release an AMI that works."}
	for _, e := range d.Scenario.Events {
		if release, ok := e.Action.(spec.Release); ok && has(release.Defect) {
			edit.Set = append(edit.Set, release.Path+"."+setting)
		}
	}
	return lo.Ternary(edit.Set != nil, []amend.Edit{edit}, nil)
}

func (d *diagnosis) registrationEdits() []amend.Edit {
	if edits := d.soundAMI(func(defect ec2.Defect) bool { return defect.NeverRegisters }, "broken=false"); edits != nil {
		return edits
	}
	return []amend.Edit{{Text: "Have nodes register within {n}m.", Set: []string{"cloud.latency.register={n}m"}, From: 10, To: 1}}
}

func (d *diagnosis) startupTaintEdits(key string) []amend.Edit {
	edits := d.soundAMI(func(defect ec2.Defect) bool { return defect.StuckTaint == key }, "stuckTaint=null")
	if taints := d.Scenario.Cloud.StartupTaints; taints[key].Never && len(taints) == 1 {
		edits = append(edits, amend.Edit{
			Text: fmt.Sprintf("Run the agent that removes the taint %s.", key), Set: []string{"cloud.startupTaints=null"},
		})
	}
	drop := amend.Edit{
		Text: fmt.Sprintf("Drop %s from startupTaints.", key),
		Risk: "Pods then land on a new node before whatever the taint waits for is there.",
	}
	for _, pool := range d.Scenario.Objects.NodePools {
		taints := pool.Spec.Template.Spec.StartupTaints
		kept := lo.Reject(taints, func(t corev1.Taint, _ int) bool { return t.Key == key })
		if len(kept) < len(taints) {
			drop.Set = append(drop.Set,
				fmt.Sprintf("nodepool/%s:spec.template.spec.startupTaints=%s", pool.Name, flow(kept)))
		}
	}
	return lo.Ternary(drop.Set != nil, append(edits, drop), edits)
}
