package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
)

// selectNodes picks, for an event, among the nodes that have joined and are eligible.
// A count takes those of the lowest UID: the seed decides which, and events with
// the same selection mean the same nodes. It warns of picking fewer than were asked for.
func (w *world) selectNodes(e *spec.Event, s *spec.Selection, eligible func(*cluster.Node) bool) (nodes []*cluster.Node) {
	is := func(want, value string) bool { return want == "" || want == value }
	hosted := func(p *cluster.Pod) bool { return !p.Terminating && p.Workload.Ref() == s.Hosting }
	for _, n := range w.Joined {
		if is(s.Pool, n.Pool) && is(s.Zone, n.Zone) && is(s.InstanceType, n.InstanceType) && is(s.CapacityType, n.CapacityType) &&
			(s.Hosting == "" || slices.ContainsFunc(n.Pods, hosted)) && !n.Reached(cluster.InstanceTerminating) && eligible(n) {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *cluster.Node) int { return cmp.Compare(a.UID, b.UID) })
	// The margin keeps 7% of 100, which is a little over 7 in binary, from rounding up to 8.
	count := cmp.Or(s.Count, int(math.Ceil(s.Share*float64(len(nodes))-1e-9)), len(nodes))
	switch {
	case len(nodes) == 0:
		w.warnings = append(w.warnings, fmt.Sprintf("The %s event at %v found no node to act on.", e.Name, e.At))
	case len(nodes) < count:
		w.warnings = append(w.warnings, fmt.Sprintf("The %s event at %v found only %d of its %d nodes.", e.Name, e.At, len(nodes), count))
	}
	return nodes[:min(count, len(nodes))]
}
