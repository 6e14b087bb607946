package sim_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const firstGroup = "clusterAutoscaler.nodeGroups[0]."

// besideGroup adds to a story a fixed node group "system" of c4 nodes.
func (s story) besideGroup(nodes string) story {
	return s.set("clusterAutoscaler.nodeGroups=[{name: system, instanceType: c4, min: " + nodes + ", max: " + nodes + "}]")
}

// fixedGroup is threeNodes with a node group in the place of the NodePool, and no events.
func fixedGroup() story {
	return threeNodes().events().besideGroup("3").set("nodes=null", "nodepool/default=null")
}

func spotGroup() story {
	return fixedGroup().set("cloud.instanceTypes=null", firstGroup+"instanceType=m5.xlarge", firstGroup+"capacityType=spot",
		webPod+"spec.containers[0].resources.requests.cpu=1500m")
}

const interruptOne = "{at: 10s, interruptSpot: {nodes: {nodeGroup: system, count: 1}}}"

func TestWithoutANodePoolNoKarpenterRuns(t *testing.T) {
	s := fixedGroup().events("{at: 0s, drift: {}}", "{at: 0s, releaseAMI: {}}").set("duration=1h")
	quick, real := s.run(t, "fast"), s.run(t, "karpenter")
	assert.Equal(t, quick.log, real.log)
	assert.Equal(t, []string{"a", "b", "a"}, quick.log.of("present").values("zone"))
	assert.InDelta(t, 3*0.2, quick.Summary.CostUSD, 1e-9)
	assert.Nil(t, quick.Summary.RolloutSeconds)
	assert.Contains(t, strings.Join(quick.Assumptions, " "), "no Karpenter runs")
	assert.Contains(t, strings.Join(quick.Warnings, " "), "rolling update is not modelled")
	assert.Contains(t, strings.Join(real.Warnings, " "), "real controllers did not run")

	_, err := sim.Verify(t.Context(), s.scenario(t), sim.VerifyOptions{})
	require.ErrorContains(t, err, "no NodePool")
	sweep, err := sim.Sweep(t.Context(), s.set("sweep={seeds: 1, vary: {podAges: [mixed, byNode]}}").scenario(t), sim.SweepOptions{Verify: new(true)})
	require.NoError(t, err)
	assert.Nil(t, sweep.Verification)
}

func TestListedNodesCountTowardsAGroupsInitialSize(t *testing.T) {
	run := fixedGroup().set("nodes=[{nodeGroup: system, zone: a, count: 2, pods: {deployment/web: 2}}]").run(t, "fast")
	assert.Equal(t, []string{"a", "a", "b"}, run.log.of("present").values("zone"))
	assert.Equal(t, 6, run.web().MinReady)
}

func TestAGroupDrainsAndReplacesASpotNodeOnNotice(t *testing.T) {
	run := spotGroup().events(interruptOne).run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Equal(t, []float64{10, 10}, run.log.of("pod-evicted").with("via=eviction-api").times())
	assert.Equal(t, []float64{10 + shutdown + terminate}, run.log.of("gone").times())
	assert.Equal(t, []float64{10 + boot}, run.log.of("initialized").times())
	assert.NotContains(t, strings.Join(run.log.of("taint-added").values("taint"), " "), "karpenter")
	assert.Equal(t, 3, run.Summary.FinalNodes)
}

func TestEC2TakesAGroupsSpotNodeWhateverThePDB(t *testing.T) {
	run := spotGroup().add(pdb("web", "web", "maxUnavailable: 0")).events(interruptOne).run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Equal(t, []float64{10 + 120 + terminate}, run.log.of("instance-gone").times())
	assert.Len(t, run.log.of("pod-deleted").with("by=pod-gc"), 2)
	assert.Equal(t, []int{0, 1, 3}, []int{run.Summary.Evictions, run.Summary.NodesLaunched, run.Summary.FinalNodes})
}

func TestAGroupKeepsAskingForWhatItLacks(t *testing.T) {
	const refused = 10 + 2
	ending := spotGroup().events("{at: 0s, shortage: {for: 10m}}", interruptOne).run(t, "fast")
	assert.Equal(t, result.Settled, ending.Outcome)
	assert.Equal(t, []float64{refused + 600 + 2}, ending.log.of("launched").times(), "at the first whole minute after the refusal that EC2 has one")

	lasting := spotGroup().events("{at: 0s, shortage: {}}", interruptOne).run(t, "fast")
	assert.Equal(t, result.Stuck, lasting.Outcome)
	assert.Contains(t, lasting.Blockers, result.Blocker{Cause: "capacity", Object: "nodegroup/system"})
	assert.Contains(t, strings.Join(lasting.Remedies, " "), "lacks 1 of its 3 nodes")
}

func TestDeletingAGroupsNodeLeavesItsInstanceRunning(t *testing.T) {
	run := fixedGroup().set("deployment/web:spec.replicas=4").events("{at: 0s, delete: {nodes: {nodeGroup: system, count: 1}}}").run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.NotEmpty(t, run.log.of("pod-deleted").with("by=pod-gc"))
	assert.Equal(t, []int{0, 0, 3}, []int{run.Summary.Evictions, run.Summary.NodesLaunched, run.Summary.FinalNodes})
	assert.Contains(t, strings.Join(run.Warnings, " "), "still billed")
}

func TestKarpenterLeavesAGroupAlone(t *testing.T) {
	tainted := threeNodes().besideGroup("7").set(firstGroup+"taints=[{key: system, effect: NoSchedule}]", "karpenter.featureGates.NodeRepair=true")
	onEachEngine(t, func(t *testing.T, engine string) {
		// A third of three nodes is one, and of ten it would be four. The group's broken node takes none of that.
		run := tainted.set(budgets+`[{nodes: "33%"}]`, pool+"limits={cpu: 16}", "duration=40m").
			events("{at: 0s, failNodes: {nodes: {nodeGroup: system, count: 1}}}", "{at: 2m, drift: {}}").run(t, engine)
		assert.Equal(t, []int{3, 3, 1, 10}, []int{run.Summary.NodesReplaced, run.Summary.NodesLaunched, run.Summary.MaxConcurrentDisruptions, run.Summary.FinalNodes})
	})
}

func TestKarpenterCountsOnAGroupsRoom(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		drifting := threeNodes().besideGroup("2").run(t, engine)
		assert.Equal(t, []int{3, 1, 3}, []int{drifting.Summary.NodesReplaced, drifting.Summary.NodesLaunched, drifting.Summary.FinalNodes})

		consolidating := threeNodes().besideGroup("4").consolidating("WhenEmptyOrUnderutilized", "0s").run(t, engine)
		assert.Equal(t, []int{0, 4}, []int{consolidating.Summary.NodesLaunched, consolidating.Summary.FinalNodes})
	})
}
