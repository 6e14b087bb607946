package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func (p played) during(action string) (seconds float64) {
	for _, w := range p.Waits {
		seconds += w.During[action]
	}
	return seconds
}

func TestWaitsNameTheFaultThatTheyCoincidedWith(t *testing.T) {
	const drift = "{at: 0s, drift: {}}"
	for action, events := range map[string][]string{
		"taint":     {"{at: 2s, taint: {nodes: {}, key: k, effect: NoSchedule}}", "{at: 12s, untaint: {key: k}}"},
		"cordon":    {"{at: 2s, cordon: {nodes: {}}}", "{at: 12s, uncordon: {}}"},
		"failNodes": {"{at: 2s, failNodes: {nodes: {count: 1}, for: 10s}}"},
	} {
		t.Run(action, func(t *testing.T) {
			p := threeNodes().events(append(events, drift)...).run(t, "fast")
			assert.InDelta(t, 10, p.during(action), 0.01)
		})
	}
	assert.Zero(t, threeNodes().run(t, "fast").Waits[0].During)
}

func TestTimeSpentOnNodesThatNeverRegisterIsNotCalledABoot(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := threeNodes().events("{at: 0s, releaseAMI: {broken: true}}", "{at: 10m, releaseAMI: {}}").run(t, engine)
		wasted := p.log.of("launched").first(t)
		lasted := p.log.about(wasted.Name).of("instance-gone").first(t).Seconds - wasted.Seconds

		assert.Equal(t, 3, p.Summary.NodesReplaced, "a node that never served is not a replaced one")
		assert.Equal(t, 3, p.Pools["default"].NodesReplaced)
		assert.Equal(t, p.Summary.NodesLaunched-3, p.Summary.WastedLaunches)
		assert.GreaterOrEqual(t, p.Summary.WastedCostUSD, 0.2*lasted/3600-1e-6)
		assert.Greater(t, p.waited("registration", "nodepool/default"), 600.0)
		assert.Less(t, p.waited("replacement", "nodepool/default"), 3.0*(boot+taintPass+poll))
	})
}

func TestTheTimelineShowsFaultsAndTheirEvents(t *testing.T) {
	s := threeNodes().events("{at: 10s, cordon: {nodes: {count: 1}}}", "{at: 20s, failNodes: {nodes: {count: 1}, for: 15s}}", "{at: 1m, uncordon: {}}")
	run, err := sim.Run(t.Context(), s.scenario(t), sim.Options{Timeline: true})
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
	assert.Equal(t, []float64{10, 20, 60}, eventLog(run.Timeline.Script).times())
	assert.Equal(t, 1, run.Summary.NodeFailures)
}
