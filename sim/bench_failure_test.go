package sim_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
)

// BenchmarkEndlessFailure runs loops that never end, for the default 30 days unless they say otherwise.
func BenchmarkEndlessFailure(b *testing.B) {
	wide := OnSpot().Set(Template + "requirements[1]={key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}")
	for name, s := range map[string]Story{
		"ami":       ThreeNodes().Events("{at: 0s, releaseAMI: {broken: true}}"),
		"shortage":  ThreeNodes().Events("{at: 0s, shortage: {}}", DriftNow),
		"catalogue": wide.Events("{at: 0s, shortage: {}}", DriftNow).Set("timeout=1d"),
	} {
		b.Run(name, func(b *testing.B) {
			scenario := s.Scenario(b)
			for b.Loop() {
				_, err := sim.Run(b.Context(), scenario, sim.Options{NoFixes: true})
				require.NoError(b, err)
			}
		})
	}
}
