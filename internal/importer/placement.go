package importer

import (
	"cmp"
	"slices"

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
		if w.as != cluster.DaemonSet {
			m.place(w, free)
		}
	}
}

func (m *importer) place(w *workload, free map[*node]*cluster.Resources) {
	// Of more pods than replicas, as in a surge, the oldest stay.
	slices.SortStableFunc(w.pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	replicas, placed := ptr.Deref(w.Replicas, len(w.pods)), 0
	for _, p := range w.pods {
		n := m.nodeNamed[p.Spec.NodeName]
		ordinal, numbered := w.ordinals[p]
		switch {
		case placed == replicas || ordinal < 0 || ordinal >= replicas:
			m.note("Pods beyond the replicas of these are left out", w.ref())
		case n == nil:
		case !w.requests.Fits(free[n]):
			m.note("Some pods of these do not fit their nodes at the size of their siblings", w.ref())
		default:
			if !ready(p) {
				m.note("Pods that are not Ready start Ready, so the PDBs of these may allow more than they do now", w.ref())
			}
			entry := podsEntry{Count: 1, Age: cmp.Or(m.age(p.CreationTimestamp.Time), "0s")}
			if numbered {
				entry.Ordinal = &ordinal
			}
			n.add(w.target(), entry)
			free[n].Sub(&w.requests)
			placed++
		}
	}
	if placed < replicas && len(m.Pods) > 0 {
		m.note("Pods of these that are pending, missing or left off their node are placed before 0s, in any zone, if a node can be had", w.ref())
	}
}

func (n *node) add(target string, entry podsEntry) {
	if n.Pods == nil {
		n.Pods = map[string][]podsEntry{}
	}
	listed := n.Pods[target]
	if last := len(listed) - 1; last >= 0 && entry.Ordinal == nil && listed[last].Age == entry.Age {
		listed[last].Count++
	} else {
		n.Pods[target] = append(listed, entry)
	}
}
