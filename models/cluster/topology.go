package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// NoDomain is the domain of a node that lacks a topology's label.
const NoDomain = -1

// Topology numbers the values of one node label.
type Topology struct {
	Key      string
	Hostname bool // every node is its own domain, numbered by its ID
	domains  map[string]int
	byShape  Memo[int]
}

// Topology returns the one Topology for a label key.
func (c *Cluster) Topology(key string) *Topology {
	if c.topologies[key] == nil {
		c.topologies[key] = &Topology{Key: key, Hostname: key == corev1.LabelHostname, domains: map[string]int{}}
	}
	return c.topologies[key]
}

// Domain numbers the node's value of the label.
func (t *Topology) Domain(n *Node) int {
	if t.Hostname {
		return n.ID
	}
	return t.ShapeDomain(n.Shape)
}

// ShapeDomain is Domain for a topology other than the hostname.
func (t *Topology) ShapeDomain(s *Shape) int {
	if domain, ok := t.byShape.Get(s.ID); ok {
		return domain
	}
	value, ok := s.Labels[t.Key]
	if !ok {
		return t.byShape.Put(s.ID, NoDomain)
	}
	if _, seen := t.domains[value]; !seen {
		t.domains[value] = len(t.domains)
	}
	return t.byShape.Put(s.ID, t.domains[value])
}

// Tally counts the pods of some workloads on the Nodes that exist, and is kept
// as pods come and go.
type Tally struct {
	Total           int
	withTerminating bool
	byNode, byShape []int32
}

// Tally returns the count of the pods of the workloads that match now.
func (c *Cluster) Tally(withTerminating bool, match func(*Workload) bool) *Tally {
	key := make([]byte, 1+len(c.Workloads))
	if withTerminating {
		key[0] = 1
	}
	last := 0
	for i, w := range c.Workloads {
		if match(w) {
			key[i+1], last = 1, i+1
		}
	}
	key = key[:last+1]
	if t := c.tallies[string(key)]; t != nil {
		return t
	}
	t := &Tally{withTerminating: withTerminating}
	c.tallies[string(key)] = t
	for i, matched := range key[1:] {
		if matched == 0 {
			continue
		}
		w := c.Workloads[i]
		w.tallies = append(w.tallies, t)
		for _, p := range w.Pods {
			if t.Counts(p) {
				t.add(p.Node, 1)
			}
		}
	}
	return t
}

// Counts reports whether a pod is in the count.
func (t *Tally) Counts(p *Pod) bool {
	return slices.Contains(p.Workload.tallies, t) && p.Node != nil && p.Node.Present() && (t.withTerminating || !p.Terminating)
}

// OnNode is the count on one node.
func (t *Tally) OnNode(n *Node) int { return at(t.byNode, n.ID) }

// OnShape is the count on all nodes of one shape.
func (t *Tally) OnShape(s *Shape) int { return at(t.byShape, s.ID) }

func at(counts []int32, i int) int {
	if i < len(counts) {
		return int(counts[i])
	}
	return 0
}

func (t *Tally) add(n *Node, delta int32) {
	t.byNode, t.byShape = Grown(t.byNode, n.ID), Grown(t.byShape, n.Shape.ID)
	t.byNode[n.ID] += delta
	t.byShape[n.Shape.ID] += delta
	t.Total += int(delta)
}

// tally adds or removes one pod in the tallies that count a pod in its state.
func (w *Workload) tally(n *Node, delta int32, terminating bool) {
	for _, t := range w.tallies {
		if t.withTerminating || !terminating {
			t.add(n, delta)
		}
	}
}
