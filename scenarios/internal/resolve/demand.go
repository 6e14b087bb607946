package resolve

import (
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios/internal/manifest"
	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

type demandState struct{}

func (r *resolver) admitDemand(*manifest.Object, *spec.Objects) {}

func (r *resolver) readDemand(v tree.Value) {
	if v.Given() {
		v.Fail("demand is not modelled; remove it")
	}
}
