package sim

import (
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
)

func (w *world) breakCloud(e *spec.Event) {
	switch fault, cloud := e.InEC2, w.fleet.Cloud; {
	case fault.Begin != nil:
		cloud.Begin(fault.Begin)
	case fault.End != nil:
		cloud.End(fault.End)
	case fault.Interrupt != nil:
		for _, n := range w.selectNodes(e, *fault.Interrupt, func(n *cluster.Node) bool { return !cloud.Doomed(n) }) {
			cloud.Interrupt(n)
		}
	default:
		for _, class := range e.Cloud.NodeClasses {
			w.fleet.Release(class, e.Cloud.Resource, e.Cloud.DetectAfter)
			w.fleet.Class(class).Spoil(fault.Defect)
		}
	}
}
