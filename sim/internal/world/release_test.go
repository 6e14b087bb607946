package world_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
)

// No real controllers check the other versions, so they are held to the invariants, and to a run without shortcuts.
func TestOtherVersionsUnderRandomFaults(t *testing.T) {
	for seed := range 4 * *Generated {
		version := []string{"1.0.5", "1.3.3", "1.6.0", "1.13.0", "1.15"}[seed%5]
		t.Run(fmt.Sprint(version, "/", seed), func(t *testing.T) {
			t.Parallel()
			chaos := NewChaos(seed)
			chaos.Story = chaos.Set("karpenter.version=" + version)
			played := chaos.Run(t, "fast")
			chaos.Check(t, played)

			var log EventLog
			_, err := runEveryPoll(t.Context(), chaos.Scenario(t), sim.Options{OnEvent: log.Record})
			require.NoError(t, err)
			AssertSameLog(t, log, played.Log)
		})
	}
}
