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
