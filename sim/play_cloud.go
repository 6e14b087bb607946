package sim

import (
	"fmt"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

func (w *world) breakCloud(e *spec.Event) {
	switch fault, cloud := e.InEC2, w.fleet.Cloud; {
	case fault.Begin != nil:
		if cloud.Begin(fault.Begin); fault.Begin.Kind == ec2.Storm && !cloud.StormAffectsAny(fault.Begin) {
			w.warnings = append(w.warnings, fmt.Sprintf("The %s event at %v found no spot node, so it can take only those launched while it lasts.", e.Action, e.At))
		}
	case fault.End != nil:
		cloud.End(fault.End)
	case fault.Interrupt != nil:
		for _, n := range w.selectNodes(e, *fault.Interrupt, func(n *cluster.Node) bool { return !cloud.HasNotice(n) }) {
			cloud.Interrupt(n)
		}
	default:
		for _, class := range e.Cloud.NodeClasses {
			w.fleet.Release(class, e.Cloud.Resource, e.Cloud.DetectAfter)
			w.fleet.Class(class).SetDefect(fault.Defect)
		}
	}
}
