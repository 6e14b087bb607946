package calibrate

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
)

func TestTheFormFollowsTheSamples(t *testing.T) {
	var logNormal []sample
	for i := range 1000 {
		logNormal = append(logNormal,
			sample{seconds: engine.LogNormal(25*time.Second, 40*time.Second).Quantile(float64(i+1) / 1000.01).Seconds()})
	}
	for want, samples := range map[string][]sample{
		"2.5s":                       {sample{seconds: 2}.blurred(2), sample{seconds: 3}.blurred(2)},
		"0s":                         {{seconds: -2}},
		"{samples: [10s, 20s, 90s]}": {{seconds: 90}, {seconds: 10}, {seconds: 20}},
		"{p50: 25s, p95: 40s}":       logNormal,
		// One pod in four pulls its image.
		"{samples: [" + strings.Repeat("1s, ", 15) + "40s, 40s, 40s, 40s, 40s]}": slices.Repeat([]sample{{seconds: 1},
			{seconds: 1}, {seconds: 1}, {seconds: 40}}, 11),
	} {
		assert.Equal(t, want, fit("", samples).Value)
	}
}
