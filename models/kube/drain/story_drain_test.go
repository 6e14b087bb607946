package drain_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestACordonKeepsNewPodsOff(t *testing.T) {
	roomy := ThreeNodes().Sized(3, 1)
	const cordon, scale = "{at: 0s, cordon: {}}", "{at: 1m, scale: {target: deployment/web, replicas: 4}}"
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := roomy.Events(cordon, scale).Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 1, run.Summary.NodesLaunched)
		assert.Zero(t, roomy.Events(cordon, "{at: 30s, uncordon: {}}", scale).Run(t, engine).Summary.NodesLaunched)
	})
}

func TestADrainTakesNodesInTurnAndRetriesEveryFiveSeconds(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1"), `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {
			selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: agent}]}}}}`).
			Events("{at: 0s, drain: {nodes: {count: 2}}}").Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		evicted, done := run.Log.Of("pod-evicted"), run.Log.Of("drain-done")
		require.Equal(t, slices.Repeat([]string{"web"}, 4), evicted.Values("workload"))
		require.Len(t, done, 2)
		assert.Equal(t, []string{done[0].Name, done[0].Name, done[1].Name, done[1].Name}, evicted.Values("node"))
		assert.Equal(t, 5, run.Web().MinReady)

		replaced := run.Log.Of("pod-ready").With("workload=web")[0].Seconds
		assert.InDelta(t, replaced+2.5, evicted[1].Seconds, 2.5)
		assert.Zero(t, int(1000*evicted[1].Seconds)%5000)
		assert.InDelta(t, evicted[1].Seconds+Shutdown, done[0].Seconds, 0)
	})
}

func TestDrainsThatCannotFinish(t *testing.T) {
	const drain = "{at: 0s, drain: {nodes: {count: 1}}}"
	strict := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0"))
	waiting := strict.Events(drain).Run(t, "fast")
	assert.Equal(t, result.Stuck, waiting.Outcome)
	assert.Equal(t, []result.Blocker{{Cause: "pdb", Object: "pdb/default/web"}}, waiting.Blockers)

	for why, c := range map[string]struct {
		Story
		at float64
	}{
		"at the timeout":    {strict.Events("{at: 0s, drain: {nodes: {count: 1}, timeout: 10m}}"), 600},
		"more than one PDB": {strict.Add(PDB("other", "web", "maxUnavailable: 1")).Events(drain), 0},
	} {
		run := c.Run(t, "fast")
		assert.Equal(t, result.Settled, run.Outcome, why)
		assert.Equal(t, []float64{c.at}, run.Log.Of("drain-failed").Times(), why)
		assert.Contains(t, strings.Join(run.Warnings, "\n"), why)
	}
}
