package world

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/drain"
)

// selectNodes picks, for an event, among the nodes that have joined and are eligible.
// A count takes those of the lowest UID: the seed decides which, and events with
// the same selection mean the same nodes. It warns of picking fewer than were asked for.
func (w *World) selectNodes(e *spec.Event, s *spec.Selection, eligible func(*cluster.Node) bool) (nodes []*cluster.Node) {
	is := func(want, value string) bool { return want == "" || want == value }
	hosted := func(p *cluster.Pod) bool { return !p.Terminating && p.Workload.Ref() == s.Hosting }
	for _, n := range w.Joined {
		if is(s.Pool, n.Pool) && is(s.Zone, n.Zone) && is(s.InstanceType, n.InstanceType) &&
			is(s.CapacityType, n.CapacityType) &&
			(s.Hosting == "" || slices.ContainsFunc(n.Pods, hosted)) && !n.Reached(cluster.InstanceTerminating) && eligible(n) {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *cluster.Node) int { return cmp.Compare(a.UID, b.UID) })
	// The margin keeps 7% of 100, which is a little over 7 in binary, from rounding up to 8.
	count := cmp.Or(s.Count, int(math.Ceil(s.Share*float64(len(nodes))-1e-9)), len(nodes))
	return nodes[:w.atMost(e, count, len(nodes), "node")]
}

// Each action picks among the nodes that it would change, so that a repeated event moves on to others.

func (w *World) taint(e *spec.Event, a spec.Taint) {
	lacks := func(n *cluster.Node) bool {
		// Nothing else lets a selection name the broken nodes, which alone this taint is for.
		return !slices.Contains(n.Taints.List, a.Taint) && (a.Taint.Key != corev1.TaintNodeOutOfService || n.Failure != "")
	}
	for _, n := range w.selectNodes(e, a.Nodes, lacks) {
		w.Untaint(n, a.Taint) // one with another value
		w.Taint(n, a.Taint)
	}
}

func (w *World) untaint(e *spec.Event, a spec.Untaint) {
	matches := func(t corev1.Taint) bool {
		return t.Key == a.Taint.Key && (a.Taint.Effect == "" || t.Effect == a.Taint.Effect)
	}
	for _, n := range w.selectNodes(e, a.Nodes,
		func(n *cluster.Node) bool { return slices.ContainsFunc(n.Taints.List, matches) }) {
		w.SetTaints(n, slices.DeleteFunc(slices.Clone(n.Taints.List), matches))
	}
}

func (w *World) failNodes(e *spec.Event, a spec.FailNodes) {
	worsens := func(n *cluster.Node) bool { return n.Failure != a.Failure && n.Failure != cluster.Unreachable }
	for _, n := range w.selectNodes(e, a.Nodes, worsens) {
		mend := w.Fail(n, a.Failure)
		if a.For > 0 {
			w.Loop.After(a.For, mend)
		}
		if a.Impaired {
			passChecks := w.Fleet.Impair(n)
			if a.For > 0 {
				w.Loop.After(a.For, passChecks)
			}
		}
	}
}

func (w *World) drain(e *spec.Event, a spec.Drain) {
	if w.Drains == nil {
		w.Drains = drain.New(w.Cluster)
	}
	busy := w.Drains.Nodes()
	undrained := func(n *cluster.Node) bool {
		return !slices.Contains(busy, n) &&
			(!n.Taints.Has(drain.Cordon) || slices.ContainsFunc(n.Pods, func(p *cluster.Pod) bool {
				return !p.Workload.Daemon()
			}))
	}
	w.Drains.Drain(w.selectNodes(e, a.Nodes, undrained), a.Timeout, func(n *cluster.Node, failure string) {
		if failure == "" {
			w.Announce(cluster.Script{Action: "drain-done", Target: n.Name, Detail: n.Name + " drained"})
			return
		}
		w.Announce(cluster.Script{Action: "drain-failed", Target: n.Name, Detail: n.Name + " not drained: " + failure})
		w.warn("The drain event at %v gave up on %v: %s.", e.At, n, failure)
	})
}
