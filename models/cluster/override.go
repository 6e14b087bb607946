package cluster

import "maps"

// OverrideNode gives a starting node labels and allocatable resources of its own; a zero amount stays
// as it is. It emits nothing, so the node must have no pods yet and no controller be running.
func (c *Cluster) OverrideNode(n *Node, labels map[string]string, allocatable Resources) {
	c.must(len(n.Pods) == 0, n, "is overridden while it has pods")
	if len(labels) > 0 {
		all := maps.Clone(n.Shape.Labels)
		maps.Copy(all, labels)
		n.Shape.Nodes--
		n.Shape = c.InternShape(all)
		n.Shape.Nodes++
	}
	for r, amount := range allocatable {
		if amount > 0 {
			n.Allocatable[r], n.Free[r], n.Capacity[r] = amount, amount, max(n.Capacity[r], amount)
		}
	}
}
