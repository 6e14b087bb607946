package fast_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

// onEitherSide runs a story on the last version before a change and on the first with it.
func onEitherSide(t *testing.T, s Story, older, newer string) (before, after Played) {
	t.Helper()
	return s.Set("karpenter.version="+older).Run(t, "fast"), s.Set("karpenter.version="+newer).Run(t, "fast")
}

// between is the time from the first event of one kind to the first of another.
func between(t *testing.T, run Played, from, to string) float64 {
	t.Helper()
	return run.Log.Of(to).First(t).Seconds - run.Log.Of(from).First(t).Seconds
}

// emptyNodes is three drifted nodes without pods.
func emptyNodes() Story {
	return ThreeNodes().Set("deployment/web:spec.replicas=0", "nodes[0].pods=null", Budgets+`[{nodes: "100%"}]`)
}

func TestBudgetHeldUntilInstanceGone(t *testing.T) {
	before, after := onEitherSide(t, ThreeNodes().Set("cloud.latency.terminate=5m"), "1.0.5", "1.0.6")
	assert.Greater(t, slices.Min(Gaps(before.Starts("Drifted"))), 300.0)
	assert.Less(t, slices.Max(Gaps(after.Starts("Drifted"))), 100.0)
}

func TestDriftBeforeEmptiness(t *testing.T) {
	// The nodes are drifted and empty from the start, so either method could take them.
	s := emptyNodes().Events().Set("nodes[0].drifted=true", Pool+"disruption.consolidateAfter=0s")
	before, after := onEitherSide(t, s, "1.4.0", "1.5.4")
	starts := before.Starts("Drifted")
	require.Len(t, starts, 3)
	assert.Equal(t, starts[0], starts[2], "one command takes them all")
	assert.Len(t, after.Starts("Empty"), 3)
}

func TestDriftSkipsEmptyNodes(t *testing.T) {
	for skips, mended := range map[string]string{"1.5.3": "1.5.4", "1.6.2": "1.6.3"} {
		before, after := onEitherSide(t, emptyNodes(), skips, mended)
		assert.Equal(t, result.Stuck, before.Outcome)
		assert.Contains(t, before.Advice(), "skips empty nodes")
		assert.Len(t, after.Starts("Drifted"), 3)
	}
}

func TestNodesWithTwoPDBs(t *testing.T) {
	s := ThreeNodes().Add(PDB("one", "web", "maxUnavailable: 1"), PDB("two", "web", "maxUnavailable: 1"))
	before, after := onEitherSide(t, s, "1.6.3", "1.7.0")
	assert.Equal(t, result.Stuck, before.Outcome)
	assert.Equal(t, 1, before.Summary.NodesLaunched, "the drain hangs, and holds the budget")
	assert.Zero(t, after.Summary.NodesLaunched)
}

func TestCommandPollBacksOff(t *testing.T) {
	before, after := onEitherSide(t, ThreeNodes().Set("cloud.latency.register=20s"), "1.5.4", "1.6.3")
	// The replacement takes 27 to 32 s, and the polls are at 1, 3, 7, 15, 25 and 35 s.
	assert.InDelta(t, 35, between(t, before, "disruption-reason", "deleting"), Slack)
	assert.InDelta(t, 0, between(t, after, "initialized", "deleting"), Slack)
}

func TestQueuesSleepWhenIdle(t *testing.T) {
	before, after := onEitherSide(t, ThreeNodes(), "1.5.4", "1.6.3")
	wait := between(t, before, "deleting", "pod-evicted") - between(t, after, "deleting", "pod-evicted")
	AssertBetween(t, 0.01, 1, wait, "the wait for the worker")
}

func TestDrainWavesOverlap(t *testing.T) {
	s := ThreeNodes().Sized(1, 1).Add(Daemons("agent", "100m", "")).Set("workloads[0].shutdown=25s")
	before, after := onEitherSide(t, s, "1.0.10", "1.1.0")
	assert.Less(t, Gaps(before.Log.Of("pod-evicted").Times())[0], 3.0)
	assert.GreaterOrEqual(t, Gaps(after.Log.Of("pod-evicted").Times())[0], 25.0)
}

