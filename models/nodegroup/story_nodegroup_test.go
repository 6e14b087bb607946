package nodegroup_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// fixedGroup is ThreeNodes with a node group in the place of the NodePool, and no events.
func fixedGroup() Story {
	return ThreeNodes().Events().BesideGroup("3").Set("nodes=null", "nodepool/default=null")
}

func spotGroup() Story {
	return fixedGroup().Set("cloud.instanceTypes=null", FirstGroup+"instanceType=m5.xlarge", FirstGroup+"capacityType=spot",
		WebPod+"spec.containers[0].resources.requests.cpu=1500m")
}

const interruptOne = "{at: 10s, interruptSpot: {nodes: {nodeGroup: system, count: 1}}}"

func TestWithoutANodePoolNoKarpenterRuns(t *testing.T) {
	s := fixedGroup().Events("{at: 0s, drift: {}}", "{at: 0s, releaseAMI: {}}").Set("duration=1h")
	quick, real := s.Run(t, "fast"), s.Run(t, "karpenter")
	assert.Equal(t, quick.Log, real.Log)
	assert.Equal(t, []string{"a", "b", "a"}, quick.Log.Of("present").Values("zone"))
	assert.InDelta(t, 3*0.2, quick.Summary.CostUSD, 1e-9)
	assert.Nil(t, quick.Summary.RolloutSeconds)
	assert.Contains(t, strings.Join(quick.Assumptions, " "), "no Karpenter runs")
	assert.Contains(t, strings.Join(quick.Warnings, " "), "rolling update is not modelled")
	assert.Contains(t, strings.Join(real.Warnings, " "), "real controllers did not run")

	_, err := sim.Verify(t.Context(), s.Scenario(t), sim.VerifyOptions{})
	require.ErrorContains(t, err, "no NodePool")
	sweep, err := sim.Sweep(t.Context(), s.Set("sweep={seeds: 1, vary: {podAges: [mixed, byNode]}}").Scenario(t), sim.SweepOptions{Verify: new(true)})
	require.NoError(t, err)
	assert.Nil(t, sweep.Verification)
}

func TestListedNodesCountTowardsAGroupsInitialSize(t *testing.T) {
	run := fixedGroup().Set("nodes=[{nodeGroup: system, zone: a, count: 2, pods: {deployment/web: 2}}]").Run(t, "fast")
	assert.Equal(t, []string{"a", "a", "b"}, run.Log.Of("present").Values("zone"))
	assert.Equal(t, 6, run.Web().MinReady)
}

func TestAGroupDrainsAndReplacesASpotNodeOnNotice(t *testing.T) {
	run := spotGroup().Events(interruptOne).Run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Equal(t, []float64{10, 10}, run.Log.Of("pod-evicted").With("via=eviction-api").Times())
	assert.Equal(t, []float64{10 + Shutdown + Terminate}, run.Log.Of("gone").Times())
	assert.Equal(t, []float64{10 + Boot}, run.Log.Of("initialized").Times())
	assert.NotContains(t, strings.Join(run.Log.Of("taint-added").Values("taint"), " "), "karpenter")
	assert.Equal(t, 3, run.Summary.FinalNodes)
}

func TestEC2TakesAGroupsSpotNodeWhateverThePDB(t *testing.T) {
	run := spotGroup().Add(PDB("web", "web", "maxUnavailable: 0")).Events(interruptOne).Run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Equal(t, []float64{10 + 120 + Terminate}, run.Log.Of("instance-gone").Times())
	assert.Len(t, run.Log.Of("pod-deleted").With("by=pod-gc"), 2)
	assert.Equal(t, []int{0, 1, 3}, []int{run.Summary.Evictions, run.Summary.NodesLaunched, run.Summary.FinalNodes})
}

func TestAGroupKeepsAskingForWhatItLacks(t *testing.T) {
	const refused = 10 + 2
	ending := spotGroup().Events("{at: 0s, shortage: {for: 10m}}", interruptOne).Run(t, "fast")
	assert.Equal(t, result.Settled, ending.Outcome)
	assert.Equal(t, []float64{refused + 600 + 2}, ending.Log.Of("launched").Times(), "at the first whole minute after the refusal that EC2 has one")

	lasting := spotGroup().Events("{at: 0s, shortage: {}}", interruptOne).Run(t, "fast")
	assert.Equal(t, result.Stuck, lasting.Outcome)
	assert.Contains(t, lasting.Blockers, result.Blocker{Cause: "capacity", Object: "nodegroup/system"})
	assert.Contains(t, strings.Join(lasting.Remedies, " "), "lacks 1 of its 3 nodes")
}

func TestDeletingAGroupsNodeLeavesItsInstanceRunning(t *testing.T) {
	run := fixedGroup().Set("deployment/web:spec.replicas=4").Events("{at: 0s, delete: {nodes: {nodeGroup: system, count: 1}}}").Run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.NotEmpty(t, run.Log.Of("pod-deleted").With("by=pod-gc"))
	assert.Equal(t, []int{0, 0, 3}, []int{run.Summary.Evictions, run.Summary.NodesLaunched, run.Summary.FinalNodes})
	assert.Contains(t, strings.Join(run.Warnings, " "), "still billed")
}

func TestKarpenterLeavesAGroupAlone(t *testing.T) {
	tainted := ThreeNodes().BesideGroup("7").Set(FirstGroup+"taints=[{key: system, effect: NoSchedule}]", "karpenter.featureGates.NodeRepair=true")
	OnEachEngine(t, func(t *testing.T, engine string) {
		// A third of three nodes is one, and of ten it would be four. The group's broken node takes none of that.
		run := tainted.Set(Budgets+`[{nodes: "33%"}]`, Pool+"limits={cpu: 16}", "duration=40m").
			Events("{at: 0s, failNodes: {nodes: {nodeGroup: system, count: 1}}}", "{at: 2m, drift: {}}").Run(t, engine)
		assert.Equal(t, []int{3, 3, 1, 10}, []int{run.Summary.NodesReplaced, run.Summary.NodesLaunched, run.Summary.MaxConcurrentDisruptions, run.Summary.FinalNodes})
	})
}

func TestKarpenterCountsOnAGroupsRoom(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		drifting := ThreeNodes().BesideGroup("2").Run(t, engine)
		assert.Equal(t, []int{3, 1, 3}, []int{drifting.Summary.NodesReplaced, drifting.Summary.NodesLaunched, drifting.Summary.FinalNodes})

		consolidating := ThreeNodes().BesideGroup("4").Consolidating("WhenEmptyOrUnderutilized", "0s").Run(t, engine)
		assert.Equal(t, []int{0, 4}, []int{consolidating.Summary.NodesLaunched, consolidating.Summary.FinalNodes})
	})
}
