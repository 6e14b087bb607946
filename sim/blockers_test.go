package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func assertStuck(t *testing.T, run played, cause, object string) {
	t.Helper()
	assert.Equal(t, result.Stuck, run.Outcome)
	assert.Nil(t, run.Summary.RolloutSeconds)
	assert.Nil(t, run.Summary.SettledSeconds)
	assert.Contains(t, run.Blockers, result.Blocker{Cause: cause, Object: object})
}

func TestDoNotDisruptForEver(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(webPod+doNotDisrupt+"true").run(t, engine)
		assertStuck(t, run, "doNotDisrupt", "deployment/default/web")
		assert.Equal(t, 3, run.Summary.NodesOutdated)
		assert.Zero(t, run.Summary.NodesLaunched)
	})
}

func TestDoNotDisruptDurationCountsFromThePodsStart(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(webPod+doNotDisrupt+"32m", "nodes[0].age=2m").run(t, engine)
		assertBetween(t, 1800, 1800+poll+slack, run.starts("Drifted")[0], "the first start")
		assert.InDelta(t, 1800, run.waited("doNotDisrupt", "deployment/default/web"), poll+slack)
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestTerminationGracePeriodOverridesProtection(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		one := threeNodes().sized(1, 2).set(template + "terminationGracePeriod=10m")
		for block, protected := range map[result.Blocker]story{
			{Cause: "doNotDisrupt", Object: "deployment/default/web"}: one.set(webPod + doNotDisrupt + "true"),
			{Cause: "pdb", Object: "pdb/default/web"}:                 one.add(pdb("web", "web", "maxUnavailable: 0")),
		} {
			run := protected.run(t, engine)
			// The pods go their own 30 s of grace before the node's deadline.
			due := run.log.of("deleting").first(t).Seconds + 600 - 30
			deleted := run.log.of("pod-deleted").times()
			require.Len(t, deleted, 2, block.Cause)
			assert.InDelta(t, due, deleted[0], 2*slack, block.Cause)
			assert.InDelta(t, 570, run.waited(block.Cause, block.Object), 3*slack)
			assert.Zero(t, run.Summary.Evictions, "deletions are not evictions")
			assert.Equal(t, result.Settled, run.Outcome)
		}
	})
}

func TestPDBPacesTheDrain(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().add(pdb("web", "web", "maxUnavailable: 1")).set("workloads[0].startup=2m").run(t, engine)
		assert.Equal(t, 5, run.web().MinReady)
		evicted := run.log.of("pod-evicted").times()
		require.Len(t, evicted, 6)
		for i := 1; i < len(evicted); i++ {
			assert.GreaterOrEqual(t, evicted[i]-evicted[i-1], 120.0, "each eviction waits for the pod before it")
		}
		assert.Equal(t, "pdb/default/web", run.Waits[0].Object)
		assert.InDelta(t, 5*120, run.waited("pdb", "pdb/default/web"), 5*poll+slack)
	})
}

func TestPodUnderTwoPDBsIsNeverEvicted(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().add(pdb("first", "web", "maxUnavailable: 3"), pdb("second", "web", "maxUnavailable: 3")).run(t, engine)
		assertStuck(t, run, "pdb", "pdb/default/first")
		assert.Zero(t, run.Summary.Evictions)
		assertWarns(t, run.Warnings, "two PDBs")
	})
}

// Karpenter does not evict a pod that could come straight back. It goes down with its node.
func TestPodThatToleratesEverythingIsNotEvicted(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().add(pdb("web", "web", "maxUnavailable: 0")).sized(2, 2).set(webPod+"spec.tolerations=[{operator: Exists}]").run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 2, run.Summary.NodesReplaced)
		assert.Zero(t, run.Summary.Evictions)
		assert.LessOrEqual(t, run.web().MinReady, 2, "the PDB protects nothing")
	})
}

func TestLimitsLeaveNoRoomForAReplacement(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		full := threeNodes().set(pool + "limits={cpu: 11}")
		run := full.run(t, engine)
		assertStuck(t, run, "limits", "nodepool/default")
		assert.Zero(t, run.Summary.NodesLaunched)

		run = full.events("{at: 0s, drift: {}}", patch("20m", "nodepool/default", "{spec: {limits: {cpu: 16}}}")).run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		assertBetween(t, 1200, 1200+poll+slack, run.starts("Drifted")[0], "the first start")
		assert.Equal(t, "limits", run.Waits[0].Cause)
	})
}

