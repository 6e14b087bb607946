package cluster

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// Tally counts the pods of some workloads on the Nodes that exist, and is kept
// as pods come and go.
type Tally struct {
	Total int
	// Changes counts the times that a pod has been added or taken out.
	Changes int
	// Shapes are those on which the count is not 0, in no particular order.
	Shapes []*Shape

	withTerminating bool
	byNode, byShape sparseCounts
}

// Tally returns the count of the pods of the workloads that match now. It asks about every workload,
// which TallyOf does not.
func (c *Cluster) Tally(withTerminating bool, match func(*Workload) bool) *Tally {
	return c.TallyOf(withTerminating, workloadsWhere(c.Workloads, match)...)
}

// TallyOf returns the count of the pods of some workloads, which are given in order of ID.
func (c *Cluster) TallyOf(withTerminating bool, workloads ...*Workload) *Tally {
	key := strconv.AppendBool(nil, withTerminating)
	for _, w := range workloads {
		key = binary.AppendUvarint(key, uint64(w.ID))
	}
	if t := c.tallies[string(key)]; t != nil {
		return t
	}
	t := &Tally{withTerminating: withTerminating}
	c.tallies[string(key)] = t
	for _, w := range workloads {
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
func (t *Tally) OnNode(n *Node) int { return t.byNode.at(n.ID) }

// OnShape is the count on all nodes of one shape.
func (t *Tally) OnShape(s *Shape) int { return t.byShape.at(s.ID) }

func (t *Tally) add(n *Node, delta int32) {
	t.byNode.add(n.ID, delta)
	switch t.byShape.add(n.Shape.ID, delta) {
	case 0:
		t.Shapes = without(t.Shapes, n.Shape)
	case delta:
		t.Shapes = append(t.Shapes, n.Shape)
	}
	t.Total += int(delta)
	t.Changes++
}

// tally adds or removes one pod in the tallies that count a pod in its state.
func (w *Workload) tally(n *Node, delta int32, terminating bool) {
	for _, t := range w.tallies {
		if t.withTerminating || !terminating {
			t.add(n, delta)
		}
	}
}

// sparseCounts has a count for each ID, most of them 0. It keeps only the pages of IDs that it has been given,
// since a count for every workload on every node would fill the memory.
type sparseCounts struct {
	pageEnds []int32 // by page, where it ends in counts, or 0 if it is not there
	counts   []int32
}

const pageSize = 16

func (s *sparseCounts) at(id int) int {
	page, offset := uint(id)/pageSize, uint(id)%pageSize
	if page >= uint(len(s.pageEnds)) || s.pageEnds[page] == 0 {
		return 0
	}
	return int(s.counts[uint(s.pageEnds[page])-pageSize+offset])
}

// add returns the new count.
func (s *sparseCounts) add(id int, delta int32) int32 {
	page := id / pageSize
	s.pageEnds = Grown(s.pageEnds, page)
	if s.pageEnds[page] == 0 {
		s.counts = append(s.counts, make([]int32, pageSize)...)
		s.pageEnds[page] = int32(len(s.counts))
	}
	count := &s.counts[int(s.pageEnds[page])-pageSize+id%pageSize]
	*count += delta
	return *count
}
