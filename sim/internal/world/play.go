package world

import (
	"cmp"
	"slices"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// play makes a scripted change.
func (w *World) play(e *spec.Event) {
	w.Announce(cluster.Script{Action: e.Name, Target: e.Target, Detail: e.Detail, Drifts: len(w.Fleet.Pools) > 0 &&
		e.StartsDrift()})
	cloud := w.Fleet.Cloud
	switch a := e.Action.(type) {
	case spec.Drift:
		for _, pool := range a.NodePools {
			w.Fleet.Revise(pool)
		}
	case spec.Release:
		w.release(a)
	case spec.Apply:
		w.apply(a.Objects)
	case spec.DeleteWorkload:
		if workload := w.Workload(a.Ref); workload != nil { // a Job without a run time was left out
			w.DeleteWorkload(workload)
		}
	case spec.DeletePDB:
		w.DeletePDB(a.Ref)
	case spec.DeleteRequest:
		w.deleteRequestObject(a.Ref)
	case spec.DeleteNodePool:
		w.Fleet.DeletePool(a.Name)
	case spec.DeleteNodes:
		for _, n := range w.selectNodes(e, a.Nodes, func(n *cluster.Node) bool { return !n.Reached(cluster.NodeDeleting) }) {
			w.RequestRemoval(n, "deleted")
		}
	case spec.DeletePods:
		w.deletePods(e, a)
	case spec.Taint:
		w.taint(e, a)
	case spec.Untaint:
		w.untaint(e, a)
	case spec.Drain:
		w.drain(e, a)
	case spec.FailNodes:
		w.failNodes(e, a)
	case spec.BeginIncident:
		cloud.Begin(a.Incident)
		if a.Incident.Kind == ec2.Storm && !cloud.StormAffectsAny(a.Incident) {
			w.warn("The %s event at %v found no spot node, so it can take only those launched while it lasts.", e.Name, e.At)
		}
	case spec.EndIncident:
		cloud.End(a.Incident)
	case spec.InterruptSpot:
		for _, n := range w.selectNodes(e, a.Nodes, func(n *cluster.Node) bool { return !cloud.HasNotice(n) }) {
			cloud.Interrupt(n)
		}
	}
}

func (w *World) release(a spec.Release) {
	for _, class := range a.NodeClasses {
		w.Fleet.Release(class, a.Resource, a.DetectAfter)
		if a.Defect != (ec2.Defect{}) {
			w.Fleet.Class(class).SetDefect(a.Defect)
		}
	}
}

// deletePods takes those of the lowest UID, so that the seed decides which.
func (w *World) deletePods(e *spec.Event, d spec.DeletePods) {
	var pods []*cluster.Pod
	for _, workload := range w.Workloads {
		if workload.Ref() == d.Workload {
			pods = append(pods, workload.Pods...)
		}
	}
	pods = slices.DeleteFunc(pods, func(p *cluster.Pod) bool { return p.Terminating && !d.Force || p.Ready && d.Unready })
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return cmp.Compare(a.UID, b.UID) })
	for _, p := range pods[:w.atMost(e, cmp.Or(d.Count, len(pods)), len(pods), "pod")] {
		if !d.Force {
			w.DeleteAs(cluster.Operator, p, p.Workload.Grace)
			continue
		}
		w.DeleteAs(cluster.Operator, p, 0)
		if !p.Gone {
			w.RemovePod(p)
		}
	}
}

// atMost returns how many nodes or pods an event acts on, and warns if that is fewer than it wants.
func (w *World) atMost(e *spec.Event, wanted, found int, noun string) int {
	switch {
	case found == 0:
		w.warn("The %s event at %v found no %s to act on.", e.Name, e.At, noun)
	case found < wanted:
		w.warn("The %s event at %v found only %d of its %d %ss.", e.Name, e.At, found, wanted, noun)
	}
	return min(wanted, found)
}
