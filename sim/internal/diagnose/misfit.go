package diagnose

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/models/cluster"
)

// misfitText says why a pool has no node for a workload's pods, to follow "In nodepool/name, ".
func (d *diagnosis) misfitText(w *cluster.Workload, m cluster.Misfit) string {
	switch m.Constraint {
	case cluster.NoTypes:
		return "the requirements and the node class leave no instance type in any zone"
	case cluster.UntoleratedTaint:
		return "nodes have the taint " + m.Taint.ToString() + ", which the pods do not tolerate"
	case cluster.NodeLabel:
		has := "no such label"
		if len(m.Offered) > 0 {
			has = aFewOf(m.Offered)
		}
		return fmt.Sprintf("the pods select %s, and nodes have %s", selection(m.Wanted), has)
	case cluster.Requests:
		name := cluster.ResourceNames[m.Resource]
		return fmt.Sprintf("a pod requests %s %s, and the most that a node has after its DaemonSets is %s (%s)",
			amountOf(name, w.Requests[m.Resource]), name, amountOf(name, m.Room), m.Offered[0])
	case cluster.VolumeZone:
		return fmt.Sprintf("the pods' volumes need the zone %s, and their nodes can be only in %s",
			english.WordSeries(m.Wanted.Values, "or"), aFewOf(m.Offered))
	case cluster.TemplateZone:
		return fmt.Sprintf("%s the zone %s, but the Cluster Autoscaler takes a new node to be in %s, "+
			"and so adds none; it needs a group for each zone",
			lo.Ternary(w.HasZonalVolumes(), "the pod's volume needs", "the pods need"),
			m.Wanted.Values[0], english.WordSeries(m.Offered, "or"))
	case cluster.HostPort:
		return "a host port of the pods is taken by " + refOr(m.Other, "a DaemonSet")
	case cluster.TopologySpread:
		return spreadText(m)
	case cluster.PodAffinity:
		return affinityText(m)
	case cluster.PodAntiAffinity, cluster.AntiAffinityOfOther:
		return ruleName(m) + " rules out every place that is left" + domainsText(m)
	case cluster.MinValues:
		return "the types that suit the pods are too few for the minValues of " + m.Key
	case cluster.NoCapacity:
		return "EC2 has lately refused each instance type that suits the pods, or its capacity reservation is full"
	case cluster.PoolLimits:
		limits := d.Fleet.Pool(nameIn(m.Pool)).Object.Spec.Limits
		return strings.Join(lo.Map(m.Limits, func(l cluster.Limit, _ int) string {
			return fmt.Sprintf("limits.%s is %s, with %s in use, and another node takes %s",
				l.Name, new(limits[l.Name]), amountOf(l.Name, l.Used), amountOf(l.Name, l.Node))
		}), "; ")
	default:
		return "the group " + m.Why
	}
}

// ruleName names a rule about other pods.
func ruleName(m cluster.Misfit) string {
	strength := lo.Ternary(m.Preferred, "preferred", "required")
	switch m.Constraint {
	case cluster.HostPort:
		return "a host port"
	case cluster.TopologySpread:
		return fmt.Sprintf("the %s topology spread over %s", strength, m.Key)
	case cluster.PodAffinity:
		return fmt.Sprintf("the %s pod affinity over %s", strength, m.Key)
	case cluster.AntiAffinityOfOther:
		return fmt.Sprintf("the pod anti-affinity of %s over %s", m.Other.Ref(), m.Key)
	default:
		return fmt.Sprintf("the %s pod anti-affinity over %s", strength, m.Key)
	}
}

func spreadText(m cluster.Misfit) string {
	text := ruleName(m) + " allows no place in which a node can be had" + domainsText(m)
	if len(m.BroughtBy) > 0 {
		return fmt.Sprintf("%s; it counts %s because of %s, though the pods can get no node there",
			text, m.Emptiest, aFewOf(m.BroughtBy))
	}
	if m.Emptiest != "" {
		return text + "; it waits for a pod in " + m.Emptiest
	}
	return text
}

func affinityText(m cluster.Misfit) string {
	switch {
	case m.Other == nil:
		return ruleName(m) + " selects no workload's pods"
	case m.Other.Daemon() && strings.HasPrefix(m.Pool, "nodepool/"):
		return fmt.Sprintf("%s needs a pod of %s, and Karpenter does not count a DaemonSet's pod on a node that it plans",
			ruleName(m), m.Other.Ref())
	}
	return fmt.Sprintf("%s needs a pod of %s, and a new node would be near none", ruleName(m), m.Other.Ref())
}

func domainsText(m cluster.Misfit) string {
	if len(m.Domains) == 0 {
		return ""
	}
	return " (pods: " + aFewOf(lo.Map(m.Domains, func(domain cluster.DomainCount, _ int) string {
		return fmt.Sprintf("%d in %s", domain.Pods, domain.Name)
	})) + ")"
}

// selection writes a rule for a label as kubectl's --selector does.
func selection(rule corev1.NodeSelectorRequirement) string {
	switch {
	case rule.Operator == corev1.NodeSelectorOpIn && len(rule.Values) == 1:
		return rule.Key + "=" + rule.Values[0]
	case rule.Operator == corev1.NodeSelectorOpExists:
		return rule.Key
	case rule.Operator == corev1.NodeSelectorOpDoesNotExist:
		return "!" + rule.Key
	}
	return fmt.Sprintf("%s %s (%s)", rule.Key, strings.ToLower(string(rule.Operator)), strings.Join(rule.Values, ","))
}

// wholeUnit is the unit in which a resource is set, as a number of its smallest unit and as a suffix.
func wholeUnit(name corev1.ResourceName) (size int64, suffix string) {
	switch name {
	case corev1.ResourceCPU:
		return 1000, ""
	case corev1.ResourceMemory, corev1.ResourceEphemeralStorage:
		return 1 << 30, "Gi"
	}
	return 1, ""
}

func amountOf(name corev1.ResourceName, amount int64) string {
	size, suffix := wholeUnit(name)
	if suffix == "" {
		return resource.NewMilliQuantity(amount*1000/size, resource.DecimalSI).String()
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(amount)/float64(size)), ".0") + suffix
}

func refOr(w *cluster.Workload, otherwise string) string {
	if w == nil {
		return otherwise
	}
	return w.Ref()
}

// nameIn is the name in "nodepool/name" or "nodegroup/name".
func nameIn(ref string) string {
	_, name, _ := strings.Cut(ref, "/")
	return name
}