func TestEvictionsNeverBackOff(t *testing.T) {
	s := ThreeNodes().Sized(1, 2).Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=35s")
	before, after := onEitherSide(t, s, "1.6.0", "1.6.1")
	wait := func(run Played) float64 {
		return run.Log.Of("pod-evicted").Times()[1] - run.Log.Of("pod-ready").First(t).Seconds
	}
	assert.LessOrEqual(t, wait(before), 0.11)
	assert.Greater(t, wait(after), 5.0)
}

func TestTerminatingPodsKeepGrace(t *testing.T) {
	s := Roomy(1).Events(Deleting("0s", "pods: {of: deployment/web, count: 1}"), Deleting("1s", "nodes: {count: 1}")).
		Set(Template+"terminationGracePeriod=1m", WebPod+"spec.terminationGracePeriodSeconds=600", "workloads[0].shutdown=9m")
	before, after := onEitherSide(t, s, "1.5.4", "1.6.3")
	assert.InDelta(t, 540, before.Log.Of("pod-gone").First(t).Seconds, 2*Slack)
	assert.InDelta(t, 60, after.Log.Of("pod-gone").First(t).Seconds, 2*Slack)
}

func TestMinimumDrain(t *testing.T) {
	before, after := onEitherSide(t, emptyNodes(), "1.9.0", "1.10.0")
	assert.InDelta(t, 0, between(t, before, "deleting", "drained"), Slack)
	assert.InDelta(t, 5, between(t, after, "deleting", "drained"), Slack)
}

func TestDoNotDisruptDurations(t *testing.T) {
	before, after := onEitherSide(t, ThreeNodes().Set(WebPod+DoNotDisrupt+"30m", "nodes[0].age=0s"), "1.11.0", "1.12.0")
	assert.Less(t, before.Starts("Drifted")[0], 2.0*Poll)
	AssertWarns(t, before.Warnings, "a duration protects nothing")
	assert.Greater(t, after.Starts("Drifted")[0], 1800.0)
}

func TestLaunchesForPodsThatStay(t *testing.T) {
	s := ThreeNodes().Sized(1, 2).Set(Template+"terminationGracePeriod=10m", WebPod+DoNotDisrupt+"true")
	for older, newer := range map[string]string{"1.3.3": "1.3.4", "1.0.9": "1.0.10"} {
		before, after := onEitherSide(t, s, older, newer)
		assert.Less(t, before.Log.Of("launched").First(t).Seconds, 2.0*Poll)
		assert.Greater(t, after.Log.Of("launched").First(t).Seconds, 570.0)
	}
}

func TestRepeatsExtendBatch(t *testing.T) {
	s := ThreeNodes().Events("{at: 0s, scale: {target: deployment/web, replicas: 7}}").
		Set("karpenter.batchIdleDuration=15s", "karpenter.batchMaxDuration=1m")
	before, after := onEitherSide(t, s, "1.1.6", "1.2.0")
	// The pending pod asks again every 10 s.
	assert.InDelta(t, 60+2, before.Log.Of("launched").First(t).Seconds, Slack)
	assert.InDelta(t, 15+2, after.Log.Of("launched").First(t).Seconds, Slack)
}

func TestLaunchTimeout(t *testing.T) {
	s := ThreeNodes().Set("duration=30m", "cloud.createFleetLimit={burst: 1, perSecond: 0.001}")
	before, after := onEitherSide(t, s, "1.6.3", "1.7.0")
	givenUp := func(run Played) float64 {
		refused := run.Refusals().First(t)
		return run.Log.About(refused.Name).Of("deleting").First(t).Seconds - refused.Seconds
	}
	AssertBetween(t, 890, 970, givenUp(before), "the wait")
	AssertBetween(t, 290, 370, givenUp(after), "the wait")
}

func TestShortTypeLists(t *testing.T) {
	// The 60 cheapest types have fewer than 5 sizes of CPU.
	s := OnSpot().Set(Template + "requirements[1]={key: karpenter.k8s.aws/instance-cpu, operator: Exists, minValues: 5}")
	before, after := onEitherSide(t, s.Sized(1, 1), "1.6.3", "1.7.0")
	assert.Zero(t, before.Summary.NodesLaunched)
	assert.Equal(t, 1, after.Summary.NodesLaunched)
}

