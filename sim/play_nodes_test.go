package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

// The default toleration of a node's failure, and the range of the time until silence is noticed.
const (
	defaultToleration = 300
	noticedFrom       = 40
	noticedBy         = 55
)

func (p played) taintDeletions() eventLog { return p.log.of("pod-evicted").with("by=taint-manager") }

// kubernetes/website#40839
func TestANoExecuteTaintDeletesPodsWhosePDBAllowsNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().add(pdb("web", "web", "maxUnavailable: 0")).
			events("{at: 10s, taint: {nodes: {count: 1}, key: maintenance, effect: NoExecute}}").run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []float64{10, 10}, run.taintDeletions().times())
		assert.Equal(t, []int{2, 0, 4, 1}, []int{run.Summary.TaintDeletions, run.Summary.Evictions, run.web().MinReady, run.Summary.NodesLaunched})
	})
}

func TestARunWaitsForATolerationToRunOut(t *testing.T) {
	tolerant := threeNodes().set(webPod + "spec.tolerations=[{key: maintenance, operator: Exists, effect: NoExecute, tolerationSeconds: 3600}]")
	const taint = "{at: 0s, taint: {nodes: {count: 1}, key: maintenance, effect: NoExecute}}"
	// The replacements take the room that the first pods free, since no other node is Ready by then.
	assert.Equal(t, []float64{3600, 3600, 7200 + shutdown, 7200 + shutdown}, tolerant.events(taint).run(t, "fast").taintDeletions().times())

	lifted := tolerant.events(taint, "{at: 59m, untaint: {key: maintenance}}").run(t, "fast")
	assert.Equal(t, result.Settled, lifted.Outcome)
	assert.Empty(t, lifted.taintDeletions())
}

func TestAPoolsOwnNoExecuteTaintDeletesPodsAgainAndAgain(t *testing.T) {
	run := threeNodes().sized(1, 1).events().set("duration=150s", template+"taints=[{key: batch, effect: NoExecute}]",
		webPod+"spec.tolerations=[{key: batch, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]").run(t, "fast")
	assert.InDeltaSlice(t, []float64{60, 120}, run.taintDeletions().times(), slack)
	assert.Len(t, run.taintDeletions(), 2)
	assert.Contains(t, strings.Join(run.Warnings, "\n"), "starts on nodes with the NoExecute taint batch")
}

func TestAChangeOfModeIsTheSameFailure(t *testing.T) {
	const hang, silence = "failNodes: {nodes: {count: 1}, mode: notReady, for: 3m}}", "failNodes: {nodes: {count: 1}, for: 1m}}"
	worse := threeNodes().events("{at: 0s, "+hang, "{at: 30s, "+silence, "{at: 5m, "+hang).run(t, "fast")
	assert.Equal(t, []string{"notReady", "unreachable", "notReady", "notReady"}, worse.log.of("node-fault").values("reason"))
	assert.Equal(t, 2, worse.Summary.NodeFailures)

	// A hang would not change the silent node, so it goes to another.
	milder := threeNodes().events("{at: 0s, "+silence, "{at: 30s, "+hang).run(t, "fast")
	assert.Equal(t, []float64{0, 30}, milder.log.of("node-fault").times())
	assert.Equal(t, 2, milder.Summary.NodeFailures)
}

func TestANodeThatFailsWhileBootingIsLoggedReadyOnce(t *testing.T) {
	for takes, readyAt := range map[string]float64{"30s": 140, "5m": 1 + 2 + 15 + 300} {
		run := threeNodes().set("cloud.latency.ready="+takes).
			events("{at: 0s, scale: {target: deployment/web, replicas: 7}}", "{at: 20s, failNodes: {for: 2m}}").run(t, "fast")
		ready := run.log.about(run.log.of("node-created").first(t).Name).of("node-ready")
		require.Len(t, ready, 1, takes)
		assert.InDelta(t, readyAt, ready[0].Seconds, slack, takes)
	}
}

func TestNodeFailuresOfEachLength(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		fail := func(fields string) played {
			return threeNodes().events("{at: 0s, failNodes: {nodes: {count: 1}, "+fields+"}}").run(t, engine)
		}
		unnoticed := fail("for: 30s")
		assert.Equal(t, result.Settled, unnoticed.Outcome)
		assert.Equal(t, []int{6, 4}, []int{unnoticed.web().MinReady, unnoticed.web().MinWarm})

		tolerated := fail("for: 5m")
		assert.Equal(t, []float64{300, 300}, tolerated.log.of("pod-ready").times())
		assert.Equal(t, []int{4, 0}, []int{tolerated.web().MinReady, tolerated.Summary.TaintDeletions})

		long := fail("for: 1h")
		require.Len(t, long.taintDeletions(), 2)
		assert.InDelta(t, defaultToleration+(noticedFrom+noticedBy)/2.0, long.taintDeletions()[0].Seconds, (noticedBy-noticedFrom)/2.0)
		assert.Equal(t, []float64{3600 + shutdown, 3600 + shutdown}, long.log.of("pod-gone").times())
		assert.Equal(t, result.Settled, long.Outcome)

		hung := fail("mode: notReady, for: 1h")
		require.Len(t, hung.taintDeletions(), 2)
		assert.InDelta(t, defaultToleration+taintPass/2.0, hung.taintDeletions()[0].Seconds, taintPass/2.0)
		assert.Empty(t, hung.log.of("pod-not-ready"))

		endless := fail("mode: unreachable")
		assert.Equal(t, result.Stuck, endless.Outcome)
		assert.Contains(t, endless.Blockers, result.Blocker{Cause: "unhealthy", Object: "nodepool/default"})
		assert.Empty(t, endless.log.of("pod-gone"))
		assert.Len(t, endless.log.of("pod-ready"), 2)
	})
}

