package world_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

// The default toleration of a node's failure, and the range of the time until silence is noticed.
const (
	defaultToleration = 300
	noticedFrom       = 40
	noticedBy         = 55
)

// kubernetes/website#40839
func TestANoExecuteTaintDeletesPodsWhosePDBAllowsNothing(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0")).
			Events("{at: 10s, taint: {nodes: {count: 1}, key: maintenance, effect: NoExecute}}").Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []float64{10, 10}, run.TaintDeletions().Times())
		assert.Equal(t, []int{2, 0, 4, 1}, []int{run.Summary.TaintDeletions, run.Summary.Evictions, run.Web().MinReady, run.Summary.NodesLaunched})
	})
}

func TestARunWaitsForATolerationToRunOut(t *testing.T) {
	tolerant := ThreeNodes().Set(WebPod + "spec.tolerations=[{key: maintenance, operator: Exists, effect: NoExecute, tolerationSeconds: 3600}]")
	const taint = "{at: 0s, taint: {nodes: {count: 1}, key: maintenance, effect: NoExecute}}"
	// The replacements take the room that the first pods free, since no other node is Ready by then.
	assert.Equal(t, []float64{3600, 3600, 7200 + Shutdown, 7200 + Shutdown}, tolerant.Events(taint).Run(t, "fast").TaintDeletions().Times())

	lifted := tolerant.Events(taint, "{at: 59m, untaint: {key: maintenance}}").Run(t, "fast")
	assert.Equal(t, result.Settled, lifted.Outcome)
	assert.Empty(t, lifted.TaintDeletions())
}

func TestAPoolsOwnNoExecuteTaintDeletesPodsAgainAndAgain(t *testing.T) {
	run := ThreeNodes().Sized(1, 1).Events().Set("duration=150s", Template+"taints=[{key: batch, effect: NoExecute}]",
		WebPod+"spec.tolerations=[{key: batch, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]").Run(t, "fast")
	assert.InDeltaSlice(t, []float64{60, 120}, run.TaintDeletions().Times(), Slack)
	assert.Len(t, run.TaintDeletions(), 2)
	assert.Contains(t, strings.Join(run.Warnings, "\n"), "starts on nodes with the NoExecute taint batch")
}

func TestAChangeOfModeIsTheSameFailure(t *testing.T) {
	const hang, silence = "failNodes: {nodes: {count: 1}, mode: notReady, for: 3m}}", "failNodes: {nodes: {count: 1}, for: 1m}}"
	worse := ThreeNodes().Events("{at: 0s, "+hang, "{at: 30s, "+silence, "{at: 5m, "+hang).Run(t, "fast")
	assert.Equal(t, []string{"notReady", "unreachable", "notReady", "notReady"}, worse.Log.Of("node-fault").Values("reason"))
	assert.Equal(t, 2, worse.Summary.NodeFailures)

	// A hang would not change the silent node, so it goes to another.
	milder := ThreeNodes().Events("{at: 0s, "+silence, "{at: 30s, "+hang).Run(t, "fast")
	assert.Equal(t, []float64{0, 30}, milder.Log.Of("node-fault").Times())
	assert.Equal(t, 2, milder.Summary.NodeFailures)
}

func TestANodeThatFailsWhileBootingIsLoggedReadyOnce(t *testing.T) {
	for takes, readyAt := range map[string]float64{"30s": 140, "5m": 1 + 2 + 15 + 300} {
		run := ThreeNodes().Set("cloud.latency.ready="+takes).
			Events("{at: 0s, scale: {target: deployment/web, replicas: 7}}", "{at: 20s, failNodes: {for: 2m}}").Run(t, "fast")
		ready := run.Log.About(run.Log.Of("node-created").First(t).Name).Of("node-ready")
		require.Len(t, ready, 1, takes)
		assert.InDelta(t, readyAt, ready[0].Seconds, Slack, takes)
	}
}

func TestNodeFailuresOfEachLength(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		fail := func(fields string) Played {
			return ThreeNodes().Events("{at: 0s, failNodes: {nodes: {count: 1}, "+fields+"}}").Run(t, engine)
		}
		unnoticed := fail("for: 30s")
		assert.Equal(t, result.Settled, unnoticed.Outcome)
		assert.Equal(t, []int{6, 4}, []int{unnoticed.Web().MinReady, unnoticed.Web().MinWarm})

		tolerated := fail("for: 5m")
		assert.Equal(t, []float64{300, 300}, tolerated.Log.Of("pod-ready").Times())
		assert.Equal(t, []int{4, 0}, []int{tolerated.Web().MinReady, tolerated.Summary.TaintDeletions})

		long := fail("for: 1h")
		require.Len(t, long.TaintDeletions(), 2)
		assert.InDelta(t, defaultToleration+(noticedFrom+noticedBy)/2.0, long.TaintDeletions()[0].Seconds, (noticedBy-noticedFrom)/2.0)
		assert.Equal(t, []float64{3600 + Shutdown, 3600 + Shutdown}, long.Log.Of("pod-gone").Times())
		assert.Equal(t, result.Settled, long.Outcome)

		hung := fail("mode: notReady, for: 1h")
		require.Len(t, hung.TaintDeletions(), 2)
		assert.InDelta(t, defaultToleration+TaintPass/2.0, hung.TaintDeletions()[0].Seconds, TaintPass/2.0)
		assert.Empty(t, hung.Log.Of("pod-not-ready"))

		endless := fail("mode: unreachable")
		assert.Equal(t, result.Stuck, endless.Outcome)
		assert.Contains(t, endless.Blockers, result.Blocker{Cause: "unhealthy", Object: "nodepool/default"})
		assert.Empty(t, endless.Log.Of("pod-gone"))
		assert.Len(t, endless.Log.Of("pod-ready"), 2)
	})
}

func TestAnOutageBeginsWhenTheNodeDiesAndNotWhenThatIsNoticed(t *testing.T) {
	run := ThreeNodes().Events("{at: 0s, failNodes: {for: 1h}}").Run(t, "fast")
	assert.InDelta(t, 3600, run.Web().OutageSeconds, 0)
	assert.Zero(t, run.Summary.TaintDeletions, "every zone is down")
}

func TestPodsThatAreReadyInNameOnlyDoNotSettleARollout(t *testing.T) {
	at := int(ThreeNodes().Run(t, "fast").Rollout(t)) - 2
	run := ThreeNodes().Events(DriftNow, fmt.Sprintf("{at: %ds, failNodes: {nodes: {count: 1, hosting: deployment/web}, for: 35s}}", at)).Run(t, "fast")
	require.Len(t, run.Log.Of("pod-cold"), 2)
	assert.Empty(t, run.Log.Of("node-not-ready"))
	assert.InDelta(t, at+35, *run.Summary.SettledSeconds, 0)
}

func TestOutOfServiceClearsADeadNode(t *testing.T) {
	run := ThreeNodes().Events("{at: 0s, failNodes: {nodes: {count: 1}}}",
		"{at: 2m, taint: {nodes: {count: 1}, key: node.kubernetes.io/out-of-service, value: nodeshutdown, effect: NoExecute}}").Run(t, "fast")
	require.Len(t, run.Log.Of("pod-gone"), 2)
	assert.InDeltaSlice(t, []float64{130, 130}, run.Log.Of("pod-gone").Times(), 10)
}
