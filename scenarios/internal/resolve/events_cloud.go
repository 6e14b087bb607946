package resolve

import "github.com/driftsim/driftsim/internal/spec"

var cloudFaults = []string{"shortage"}

func (r *resolver) breakCloud(s scripted) spec.Event {
	s.body.Fail("%s is not modelled; remove the event", s.action)
	return spec.Event{}
}
