package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/models/nodegroup"
)

type nodeGroup struct {
	Name, InstanceType, CapacityType string
	Labels                           map[string]string
	Taints                           []corev1.Taint
	nodes                            []*node
}

// formGroups puts the nodes that are not Karpenter's into fixed groups of one instance type each.
func (m *importer) formGroups() {
	var formed []*nodeGroup
	groups, taken := map[[3]string]*nodeGroup{}, map[string]bool{}
	for _, n := range m.nodes {
		if n.pool != nil {
			continue
		}
		name := cmp.Or(n.real.Labels[nodegroup.NameLabel], n.real.Labels["alpha.eksctl.io/nodegroup-name"], "unmanaged")
		key := [3]string{name, n.InstanceType, n.CapacityType}
		if groups[key] == nil {
			g := &nodeGroup{
				Name:         name,
				InstanceType: n.InstanceType,
				CapacityType: n.CapacityType,
				Labels:       maps.Clone(n.Labels),
				Taints:       slices.Clone(n.Taints),
			}
			for i := 2; taken[g.Name] || m.pools[g.Name] != nil; i++ {
				g.Name = fmt.Sprintf("%.56s-%d", name, i)
			}
			groups[key], taken[g.Name] = g, true
			formed = append(formed, g)
			m.note("Nodes that are not Karpenter's become node groups of a fixed size, which do not drift", g.Name)
		}
		groups[key].nodes = append(groups[key].nodes, n)
	}
	for _, g := range formed {
		g.share()
		m.scenario.ClusterAutoscaler.NodeGroups.Add(g.entry())
	}
}

// share leaves to the group what all its nodes have, and to each node the rest.
func (g *nodeGroup) share() {
	// A group sets these itself, and a node that differs says so.
	for _, key := range []string{nodegroup.NameLabel, nodegroup.CapacityTypeLabel, corev1.LabelOSStable} {
		delete(g.Labels, key)
	}
	for _, n := range g.nodes {
		maps.DeleteFunc(g.Labels, func(key, value string) bool {
			own, has := n.Labels[key]
			return !has || own != value
		})
		g.Taints = slices.DeleteFunc(g.Taints, func(t corev1.Taint) bool { return !slices.Contains(n.Taints, t) })
	}
	for _, n := range g.nodes {
		maps.DeleteFunc(n.Labels, func(key, value string) bool {
			_, shared := g.Labels[key]
			return shared || key == nodegroup.NameLabel && value == g.Name
		})
		n.Taints = slices.DeleteFunc(n.Taints, func(t corev1.Taint) bool { return slices.Contains(g.Taints, t) })
		n.group, n.InstanceType, n.CapacityType = g.Name, "", ""
	}
}

func (g *nodeGroup) entry() document.NodeGroup {
	entry := document.NodeGroup{
		Name: document.Of(g.Name), InstanceType: document.Of(g.InstanceType), CapacityType: document.Of(g.CapacityType),
		Min: document.Of(len(g.nodes)), Max: document.Of(len(g.nodes)), Labels: labelsEntry(g.Labels), Taints: taintsEntry(g.Taints),
	}
	for _, zone := range sortedKeys(lo.KeyBy(g.nodes, func(n *node) string { return n.Zone })) {
		entry.Zones.Add(document.Of(zone))
	}
	return entry
}
