package cluster

import (
	corev1 "k8s.io/api/core/v1"
)

// NoDomain is the domain of a node that lacks a topology's label.
const NoDomain = -1

// Topology numbers the values of one node label.
type Topology struct {
	Key      string
	Hostname bool // every node is its own domain, numbered by its ID
	domains  map[string]int
	byShape  []int // the domain of every Shape, by its ID
}

// Topology returns the one Topology for a label key.
func (c *Cluster) Topology(key string) *Topology {
	if c.topologies[key] == nil {
		c.topologies[key] = &Topology{Key: key, Hostname: key == corev1.LabelHostname, domains: map[string]int{}}
		for _, shape := range c.Shapes {
			c.topologies[key].add(shape)
		}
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
func (t *Topology) ShapeDomain(s *Shape) int { return t.byShape[s.ID] }

// add numbers the domain of the next Shape.
func (t *Topology) add(s *Shape) {
	value, labelled := s.Labels[t.Key]
	if !labelled {
		t.byShape = append(t.byShape, NoDomain)
		return
	}
	if _, seen := t.domains[value]; !seen {
		t.domains[value] = len(t.domains)
	}
	t.byShape = append(t.byShape, t.domains[value])
}
