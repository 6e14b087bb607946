package spec

import "slices"

// HasKarpenter reports whether there is a NodePool at any time. Without one, no Karpenter runs.
func (s *Scenario) HasKarpenter() bool {
	return len(s.Objects.NodePools) > 0 || slices.ContainsFunc(s.Events, func(e Event) bool { return e.Apply != nil && len(e.Apply.NodePools) > 0 })
}

// MayDrift reports whether some event could outdate a node.
func (s *Scenario) MayDrift() bool {
	return slices.ContainsFunc(s.Events, func(e Event) bool {
		return e.Drift != nil || e.Cloud != nil || e.Apply != nil && len(e.Apply.NodePools)+len(e.Apply.NodeClasses) > 0
	})
}
