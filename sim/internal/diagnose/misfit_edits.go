package diagnose

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/nodegroup"
	"github.com/driftsim/driftsim/sim/internal/amend"
)

const mayShareFailure = "One failure may then take more of the pods at once."

// unplacedEdits proposes edits for the pool that came closest to taking each workload's pods.
func (d *diagnosis) unplacedEdits(group []unplaced) []amend.Edit {
	pods := lo.SumBy(group, func(u unplaced) int { return u.pods })
	var edits []amend.Edit
	for _, u := range group {
		if len(u.misfits) > 0 {
			edits = append(edits, d.misfitEdits(u.workload, u.misfits[0], pods)...)
		}
		if u.holdsUpdate() {
			edits = append(edits, makeWayEdits(u.workload)...)
		}
	}
	return joinAlike(edits)
}

// joinAlike makes one edit of those that say the same of several objects.
func joinAlike(edits []amend.Edit) []amend.Edit {
	return lo.Map(lo.PartitionBy(edits, func(e amend.Edit) string { return e.Text }), func(same []amend.Edit, _ int) amend.Edit {
		joined := same[0]
		joined.Set = lo.Uniq(lo.FlatMap(same, func(e amend.Edit, _ int) []string { return e.Set }))
		return joined
	})
}

// makeWayEdits lets an old pod go first, in an update that only surges.
func makeWayEdits(w *cluster.Workload) []amend.Edit {
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(&w.Strategy.MaxUnavailable, w.Wanted, false)
	if unavailable > 0 || w.WrittenKind != "" {
		return nil
	}
	return []amend.Edit{{
		Text: "Set maxUnavailable: 1 in the update's strategy, so that an old pod makes way for each new one.",
		Set:  []string{w.Ref() + ":spec.strategy.rollingUpdate.maxUnavailable=1"},
	}}
}

func (d *diagnosis) misfitEdits(w *cluster.Workload, m cluster.Misfit, pods int) []amend.Edit {
	switch m.Constraint {
	case cluster.UntoleratedTaint:
		toleration := corev1.Toleration{Key: m.Taint.Key, Operator: corev1.TolerationOpExists, Effect: m.Taint.Effect}
		tolerations := append(slices.Clone(w.Template.Spec.Tolerations), toleration)
		return []amend.Edit{{
			Text: "Let the pods tolerate " + m.Taint.Key + ".",
			Set:  []string{amend.InPodTemplate(w, fmt.Sprintf("spec.tolerations=%s", flow(tolerations)))},
		}}
	case cluster.NodeLabel:
		return append(d.offerEdits(m), unselectEdit(w, m.Key))
	case cluster.VolumeZone:
		return d.offerEdits(m)
	case cluster.Requests, cluster.MinValues, cluster.NoCapacity, cluster.NoTypes:
		return d.moreTypesEdits(m.Pool)
	case cluster.TemplateZone:
		return d.zonalGroupEdits(m)
	case cluster.TopologySpread:
		return append(d.withdrawEdits(m), loosenEdits(w, m)...)
	case cluster.PodAffinity, cluster.PodAntiAffinity, cluster.AntiAffinityOfOther:
		return loosenEdits(w, m)
	case cluster.PoolLimits:
		return []amend.Edit{raiseLimitsEdit(m, pods)}
	case cluster.GroupMaximum:
		edit, most := amend.Edit{Text: "Raise the max of " + m.Pool + " to {n}."}, d.Groups.Named(nameIn(m.Pool)).Max
		edit.Set = []string{d.inGroup(m.Pool, "max={n}")}
		if m.Key != "" {
			edit, most = amend.Edit{Text: "Raise maxNodesTotal to {n}."}, d.Autoscaler.MaxNodesTotal
			edit.Set = []string{"clusterAutoscaler.maxNodesTotal={n}"}
		}
		edit.From, edit.To = most+1, most+2*pods
		return []amend.Edit{edit}
	}
	return nil
}

// inGroup is a setting in a node group.
func (d *diagnosis) inGroup(ref, setting string) string {
	i := slices.IndexFunc(d.Groups, func(g *nodegroup.Group) bool { return g.Ref() == ref })
	return fmt.Sprintf("clusterAutoscaler.nodeGroups[%d].%s", i, setting)
}

// flow writes a value on one line, as a setting takes it.
func flow[T any](value T) string { return string(lo.Must(json.Marshal(value))) }

type poolRule = karpv1.NodeSelectorRequirementWithMinValues

// rulesOf returns a copy of a NodePool's requirements as the input has them, or false for any other pool.
func (d *diagnosis) rulesOf(ref string) ([]poolRule, bool) {
	pool, found := lo.Find(d.Scenario.Objects.NodePools, func(p *karpv1.NodePool) bool { return "nodepool/"+p.Name == ref })
	if !found {
		return nil, false
	}
	return pool.DeepCopy().Spec.Template.Spec.Requirements, true
}

