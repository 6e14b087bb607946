package resolve

import (
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios/internal/manifest"
	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

type requestState struct{}

func (r *resolver) admitRequest(*manifest.Object, *spec.Objects) {}

func (r *resolver) readAutoscaler(tree.Value) {}
