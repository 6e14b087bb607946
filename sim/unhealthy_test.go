package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

// Karpenter's waits, in seconds.
const (
	repairAfter = 1800
	repairPoll  = 300
	stuckAfter  = 60
	podGrace    = 30
)

func failing(at string, nodes int, mode string) string {
	return fmt.Sprintf("{at: %s, failNodes: {nodes: {count: %d}, mode: %s}}", at, nodes, mode)
}

func repairing(nodes int) story {
	return threeNodes().sized(nodes, 2).set("karpenter.featureGates={NodeRepair: true}")
}

func TestAnUnhealthyNodeUsesUpTheBudget(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		const drift = "{at: 1m, drift: {}}"
		// The node holds the only place in the budget, and so is not itself replaced.
		run := threeNodes().events(failing("0s", 1, "notReady"), drift).run(t, engine)
		assertStuck(t, run, "unhealthy", "nodepool/default")
		assert.Empty(t, run.starts("Drifted"))

		run = threeNodes().events(failing("0s", 1, "notReady, for: 4m"), drift).run(t, engine)
		assertBetween(t, 240, 240+poll+slack, run.starts("Drifted")[0], "the first start")
		assert.InDelta(t, 180, run.waited("unhealthy", "nodepool/default"), poll+slack)

		run = threeNodes().set("karpenter.budget=2").events(failing("0s", 1, "notReady"), drift).run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced, "with one place to spare")
	})
}

func TestADeletedNodeGoesOutsideTheBudgetAndUsesItUp(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(webPod+"spec.terminationGracePeriodSeconds=200", "workloads[0].shutdown=2m").
			events("{at: 0s, delete: {nodes: {count: 2}}}", "{at: 10s, drift: {}}").run(t, engine)
		require.Len(t, run.log.of("pod-evicted").where(func(e result.Event) bool { return e.Seconds < slack }), 4, "before any replacement")
		assertBetween(t, 120, 120+poll+2*slack, run.starts("Drifted")[0], "the third node's start")
		assert.Contains(t, run.log.of("blocked").values("interruption"), "nodepool/default")
	})
}

func TestADrainGivesUpOnPodsThatASilentKubeletNeverEnds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().sized(1, 2).events(failing("0s", 1, "unreachable"), "{at: 100s, delete: {nodes: {}}}").run(t, engine)
		assert.InDelta(t, 100+podGrace+stuckAfter, run.log.of("drained").first(t).Seconds, 2*slack)
		assert.Greater(t, run.log.of("pod-gone").first(t).Seconds, run.log.of("node-gone").first(t).Seconds)
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestAReclaimedInstanceEndsADrainThatAPDBHolds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := onSpot().sized(1, 2).add(pdb("web", "web", "maxUnavailable: 0")).
			events("{at: 0s, interruptSpot: {nodes: {count: 1}}}").run(t, engine)
		assert.Empty(t, run.log.of("drained"))
		assert.Zero(t, run.Summary.Evictions)
		assert.InDelta(t, run.log.of("node-not-ready").first(t).Seconds, run.log.of("node-gone").first(t).Seconds, slack)
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

// The cloud controller is usually first to notice. Here the instance goes just before Karpenter's
// own look, which comes every two minutes from its start 5 s before the run's.
func TestAClaimWhoseInstanceHasVanishedIsCollected(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		const look = 2*120 - 5
		run := onSpot().sized(1, 2).set("karpenter.interruptionQueue=false").events(failing("0s", 1, "notReady"),
			fmt.Sprintf("{at: %ds, interruptSpot: {nodes: {count: 1}}}", look-spotNotice-terminate)).run(t, engine)
		assertBetween(t, look+0.01, look+0.1, run.log.of("deleting").first(t).Seconds, "the deletion, an API call after the look")
		assert.Equal(t, "instance-gone", detail(run.log.of("removal-requested").first(t), "reason"))
	})
}

func TestACommandIsGivenUpWhenItsReplacementIsDeleted(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// The replacement is the only c8, and has joined by 40s.
		run := threeNodes().sized(1, 2).set("cloud.latency.ready=1m").events(
			patch("0s", "nodepool/default", "{spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c8]}]}}}}"),
			"{at: 40s, delete: {nodes: {instanceType: c8}}}").run(t, engine)
		assert.InDelta(t, run.log.of("gone").first(t).Seconds, run.log.of("disruption-reason-cleared").first(t).Seconds, slack)
		assert.Len(t, run.starts("Drifted"), 2)
		assert.Equal(t, 1, run.Summary.NodesReplaced)
	})
}

func TestACandidateThatIsDeletedLeavesItsReplacementToItsPods(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().sized(1, 2).set("cloud.latency.register=2m").events("{at: 0s, drift: {}}", "{at: 30s, delete: {nodes: {}}}").run(t, engine)
		assert.Less(t, run.log.of("gone").first(t).Seconds, run.log.of("node-created").first(t).Seconds)
		assert.Equal(t, 1, run.Summary.NodesLaunched)
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestRepairComesAfter30MinutesAndHeedsNoPDB(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// The pods tolerate every NoExecute taint, so that only the repair moves them.
		s := repairing(3).add(pdb("web", "web", "maxUnavailable: 0")).set(webPod+"spec.tolerations=[{operator: Exists, effect: NoExecute}]", webPod+doNotDisrupt+"true")
		for _, mode := range []string{"notReady", "unreachable"} {
			run := s.events(failing("1m", 1, mode)).run(t, engine)
			repair := run.log.of("removal-requested").with("reason=repair").first(t)
			assert.InDelta(t, run.log.of("node-not-ready").first(t).Seconds+repairAfter, repair.Seconds, slack)
			assert.Equal(t, []string{"1", "1"}, run.log.of("pod-deleted").values("grace"))
			assert.Equal(t, result.Settled, run.Outcome)
		}
		assert.Empty(t, s.events(failing("1m", 1, "notReady, for: 29m")).run(t, engine).log.of("removal-requested"))
	})
}