const inRequirements = "%s:spec.template.spec.requirements"

// offerEdits makes a pool offer the value of a label that pods want.
func (d *diagnosis) offerEdits(m cluster.Misfit) []amend.Edit {
	if len(m.Wanted.Values) == 0 || m.Constraint == cluster.NodeLabel && m.Wanted.Operator != corev1.NodeSelectorOpIn {
		return nil
	}
	value := m.Wanted.Values[0]
	rules, isNodePool := d.rulesOf(m.Pool)
	i := slices.IndexFunc(rules, func(r poolRule) bool { return r.Key == m.Key && r.Operator == corev1.NodeSelectorOpIn })
	edit := amend.Edit{Text: fmt.Sprintf("Let %s make nodes with %s=%s.", m.Pool, m.Key, value)}
	switch grouped := strings.HasPrefix(m.Pool, "nodegroup/"); {
	case i >= 0 && !slices.Contains(rules[i].Values, value):
		edit.Set = []string{fmt.Sprintf(inRequirements+"[%d].values=%s", m.Pool, i, flow(append(rules[i].Values, value)))}
	case karpv1.WellKnownLabels.Has(m.Key) || len(m.Offered) > 0:
		return nil
	case isNodePool:
		edit.Set = []string{fmt.Sprintf("%s:spec.template.metadata.labels[%q]=%q", m.Pool, m.Key, value)}
	case grouped:
		edit.Set = []string{d.inGroup(m.Pool, fmt.Sprintf("labels[%q]=%q", m.Key, value))}
	default:
		return nil
	}
	return []amend.Edit{edit}
}

func unselectEdit(w *cluster.Workload, key string) amend.Edit {
	edit := amend.Edit{Risk: "The pods may then run on nodes that were not meant for them."}
	if lo.HasKey(w.Template.Spec.NodeSelector, key) {
		edit.Text = "Take " + key + " out of the pods' nodeSelector."
		edit.Set = []string{amend.InPodTemplate(w, fmt.Sprintf("spec.nodeSelector[%q]=null", key))}
	} else {
		edit.Text = "Drop the pods' required node affinity."
		edit.Set = []string{amend.InPodTemplate(w, "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution=null")}
	}
	return edit
}

// withdrawEdits takes a domain in which pods can get no node out of the pools that bring it into their spread.
func (d *diagnosis) withdrawEdits(m cluster.Misfit) []amend.Edit {
	edit := amend.Edit{Text: fmt.Sprintf("Take %s out of the requirements of %s.", m.Emptiest, aFewOf(m.BroughtBy))}
	for _, pool := range m.BroughtBy {
		rules, _ := d.rulesOf(pool)
		for i, rule := range rules {
			others := lo.Without(rule.Values, m.Emptiest)
			named := rule.Key == m.Key && rule.Operator == corev1.NodeSelectorOpIn && len(others) < len(rule.Values)
			if named && len(others) > 0 {
				edit.Set = append(edit.Set, fmt.Sprintf(inRequirements+"[%d].values=%s", pool, i, flow(others)))
			}
		}
	}
	var edits []amend.Edit
	if len(edit.Set) > 0 {
		edits = append(edits, edit)
	}
	if len(m.BroughtBy) > 0 {
		m.Wanted.Values = []string{m.Emptiest}
		edits = append(edits, d.offerEdits(m)...)
	}
	return edits
}

// loosenEdits weaken a rule about other pods.
func loosenEdits(w *cluster.Workload, m cluster.Misfit) []amend.Edit {
	terms := lo.Ternary(m.Preferred, "preferred", "required") + "DuringSchedulingIgnoredDuringExecution"
	drop := func(of *cluster.Workload, field, risk string) []amend.Edit {
		setting := amend.InPodTemplate(of, fmt.Sprintf("spec.affinity.%s.%s=null", field, terms))
		return []amend.Edit{{Text: "Drop " + ruleName(m) + ".", Set: []string{setting}, Risk: risk}}
	}
	switch m.Constraint {
	case cluster.PodAffinity:
		return drop(w, "podAffinity", "The pods may then run where their partner does not.")
	case cluster.PodAntiAffinity:
		return drop(w, "podAntiAffinity", mayShareFailure)
	case cluster.AntiAffinityOfOther:
		return drop(m.Other, "podAntiAffinity", "Pods that were kept apart may then run together.")
	}
	spreads := w.Template.Spec.TopologySpreadConstraints
	i := slices.IndexFunc(spreads, func(c corev1.TopologySpreadConstraint) bool { return c.TopologyKey == m.Key })
	if m.Constraint != cluster.TopologySpread || i < 0 {
		return nil
	}
	set := func(setting string) []string {
		return []string{amend.InPodTemplate(w, fmt.Sprintf("spec.topologySpreadConstraints[%d].%s", i, setting))}
	}
	var edits []amend.Edit
	if len(m.BroughtBy) > 0 {
		edits = append(edits, amend.Edit{
			Text: "Give the spread nodeTaintsPolicy: Honor, so that it leaves out pools whose taints bar the pods.",
			Set:  set("nodeTaintsPolicy=Honor"),
		})
	}
	if least := spreads[i].MinDomains; least != nil && int(*least) > len(m.Domains) {
		edits = append(edits, amend.Edit{Text: "Drop the spread's minDomains.", Set: set("minDomains=null"), Risk: mayShareFailure})
	}
	skew := int(spreads[i].MaxSkew)
	return append(edits, amend.Edit{
		Text: "Raise the spread's maxSkew to {n}.", Set: set("maxSkew={n}"), From: skew + 1, To: max(skew+1, w.Wanted),
		Risk: mayShareFailure,
	})
}

