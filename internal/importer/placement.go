package importer

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/models/cluster"
)

// placePods lists each pod on its node. A workload's pods are all alike in the model, so one
// that is smaller than its siblings can grow out of its place.
func (m *importer) placePods() {
	m.holdToHPAs()
	free := map[*node]*cluster.Resources{}
	for _, n := range m.nodes {
		free[n] = new(n.size)
		free[n].Sub(&n.reserved)
	}
	for _, w := range m.workloads {
		for _, p := range w.pods {
			if n := m.nodeNamed[p.Spec.NodeName]; n != nil && w.as == cluster.DaemonSet {
				free[n].Sub(&w.requests)
			}
		}
	}
	for _, w := range m.workloads {
		switch {
		case w.as == cluster.DaemonSet:
			for _, p := range w.pods {
				m.countUnhealthy(w, p)
			}
		case w.finished:
			m.placeFinished(w)
		default:
			m.place(w, free)
		}
		m.noteUnhealthy(w)
	}
}

func (m *importer) place(w *workload, free map[*node]*cluster.Resources) {
	// Of more pods than replicas, as in a surge, the Ready ones stay, and then the oldest.
	readyFirst := map[bool]int{false: 0, true: 1}
	slices.SortStableFunc(w.pods, func(a, b *corev1.Pod) int {
		return cmp.Or(readyFirst[unready(a)]-readyFirst[unready(b)], a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	replicas, kept, listed := ptr.Deref(w.Replicas, len(w.pods)), 0, 0
	for _, p := range w.pods {
		ordinal, numbered := w.ordinals[p]
		if kept == replicas || ordinal < 0 || ordinal >= replicas {
			m.note("Pods beyond the replicas of these are left out", w.ref())
			continue
		}
		kept++
		m.countUnhealthy(w, p)
		switch n := m.nodeNamed[p.Spec.NodeName]; {
		case n == nil:
		case !w.requests.Fits(free[n]):
			m.note("Some pods of these do not fit their nodes at the size of their siblings", w.ref())
		default:
			n.addPod(w.target(), m.age(p.CreationTimestamp.Time), lo.Ternary(numbered, &ordinal, nil), !unready(p))
			free[n].Sub(&w.requests)
			listed++
		}
	}
	m.countMissing(w, replicas-kept)
	unplaced := replicas - listed
	for reason, count := range w.unhealthy {
		if !reason.Binds() {
			unplaced -= count
		}
	}
	if unplaced > 0 && len(m.Pods) > 0 {
		m.note("Pods of these that are on their way to a node are placed before 0s, in any zone, if a node can be had", w.ref())
	}
}
