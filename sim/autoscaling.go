package sim

import (
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/sim/result"
)

type autoscaling struct{}

func (w *world) applyRequests(*spec.Objects) {}

func (w *world) startAutoscaling() {}

func (w *world) autoscalingAtRest() bool { return true }

func (w *world) reportAutoscaling(*result.Run) {}
