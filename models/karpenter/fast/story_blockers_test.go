package fast_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestDoNotDisruptForEver(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(WebPod+DoNotDisrupt+"true").Run(t, engine)
		AssertStuck(t, run, "doNotDisrupt", "deployment/default/web")
		assert.Equal(t, 3, run.Summary.NodesOutdated)
		assert.Zero(t, run.Summary.NodesLaunched)
	})
}

func TestDoNotDisruptDurationCountsFromThePodsStart(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(WebPod+DoNotDisrupt+"32m", "nodes[0].age=2m").Run(t, engine)
		AssertBetween(t, 1800, 1800+Poll+Slack, run.Starts("Drifted")[0], "the first start")
		assert.InDelta(t, 1800, run.Waited("doNotDisrupt", "deployment/default/web"), Poll+Slack)
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestTerminationGracePeriodOverridesProtection(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		one := ThreeNodes().Sized(1, 2).Set(Template + "terminationGracePeriod=10m")
		for block, protected := range map[result.Blocker]Story{
			{Cause: "doNotDisrupt", Object: "deployment/default/web"}: one.Set(WebPod + DoNotDisrupt + "true"),
			{Cause: "pdb", Object: "pdb/default/web"}:                 one.Add(PDB("web", "web", "maxUnavailable: 0")),
		} {
			run := protected.Run(t, engine)
			// The pods go their own 30 s of grace before the node's deadline.
			due := run.Log.Of("deleting").First(t).Seconds + 600 - 30
			deleted := run.Log.Of("pod-deleted").Times()
			require.Len(t, deleted, 2, block.Cause)
			assert.InDelta(t, due, deleted[0], 2*Slack, block.Cause)
			assert.InDelta(t, 570, run.Waited(block.Cause, block.Object), 3*Slack)
			assert.Zero(t, run.Summary.Evictions, "deletions are not evictions")
			assert.Equal(t, result.Settled, run.Outcome)
		}
	})
}

func TestPDBPacesTheDrain(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=2m").Run(t, engine)
		assert.Equal(t, 5, run.Web().MinReady)
		evicted := run.Log.Of("pod-evicted").Times()
		require.Len(t, evicted, 6)
		for i := 1; i < len(evicted); i++ {
			assert.GreaterOrEqual(t, evicted[i]-evicted[i-1], 120.0, "each eviction waits for the pod before it")
		}
		assert.Equal(t, "pdb/default/web", run.Waits[0].Object)
		assert.InDelta(t, 5*120, run.Waited("pdb", "pdb/default/web"), 5*Poll+Slack)
	})
}

func TestPodUnderTwoPDBsIsNeverEvicted(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Add(PDB("first", "web", "maxUnavailable: 3"), PDB("second", "web", "maxUnavailable: 3")).Run(t, engine)
		AssertStuck(t, run, "pdb", "pdb/default/first")
		assert.Zero(t, run.Summary.Evictions)
		AssertWarns(t, run.Warnings, "two PDBs")
	})
}

// Karpenter does not evict a pod that could come straight back. It goes down with its node.
func TestPodThatToleratesEverythingIsNotEvicted(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0")).Sized(2, 2).Set(WebPod+"spec.tolerations=[{operator: Exists}]").Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 2, run.Summary.NodesReplaced)
		assert.Zero(t, run.Summary.Evictions)
		assert.LessOrEqual(t, run.Web().MinReady, 2, "the PDB protects nothing")
	})
}

func TestLimitsLeaveNoRoomForAReplacement(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		full := ThreeNodes().Set(Pool + "limits={cpu: 11}")
		run := full.Run(t, engine)
		AssertStuck(t, run, "limits", "nodepool/default")
		assert.Zero(t, run.Summary.NodesLaunched)

		run = full.Events("{at: 0s, drift: {}}", Patch("20m", "nodepool/default", "{spec: {limits: {cpu: 16}}}")).Run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		AssertBetween(t, 1200, 1200+Poll+Slack, run.Starts("Drifted")[0], "the first start")
		assert.Equal(t, "limits", run.Waits[0].Cause)
	})
}

