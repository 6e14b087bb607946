package sim

import "github.com/driftsim/driftsim/internal/spec"

func (w *world) breakCloud(*spec.Event) {}
