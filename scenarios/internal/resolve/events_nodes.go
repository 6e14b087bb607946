package resolve

import "github.com/driftsim/driftsim/internal/spec"

var nodeActions = []string{"taint", "untaint", "failNodes"}

func (r *resolver) actOnNodes(s scripted) spec.Event {
	s.body.Fail("%s is not modelled; remove the event", s.action)
	return spec.Event{}
}
