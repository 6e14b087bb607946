package measure_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
)

func TestEvictionsThatRunIntoAFreeze(t *testing.T) {
	// Drift starts just before 08:00, and the PDB draws each drain out for minutes.
	slowDrains := ThreeNodes().Sized(3, 2).Add(PDB("web", "web", "maxUnavailable: 1")).
		Set("start=2026-01-05T07:57:00Z", "workloads[0].startup=4m")
	const (
		fromEight = `{nodes: "0", reasons: [Drifted], schedule: "0 8 * * 1-5", duration: 2h}`
		fromNine  = `{nodes: "0", reasons: [Drifted], schedule: "0 9 * * 1-5", duration: 1h}`
	)
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := slowDrains.Set(Budgets+`[{nodes: "1"}, `+fromEight+`]`).Run(t, engine)
		require.Len(t, run.Frozen, 1)
		assert.Equal(t, 1, run.Summary.FrozenEvictions)
		assert.Equal(t, "0 8 * * 1-5", run.Frozen[0].Schedule)
		assert.InDelta(t, 150, run.Frozen[0].LastAfterSeconds, 60)
	})
	for name, settings := range map[string][]string{
		"an interval's gaps": {Budgets + `[{nodes: "1"}, {nodes: "0", reasons: [Drifted], schedule: "1 * * * *", duration: 59m}]`},
		"a lead":             {Budgets + `[{nodes: "1"}, ` + fromEight + `, ` + fromNine + `]`},
		"another reason":     {Budgets + `[{nodes: "1"}, {nodes: "0", reasons: [Empty], schedule: "0 8 * * *", duration: 2h}]`},
	} {
		run := slowDrains.Set(settings...).Run(t, "fast")
		assert.Equal(t, 6, run.Summary.Evictions, name)
		assert.Zero(t, run.Summary.FrozenEvictions, name)
	}
}
