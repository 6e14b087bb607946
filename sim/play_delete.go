package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
)

func (w *world) delete(e *spec.Event) {
	switch d := e.Delete; {
	case d.PDB != "":
		w.DeletePDB(d.PDB)
	case d.NodePool != "":
		w.fleet.DeletePool(d.NodePool)
	case d.Request != "":
		w.deleteRequestObject(d.Request)
	case d.Nodes != nil:
		for _, n := range w.selectNodes(e, *d.Nodes, func(n *cluster.Node) bool { return !n.Reached(cluster.NodeDeleting) }) {
			w.RequestRemoval(n, "deleted")
		}
	case d.Pods != nil:
		w.deletePods(e, d.Pods)
	default:
		// A Job without a run time was left out.
		if workload := w.Workload(d.Workload); workload != nil {
			w.DeleteWorkload(workload)
		}
	}
}

// deletePods takes those of the lowest UID, so that the seed decides which.
func (w *world) deletePods(e *spec.Event, d *spec.PodDeletion) {
	var pods []*cluster.Pod
	for _, workload := range w.Workloads {
		if workload.Ref() == d.Workload {
			pods = append(pods, workload.Pods...)
		}
	}
	pods = slices.DeleteFunc(pods, func(p *cluster.Pod) bool { return p.Terminating && !d.Force || p.Ready && d.Unready })
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return cmp.Compare(a.UID, b.UID) })
	count := cmp.Or(d.Count, len(pods))
	switch {
	case len(pods) == 0:
		w.warnings = append(w.warnings, fmt.Sprintf("The delete event at %v found no pod to act on.", e.At))
	case len(pods) < count:
		w.warnings = append(w.warnings, fmt.Sprintf("The delete event at %v found only %d of its %d pods.", e.At, len(pods), count))
	}
	for _, p := range pods[:min(count, len(pods))] {
		if !d.Force {
			w.DeleteAs(cluster.Operator, p, p.Workload.Grace)
		} else if w.DeleteAs(cluster.Operator, p, 0); !p.Gone {
			w.RemovePod(p)
		}
	}
}
