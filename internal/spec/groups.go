package spec

import (
	"slices"

	"github.com/driftsim/driftsim/models/nodegroup"
)

// Groups are the node groups, in the order written.
type Groups []*nodegroup.Spec

// HasKarpenter reports whether there is a NodePool at any time. Without one, no Karpenter runs.
func (s *Scenario) HasKarpenter() bool {
	return len(s.Objects.NodePools) > 0 || slices.ContainsFunc(s.Events, func(e Event) bool { return e.Apply != nil && len(e.Apply.NodePools) > 0 })
}