func TestAnOutageBeginsWhenTheNodeDiesAndNotWhenThatIsNoticed(t *testing.T) {
	run := threeNodes().events("{at: 0s, failNodes: {for: 1h}}").run(t, "fast")
	assert.InDelta(t, 3600, run.web().OutageSeconds, 0)
	assert.Zero(t, run.Summary.TaintDeletions, "every zone is down")
}

func TestPodsThatAreReadyInNameOnlyDoNotSettleARollout(t *testing.T) {
	at := int(threeNodes().run(t, "fast").rollout(t)) - 2
	run := threeNodes().events(driftNow, fmt.Sprintf("{at: %ds, failNodes: {nodes: {count: 1, hosting: deployment/web}, for: 35s}}", at)).run(t, "fast")
	require.Len(t, run.log.of("pod-cold"), 2)
	assert.Empty(t, run.log.of("node-not-ready"))
	assert.InDelta(t, at+35, *run.Summary.SettledSeconds, 0)
}

func TestOutOfServiceClearsADeadNode(t *testing.T) {
	run := threeNodes().events("{at: 0s, failNodes: {nodes: {count: 1}}}",
		"{at: 2m, taint: {nodes: {count: 1}, key: node.kubernetes.io/out-of-service, value: nodeshutdown, effect: NoExecute}}").run(t, "fast")
	require.Len(t, run.log.of("pod-gone"), 2)
	assert.InDeltaSlice(t, []float64{130, 130}, run.log.of("pod-gone").times(), 10)
}

func TestACordonKeepsNewPodsOff(t *testing.T) {
	roomy := threeNodes().sized(3, 1)
	const cordon, scale = "{at: 0s, cordon: {}}", "{at: 1m, scale: {target: deployment/web, replicas: 4}}"
	onEachEngine(t, func(t *testing.T, engine string) {
		run := roomy.events(cordon, scale).run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 1, run.Summary.NodesLaunched)
		assert.Zero(t, roomy.events(cordon, "{at: 30s, uncordon: {}}", scale).run(t, engine).Summary.NodesLaunched)
	})
}

func TestADrainTakesNodesInTurnAndRetriesEveryFiveSeconds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().add(pdb("web", "web", "maxUnavailable: 1"), `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {
			selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: agent}]}}}}`).
			events("{at: 0s, drain: {nodes: {count: 2}}}").run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		evicted, done := run.log.of("pod-evicted"), run.log.of("drain-done")
		require.Equal(t, slices.Repeat([]string{"web"}, 4), evicted.values("workload"))
		require.Len(t, done, 2)
		assert.Equal(t, []string{done[0].Name, done[0].Name, done[1].Name, done[1].Name}, evicted.values("node"))
		assert.Equal(t, 5, run.web().MinReady)

		replaced := run.log.of("pod-ready").with("workload=web")[0].Seconds
		assert.InDelta(t, replaced+2.5, evicted[1].Seconds, 2.5)
		assert.Zero(t, int(1000*evicted[1].Seconds)%5000)
		assert.InDelta(t, evicted[1].Seconds+shutdown, done[0].Seconds, 0)
	})
}

func TestDrainsThatCannotFinish(t *testing.T) {
	const drain = "{at: 0s, drain: {nodes: {count: 1}}}"
	strict := threeNodes().add(pdb("web", "web", "maxUnavailable: 0"))
	waiting := strict.events(drain).run(t, "fast")
	assert.Equal(t, result.Stuck, waiting.Outcome)
	assert.Equal(t, []result.Blocker{{Cause: "pdb", Object: "pdb/default/web"}}, waiting.Blockers)

	for why, c := range map[string]struct {
		story
		at float64
	}{
		"at the timeout":    {strict.events("{at: 0s, drain: {nodes: {count: 1}, timeout: 10m}}"), 600},
		"more than one PDB": {strict.add(pdb("other", "web", "maxUnavailable: 1")).events(drain), 0},
	} {
		run := c.run(t, "fast")
		assert.Equal(t, result.Settled, run.Outcome, why)
		assert.Equal(t, []float64{c.at}, run.log.of("drain-failed").times(), why)
		assert.Contains(t, strings.Join(run.Warnings, "\n"), why)
	}
}
