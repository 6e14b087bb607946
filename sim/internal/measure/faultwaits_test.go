package measure_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func TestWaitsNameTheFaultThatTheyCoincidedWith(t *testing.T) {
	const drift = "{at: 0s, drift: {}}"
	for action, events := range map[string][]string{
		"taint":     {"{at: 2s, taint: {nodes: {}, key: k, effect: NoSchedule}}", "{at: 12s, untaint: {key: k}}"},
		"cordon":    {"{at: 2s, cordon: {nodes: {}}}", "{at: 12s, uncordon: {}}"},
		"failNodes": {"{at: 2s, failNodes: {nodes: {count: 1}, for: 10s}}"},
	} {
		t.Run(action, func(t *testing.T) {
			p := ThreeNodes().Events(append(events, drift)...).Run(t, "fast")
			assert.InDelta(t, 10, p.During(action), 0.01)
		})
	}
	assert.Zero(t, ThreeNodes().Run(t, "fast").Waits[0].During)
}

func TestTimeSpentOnNodesThatNeverRegisterIsNotCalledABoot(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := ThreeNodes().Events("{at: 0s, releaseAMI: {broken: true}}", "{at: 10m, releaseAMI: {}}").Run(t, engine)
		wasted := p.Log.Of("launched").First(t)
		lasted := p.Log.About(wasted.Name).Of("instance-gone").First(t).Seconds - wasted.Seconds

		assert.Equal(t, 3, p.Summary.NodesReplaced, "a node that never served is not a replaced one")
		assert.Equal(t, 3, p.Pools["default"].NodesReplaced)
		assert.Equal(t, p.Summary.NodesLaunched-3, p.Summary.WastedLaunches)
		assert.GreaterOrEqual(t, p.Summary.WastedCostUSD, 0.2*lasted/3600-1e-6)
		assert.Greater(t, p.Waited("registration", "nodepool/default"), 600.0)
		assert.Less(t, p.Waited("replacement", "nodepool/default"), 3.0*(Boot+TaintPass+Poll))
	})
}

func TestTheTimelineShowsFaultsAndTheirEvents(t *testing.T) {
	s := ThreeNodes().Events("{at: 10s, cordon: {nodes: {count: 1}}}", "{at: 20s, failNodes: {nodes: {count: 1}, for: 15s}}", "{at: 1m, uncordon: {}}")
	run, err := sim.Run(t.Context(), s.Scenario(t), sim.Options{Timeline: true})
	require.NoError(t, err)

	var spans []result.Span
	for _, n := range run.Timeline.Nodes {
		if len(n.Spans) > 1 {
			spans = append(spans, n.Spans[1:4]...)
		}
	}
	assert.Equal(t, []result.Span{
		{Phase: result.Tainted, From: 10, To: 20}, {Phase: result.Failed, From: 20, To: 35}, {Phase: result.Tainted, From: 35, To: 60},
	}, spans)
	assert.Equal(t, []float64{10, 20, 60}, EventLog(run.Timeline.Script).Times())
	assert.Equal(t, 1, run.Summary.NodeFailures)
}