func TestRepairWaitsWhileOverAFifthOfThePoolIsUnhealthy(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		repairs := func(nodes int, events ...string) []float64 {
			// With no pods to move, no replacement changes the size of the pool.
			run := repairing(nodes).sized(nodes, 0).set("nodes[0].pods=null").events(events...).run(t, engine)
			return run.log.of("removal-requested").with("reason=repair").times()
		}
		two := failing("0s", 2, "notReady")
		assert.Empty(t, repairs(5, two))
		assert.Len(t, repairs(6, two), 2, "a fifth of six is rounded up")

		late := repairs(5, two, "{at: 36m, delete: {nodes: {count: 1}}}")
		require.Len(t, late, 1)
		assert.InDelta(t, repairAfter+2*repairPoll, late[0], slack)
	})
}

func TestPodsAreNotPlannedOntoANodeThatHasBeenCordoned(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		half := threeNodes().sized(2, 1)
		launchedFirst := func(events ...string) bool {
			run := half.events(append(events, "{at: 1m, drift: {}}")...).run(t, engine)
			return run.log.of("nodeclaim-created").first(t).Seconds < run.log.of("deleting").first(t).Seconds
		}
		assert.True(t, launchedFirst("{at: 20s, cordon: {nodes: {}}}"))
		assert.False(t, launchedFirst("{at: 20s, cordon: {nodes: {}}}", "{at: 40s, uncordon: {nodes: {}}}"))
	})
}

func TestAShortageIsBlamedOnlyWhereItIsTheCause(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().events("{at: 0s, shortage: {for: 2m}}", "{at: 0s, drift: {}}").run(t, engine)
		assert.Equal(t, []string{"nodepool/default"}, run.log.of("blocked").values("capacity")[:1])
		assert.Zero(t, run.waited("unschedulable", "nodepool/default"))

		// No new node takes web's pods, before the other pool's launch fails and after.
		run = threeNodes().withBatchPool().events(patch("0s", "nodepool/default", "{spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}}"),
			"{at: 1m, shortage: {for: 2m}}", "{at: 1m, scale: {target: deployment/job, replicas: 3}}").run(t, engine)
		require.Positive(t, run.Summary.FailedLaunches)
		assert.Zero(t, run.waited("capacity", "nodepool/default"))
	})
}

func TestAStaticPoolReplacesAFailedClaimOnceItIsGone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set("karpenter.featureGates={StaticCapacity: true}", pool+"replicas=3", "duration=30s").
			events("{at: 0s, shortage: {}}", "{at: 1s, delete: {nodes: {count: 1}}}").run(t, engine)
		claims := run.log.of("nodeclaim-created")
		require.Greater(t, len(claims), 1)
		gone := run.log.about(claims[0].Name).of("gone").first(t).Seconds
		assertBetween(t, gone, gone+0.1, claims[1].Seconds, "the second claim")
	})
}

func TestAStaticClaimMayTakeATypeThatWasHiddenWhenItWasMade(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// The first launch hides c4 and takes the only token. The next token comes once c4 shows again.
		run := threeNodes().allowing("c4, c8").
			set("karpenter.featureGates={StaticCapacity: true}", pool+"replicas=3", "cloud.createFleetLimit={burst: 1, perSecond: 0.005}").
			events("{at: 0s, shortage: {instanceType: c4, for: 10s}}",
				"{at: 1s, scale: {target: nodepool/default, replicas: 4}}", "{at: 20s, scale: {target: nodepool/default, replicas: 5}}").run(t, engine)
		assert.Equal(t, []string{"c8", "c4"}, run.log.of("launched").values("type"))
	})
}

// #2984 of kubernetes-sigs/karpenter, and #7595 of aws/karpenter-provider-aws.
func TestTheEnginesEndAlikeWhenLimitsOrAStartupTaintHoldARollout(t *testing.T) {
	t.Parallel()
	for remedy, s := range map[string]story{
		"limits.cpu is 11 and 12 are in use; raise it to 16": threeNodes().set(pool + "limits={cpu: 11}"),
		"Nothing removes the startup taint cni":              threeNodes().set(startupTaint("default", "never")...),
	} {
		real, fast := s.run(t, "karpenter"), s.run(t, "fast")
		for _, run := range []played{real, fast} {
			assert.Equal(t, result.Stuck, run.Outcome)
			assertWarns(t, run.Remedies, remedy)
		}
		assert.Equal(t, real.Blockers, fast.Blockers)
		assert.Equal(t, real.Summary.FinalNodes, fast.Summary.FinalNodes)
		assert.Equal(t, real.starts("Drifted"), fast.starts("Drifted"))
	}
}