func TestPlansPastNodeLimit(t *testing.T) {
	s := ThreeNodes().Events("{at: 0s, scale: {target: deployment/web, replicas: 10}}", "{at: 5m, scale: {target: deployment/web, replicas: 12}}").
		Set(Pool + "limits={nodes: 3}")
	before, after := onEitherSide(t, s, "1.10.0", "1.11.0")
	assert.Equal(t, 2, before.Summary.NodesLaunched, "one batch passes the limit, and the next is refused")
	assert.Zero(t, after.Summary.NodesLaunched)
}

func TestOneDaemonOverheadPerPool(t *testing.T) {
	s := ThreeNodes().Sized(1, 2).Allowing("c4, c8").
		Add(Daemons("large", "1", "nodeSelector: {node.kubernetes.io/instance-type: c8}"))
	before, after := onEitherSide(t, s, "1.13.0", "1.14.0")
	assert.Equal(t, []string{"c8"}, before.Log.Of("launched").Values("type"))
	assert.Equal(t, []string{"c4"}, after.Log.Of("launched").Values("type"))
}

func TestDaemonSetsThatSelectInitializedNodes(t *testing.T) {
	s := ThreeNodes().Allowing("c4, c8").Set("nodes=null", "deployment/web:spec.replicas=0").
		Events("{at: 0s, scale: {target: deployment/web, replicas: 2}}").
		Add(Daemons("late", "1", `nodeSelector: {karpenter.sh/initialized: "true"}`))
	before, after := onEitherSide(t, s, "1.13.0", "1.14.0")
	assert.Equal(t, "c4", before.Log.Of("launched").Values("type")[0])
	assert.Equal(t, "c8", after.Log.Of("launched").Values("type")[0])
}

func TestConsolidatesOntoRecentNodes(t *testing.T) {
	s := ThreeNodes().Consolidating("WhenEmptyOrUnderutilized", "1h").Sized(1, 1).Set("deployment/web:spec.replicas=2",
		"nodes[1]={nodePool: default, instanceType: c4, count: 1, age: 1m, pods: {deployment/web: 1}}")
	before, after := onEitherSide(t, s, "1.13.0", "1.14.0")
	assert.Len(t, before.Starts("Underutilized"), 1)
	assert.Empty(t, after.Starts("Underutilized"))
}

func TestConsolidatesLeastDisruptiveFirst(t *testing.T) {
	// Each node's pods fit on the other. The small one has fewer, and the large one saves more for each.
	s := ThreeNodes().Consolidating("WhenEmptyOrUnderutilized", "0s").Allowing("c2, c8").Sized(1, 1).Set(
		Budgets+`[{nodes: "1"}]`, WebPod+"spec.containers[0].resources.requests.cpu=500m", "deployment/web:spec.replicas=3",
		"nodes[0].instanceType=c2", "nodes[1]={nodePool: default, instanceType: c8, count: 1, pods: {deployment/web: 2}}")
	before, after := onEitherSide(t, s, "1.13.0", "1.14.0")
	firstToGo := func(run Played) string {
		return run.Log.Of("present").About(run.Log.Of("disruption-reason").First(t).Name).Values("type")[0]
	}
	assert.Equal(t, "c2", firstToGo(before))
	assert.Equal(t, "c8", firstToGo(after))
}

func TestEmptyMeansNoPods(t *testing.T) {
	s := ThreeNodes().Consolidating("WhenEmpty", "0s").Set("duration=1m",
		WebPod+`metadata.annotations["controller.kubernetes.io/pod-deletion-cost"]="-2147483647"`)
	for version, removed := range map[string]int{"1.13.0": 0, "1.14.0": 3, "1.15.0": 3, "1.15.2": 0} {
		assert.Len(t, s.Set("karpenter.version="+version).Run(t, "fast").Starts("Empty"), removed, version)
	}
}

func TestTerminateFirstDrift(t *testing.T) {
	s := ThreeNodes().Set(Pool+"replicas=3", Pool+"limits={nodes: 3}",
		"karpenter.featureGates={StaticCapacity: true, TerminateFirstDrift: true}")
	before, after := onEitherSide(t, s, "1.14.1", "1.15.0")
	AssertStuck(t, before, "limits", "nodepool/default")
	AssertWarns(t, before.Warnings, "TerminateFirstDrift (from 1.15)")
	assert.Equal(t, result.Settled, after.Outcome)
	assert.Equal(t, 3, after.Summary.PeakNodes)
}
