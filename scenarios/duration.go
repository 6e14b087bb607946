package scenarios

import (
	"time"

	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

// ParseDuration reads a duration as a Scenario writes it: Go's, optionally led by days, as in 1d12h.
func ParseDuration(text string) (time.Duration, error) { return tree.ParseDuration(text) }
