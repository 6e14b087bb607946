package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Shape is a set of node labels, shared by all nodes that differ only in hostname.
type Shape struct {
	ID     int
	Labels map[string]string
	Nodes  int // Node objects that have it now

	node *corev1.Node // see asNode
}

// InternShape returns the one Shape with these labels, which it keeps.
func (c *Cluster) InternShape(set map[string]string) *Shape {
	names := slices.AppendSeq(make([]string, 0, 64), maps.Keys(set))
	slices.Sort(names)
	key := make([]byte, 0, 4096)
	for _, name := range names {
		for _, part := range []string{name, "=", set[name], ","} {
			key = append(key, part...)
		}
	}
	shape := c.shapes[string(key)]
	if shape == nil {
		shape = &Shape{ID: len(c.Shapes), Labels: set}
		c.shapes[string(key)] = shape
		c.Shapes = append(c.Shapes, shape)
		for _, t := range c.topologies {
			t.add(shape)
		}
	}
	return shape
}

// Taints is a list of taints, shared by all nodes that have it.
type Taints struct {
	ID   int
	List []corev1.Taint
}

// InternTaints returns the one Taints with this list.
func (c *Cluster) InternTaints(list []corev1.Taint) *Taints {
	key := make([]byte, 0, 512)
	for _, t := range list {
		for _, part := range []string{t.Key, "=", t.Value, ":", string(t.Effect), ","} {
			key = append(key, part...)
		}
	}
	taints := c.taintSets[string(key)]
	if taints == nil {
		taints = &Taints{ID: len(c.taintSets), List: slices.Clone(list)}
		c.taintSets[string(key)] = taints
	}
	return taints
}

// Has reports whether a taint with this key and effect is in the list.
func (t *Taints) Has(taint corev1.Taint) bool {
	return slices.ContainsFunc(t.List, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
}

// Memo caches a value for each small ID, such as a verdict for each Shape.
type Memo[T any] struct{ slots []memoSlot[T] }

type memoSlot[T any] struct {
	known bool
	value T
}

// Get returns the value for id, if Put has given one.
func (m *Memo[T]) Get(id int) (value T, known bool) {
	if id < len(m.slots) {
		return m.slots[id].value, m.slots[id].known
	}
	return value, false
}

// Put stores and returns the value for id.
func (m *Memo[T]) Put(id int, value T) T {
	m.slots = Grown(m.slots, id)
	m.slots[id] = memoSlot[T]{true, value}
	return value
}

// without removes an item, in place, from a list that has it at most once.
func without[T comparable](list []T, item T) []T {
	i := slices.Index(list, item)
	if i < 0 {
		return list
	}
	return slices.Delete(list, i, i+1)
}

// Grown returns s, padded with zero values if it does not reach index i.
func Grown[T any](s []T, i int) []T {
	if i < len(s) {
		return s
	}
	return append(s, make([]T, i+1-len(s))...)
}