// raiseLimitsEdit searches for the first of the limits that are reached, and puts the others well out of the way.
func raiseLimitsEdit(m cluster.Misfit, pods int) amend.Edit {
	var edit amend.Edit
	var texts []string
	for i, limit := range m.Limits {
		size, suffix := wholeUnit(limit.Name)
		withNodes := func(nodes int) int { return int((limit.Used + int64(nodes)*limit.Node + size - 1) / size) }
		value := fmt.Sprint(withNodes(pods), suffix)
		if i == 0 {
			value, edit.From, edit.To = "{n}"+suffix, withNodes(1), withNodes(2*pods)
		}
		texts = append(texts, fmt.Sprintf("limits.%s to %s", limit.Name, value))
		path := tree.Path{{Key: "spec"}, {Key: "limits"}, {Key: string(limit.Name)}}
		edit.Set = append(edit.Set, fmt.Sprintf("%s:%s=%s", m.Pool, path, value))
	}
	edit.Text = fmt.Sprintf("In %s, raise %s.", m.Pool, strings.Join(texts, " and "))
	return edit
}

// moreTypesEdits lets a NodePool launch every size of its families, and then other families too.
func (d *diagnosis) moreTypesEdits(pool string) (edits []amend.Edit) {
	rules, _ := d.rulesOf(pool)
	sizeLabels := []string{awsv1.LabelInstanceSize, awsv1.LabelInstanceCPU, awsv1.LabelInstanceMemory}
	anySize := lo.FilterMap(rules, func(r poolRule, _ int) (poolRule, bool) {
		if r.Key == corev1.LabelInstanceTypeStable && r.Operator == corev1.NodeSelectorOpIn {
			family := func(name string, _ int) string { return strings.Split(name, ".")[0] }
			r = poolRule{Key: awsv1.LabelInstanceFamily, Operator: r.Operator, Values: lo.Uniq(lo.Map(r.Values, family))}
		}
		return r, !slices.Contains(sizeLabels, r.Key)
	})
	anyFamily := lo.Reject(anySize, func(r poolRule, _ int) bool { return r.Key == awsv1.LabelInstanceFamily })
	add := func(before, after []poolRule, text, risk string) {
		if len(rules) > 0 && flow(before) != flow(after) {
			setting := fmt.Sprintf(inRequirements+"=%s", pool, flow(after))
			edits = append(edits, amend.Edit{Text: "Let " + pool + " launch " + text + ".", Set: []string{setting}, Risk: risk})
		}
	}
	add(rules, anySize, "every size of its instance families", "")
	add(anySize, anyFamily, "any instance family and size", "The pods may then run on types that they were not tried on.")
	return edits
}

// zonalGroupEdits adds a group like the present one, in just the zone that pods need.
func (d *diagnosis) zonalGroupEdits(m cluster.Misfit) []amend.Edit {
	g, zone := d.Groups.Named(nameIn(m.Pool)), m.Wanted.Values[0]
	fields := fmt.Sprintf("name: %s-%s, instanceType: %s, capacityType: %s, zones: [%[2]s], max: %[5]d",
		g.Name, zone, g.Model.Name, g.CapacityType, g.Max)
	if len(g.Labels) > 0 {
		fields += ", labels: " + flow(g.Labels)
	}
	if len(g.Taints) > 0 {
		fields += ", taints: " + flow(g.Taints)
	}
	return []amend.Edit{{
		Text: fmt.Sprintf("Add a node group like %s in %s alone.", g.Name, zone),
		Set:  []string{fmt.Sprintf("clusterAutoscaler.nodeGroups[%d]={%s}", len(d.Groups), fields)},
	}}
}