// Karpenter leaves the outgoing node out of the sum, so a pool at its limit goes over it.
func TestPoolExactlyAtItsLimitRolls(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(Pool+"limits={cpu: 12}").Run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Greater(t, run.Summary.PeakNodes, 3)
	})
}

func TestPodsThatNoNewNodeTakesHoldTheRollout(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Events(Patch("0s", "nodepool/default", "{spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}}")).Run(t, engine)
		AssertStuck(t, run, "unschedulable", "nodepool/default")
		assert.Equal(t, 6, run.Web().MinReady)
	})
}

func TestStartupTaintDelaysEachReplacement(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(StartupTaint("default", "90s")...).Run(t, engine)
		assert.InDelta(t, 3*90, run.Waited("startupTaint", "taint/cni"), Slack)
		require.NotNil(t, run.Pace)
		assert.InDelta(t, Boot+90, run.Pace.ReplacementSeconds, 2*Slack)
	})
}

func TestStartupTaintThatStaysLeavesABilledNode(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(StartupTaint("default", "never")...).Run(t, engine)
		AssertStuck(t, run, "startupTaint", "taint/cni")
		assert.Zero(t, run.Summary.Evictions)
		assert.Equal(t, 4, run.Summary.FinalNodes)
		assert.InDelta(t, 0.2*(run.Summary.SimulatedSeconds-run.Log.Of("launched").First(t).Seconds)/3600, run.Summary.ExtraCostUSD, 1e-5)
	})
}

func TestClaimThatDoesNotRegisterIsGivenUpAfter15Minutes(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set("cloud.latency.register=20m", "timeout=1h").Run(t, engine)
		claim := run.Log.Of("nodeclaim-created").First(t)
		assert.InDelta(t, claim.Seconds+900, run.Log.About(claim.Name).Of("deleting").First(t).Seconds, 2+Slack)
		assert.Equal(t, result.Timeout, run.Outcome)
		assert.Equal(t, 4, run.Summary.NodesLaunched, "one every 15 minutes")
		assert.Zero(t, run.Summary.NodesReplaced)
		assert.Equal(t, 6, run.Web().MinReady, "the old nodes keep serving")
		assert.Empty(t, run.Log.Of("node-created"))
	})
}

// Whether the run ends inside a window or outside is chance, and opening the window would not help.
func TestStuckRunNamesWhatHoldsItWhenTheWindowIsOpen(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, start := range []string{"00:00", "00:04", "00:08"} {
			paced := ThreeNodes().Set("karpenter.driftInterval=10m", "start=2026-01-05T"+start+":00Z")
			AssertStuck(t, paced.Set(Pool+"limits={cpu: 11}").Run(t, engine), "limits", "nodepool/default")
			AssertStuck(t, paced.Set(StartupTaint("default", "never")...).Run(t, engine), "startupTaint", "taint/cni")
		}
	})
}

// A c2 fits in what the limit leaves, but Karpenter creates no claim while the pool is over it.
func TestPoolOverItsLimitBacksOffAndSaysSo(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Sized(3, 1).Allowing("c2, c4").Set(Pool+"limits={cpu: 10}", "timeout=1h", WebPod+
			"spec.affinity={podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}").Run(t, engine)
		assert.Equal(t, "limits", run.Waits[0].Cause)
		// From 5 ms, doubling to 1,000 s: 18 tries in the first 22 minutes, and 3 more in the hour.
		assert.Less(t, len(run.Starts("Drifted")), 30)
	})
}

func TestStaticPoolAtItsNodeLimitSaysSo(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=3", Pool+"limits={nodes: 3}").Run(t, engine)
		AssertStuck(t, run, "limits", "nodepool/default")
	})
}

func TestAnotherPoolsBootingNodeDoesNotHideLimits(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().WithBatchPool().Set(Pool+"limits={cpu: 11}").Set(StartupTaint("batch", "never")...).
			Events("{at: 0s, scale: {target: deployment/job, replicas: 3}}", "{at: 2m, drift: {nodePool: default}}").Run(t, engine)
		AssertStuck(t, run, "limits", "nodepool/default")
	})
}
