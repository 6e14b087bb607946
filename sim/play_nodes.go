package sim

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/drain"
)

// Each action picks among the nodes that it would change, so that a repeated event moves on to others.

func (w *world) taint(e *spec.Event, a spec.Taint) {
	lacks := func(n *cluster.Node) bool {
		// Nothing else lets a selection name the broken nodes, which alone this taint is for.
		return !slices.Contains(n.Taints.List, a.Taint) && (a.Taint.Key != corev1.TaintNodeOutOfService || n.Failure != "")
	}
	for _, n := range w.selectNodes(e, a.Nodes, lacks) {
		w.Untaint(n, a.Taint) // one with another value
		w.Taint(n, a.Taint)
	}
}

func (w *world) untaint(e *spec.Event, a spec.Untaint) {
	matches := func(t corev1.Taint) bool {
		return t.Key == a.Taint.Key && (a.Taint.Effect == "" || t.Effect == a.Taint.Effect)
	}
	for _, n := range w.selectNodes(e, a.Nodes, func(n *cluster.Node) bool { return slices.ContainsFunc(n.Taints.List, matches) }) {
		w.SetTaints(n, slices.DeleteFunc(slices.Clone(n.Taints.List), matches))
	}
}

func (w *world) failNodes(e *spec.Event, a spec.FailNodes) {
	worsens := func(n *cluster.Node) bool { return n.Failure != a.Failure && n.Failure != cluster.Unreachable }
	for _, n := range w.selectNodes(e, a.Nodes, worsens) {
		mend := w.Fail(n, a.Failure)
		if a.For > 0 {
			w.Loop.After(a.For, mend)
		}
	}
}

func (w *world) drain(e *spec.Event, a spec.Drain) {
	if w.drains == nil {
		w.drains = drain.New(w.Cluster)
	}
	busy := w.drains.Nodes()
	undrained := func(n *cluster.Node) bool {
		return !slices.Contains(busy, n) &&
			(!n.Taints.Has(drain.Cordon) || slices.ContainsFunc(n.Pods, func(p *cluster.Pod) bool { return !p.Workload.Daemon() }))
	}
	w.drains.Drain(w.selectNodes(e, a.Nodes, undrained), a.Timeout, func(n *cluster.Node, failure string) {
		if failure == "" {
			w.Announce(cluster.Script{Action: "drain-done", Target: n.Name, Detail: n.Name + " drained"})
			return
		}
		w.Announce(cluster.Script{Action: "drain-failed", Target: n.Name, Detail: n.Name + " not drained: " + failure})
		w.warnings = append(w.warnings, fmt.Sprintf("The drain event at %v gave up on %v: %s.", e.At, n, failure))
	})
}
