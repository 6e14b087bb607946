package resolve

import (
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

func (r *resolver) delete(v tree.Value) spec.Event {
	v.Fail("delete is not modelled; remove the event")
	return spec.Event{}
}