// Karpenter leaves the outgoing node out of the sum, so a pool at its limit goes over it.
func TestPoolExactlyAtItsLimitRolls(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(pool+"limits={cpu: 12}").run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Greater(t, run.Summary.PeakNodes, 3)
	})
}

func TestPodsThatNoNewNodeTakesHoldTheRollout(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().events(patch("0s", "nodepool/default", "{spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}}")).run(t, engine)
		assertStuck(t, run, "unschedulable", "nodepool/default")
		assert.Equal(t, 6, run.web().MinReady)
	})
}

func startupTaint(poolName, removeAfter string) []string {
	return []string{
		"nodepool/" + poolName + ":spec.template.spec.startupTaints=[{key: cni, effect: NoSchedule}]",
		"cloud.startupTaints=[{key: cni, removeAfter: " + removeAfter + "}]",
	}
}

func TestStartupTaintDelaysEachReplacement(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(startupTaint("default", "90s")...).run(t, engine)
		assert.InDelta(t, 3*90, run.waited("startupTaint", "taint/cni"), slack)
		require.NotNil(t, run.Pace)
		assert.InDelta(t, boot+90, run.Pace.ReplacementSeconds, 2*slack)
	})
}

func TestStartupTaintThatStaysLeavesABilledNode(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(startupTaint("default", "never")...).run(t, engine)
		assertStuck(t, run, "startupTaint", "taint/cni")
		assert.Zero(t, run.Summary.Evictions)
		assert.Equal(t, 4, run.Summary.FinalNodes)
		assert.InDelta(t, 0.2*(run.Summary.SimulatedSeconds-run.log.of("launched").first(t).Seconds)/3600, run.Summary.ExtraCostUSD, 1e-5)
	})
}

func TestClaimThatDoesNotRegisterIsGivenUpAfter15Minutes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set("cloud.latency.register=20m", "timeout=1h").run(t, engine)
		claim := run.log.of("nodeclaim-created").first(t)
		assert.InDelta(t, claim.Seconds+900, run.log.about(claim.Name).of("deleting").first(t).Seconds, 2+slack)
		assert.Equal(t, result.Timeout, run.Outcome)
		assert.Equal(t, 4, run.Summary.NodesLaunched, "one every 15 minutes")
		assert.Zero(t, run.Summary.NodesReplaced)
		assert.Equal(t, 6, run.web().MinReady, "the old nodes keep serving")
		assert.Empty(t, run.log.of("node-created"))
	})
}

// Whether the run ends inside a window or outside is chance, and opening the window would not help.
func TestStuckRunNamesWhatHoldsItWhenTheWindowIsOpen(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for _, start := range []string{"00:00", "00:04", "00:08"} {
			paced := threeNodes().set("karpenter.driftInterval=10m", "start=2026-01-05T"+start+":00Z")
			assertStuck(t, paced.set(pool+"limits={cpu: 11}").run(t, engine), "limits", "nodepool/default")
			assertStuck(t, paced.set(startupTaint("default", "never")...).run(t, engine), "startupTaint", "taint/cni")
		}
	})
}

// A c2 fits in what the limit leaves, but Karpenter creates no claim while the pool is over it.
func TestPoolOverItsLimitBacksOffAndSaysSo(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().sized(3, 1).allowing("c2, c4").set(pool+"limits={cpu: 10}", "timeout=1h", webPod+
			"spec.affinity={podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}").run(t, engine)
		assert.Equal(t, "limits", run.Waits[0].Cause)
		// From 5 ms, doubling to 1,000 s: 18 tries in the first 22 minutes, and 3 more in the hour.
		assert.Less(t, len(run.starts("Drifted")), 30)
	})
}

func TestStaticPoolAtItsNodeLimitSaysSo(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set("karpenter.featureGates={StaticCapacity: true}", pool+"replicas=3", pool+"limits={nodes: 3}").run(t, engine)
		assertStuck(t, run, "limits", "nodepool/default")
	})
}

func TestAnotherPoolsBootingNodeDoesNotHideLimits(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().withBatchPool().set(pool+"limits={cpu: 11}").set(startupTaint("batch", "never")...).
			events("{at: 0s, scale: {target: deployment/job, replicas: 3}}", "{at: 2m, drift: {nodePool: default}}").run(t, engine)
		assertStuck(t, run, "limits", "nodepool/default")
	})
}
