package sim

import (
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/sim/result"
)

type demand struct{}

func (w *world) applyDemand(*spec.Objects) {}

func (w *world) startDemand() {}

func (w *world) demandAtRest() bool { return true }

func (w *world) reportDemand(*result.Run) {}
