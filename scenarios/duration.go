package scenarios

import (
	"time"

	"github.com/driftsim/driftsim/internal/tree"
)

// ParseDuration reads a duration as a Scenario writes it: 90s, 1d12h, 5 min or 2 hours.
func ParseDuration(text string) (time.Duration, error) { return tree.ParseDuration(text) }
