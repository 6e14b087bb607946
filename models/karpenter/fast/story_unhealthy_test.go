package fast_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

// Karpenter's waits, in seconds.
const (
	repairAfter = 1800
	repairPoll  = 300
	stuckAfter  = 60
	podGrace    = 30
)

func TestAnUnhealthyNodeUsesUpTheBudget(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		const drift = "{at: 1m, drift: {}}"
		// The node holds the only place in the budget, and so is not itself replaced.
		run := ThreeNodes().Events(Failing("0s", 1, "notReady"), drift).Run(t, engine)
		AssertStuck(t, run, "unhealthy", "nodepool/default")
		assert.Empty(t, run.Starts("Drifted"))

		run = ThreeNodes().Events(Failing("0s", 1, "notReady, for: 4m"), drift).Run(t, engine)
		AssertBetween(t, 240, 240+Poll+Slack, run.Starts("Drifted")[0], "the first start")
		assert.InDelta(t, 180, run.Waited("unhealthy", "nodepool/default"), Poll+Slack)

		run = ThreeNodes().Set("karpenter.budget=2").Events(Failing("0s", 1, "notReady"), drift).Run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced, "with one place to spare")
	})
}

func TestADeletedNodeGoesOutsideTheBudgetAndUsesItUp(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(WebPod+"spec.terminationGracePeriodSeconds=200", "workloads[0].shutdown=2m").
			Events("{at: 0s, delete: {nodes: {count: 2}}}", "{at: 10s, drift: {}}").Run(t, engine)
		require.Len(t, run.Log.Of("pod-evicted").Where(func(e result.Event) bool { return e.Seconds < Slack }), 4, "before any replacement")
		AssertBetween(t, 120, 120+Poll+2*Slack, run.Starts("Drifted")[0], "the third node's start")
		assert.Contains(t, run.Log.Of("blocked").Values("interruption"), "nodepool/default")
	})
}

func TestADrainGivesUpOnPodsThatASilentKubeletNeverEnds(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Sized(1, 2).Events(Failing("0s", 1, "unreachable"), "{at: 100s, delete: {nodes: {}}}").Run(t, engine)
		assert.InDelta(t, 100+podGrace+stuckAfter, run.Log.Of("drained").First(t).Seconds, 2*Slack)
		assert.Greater(t, run.Log.Of("pod-gone").First(t).Seconds, run.Log.Of("node-gone").First(t).Seconds)
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestAReclaimedInstanceEndsADrainThatAPDBHolds(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := OnSpot().Sized(1, 2).Add(PDB("web", "web", "maxUnavailable: 0")).
			Events("{at: 0s, interruptSpot: {nodes: {count: 1}}}").Run(t, engine)
		assert.Empty(t, run.Log.Of("drained"))
		assert.Zero(t, run.Summary.Evictions)
		assert.InDelta(t, run.Log.Of("node-not-ready").First(t).Seconds, run.Log.Of("node-gone").First(t).Seconds, Slack)
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

// The cloud controller is usually first to notice. Here the instance goes just before Karpenter's
// own look, which comes every two minutes from its start 5 s before the run's.
func TestAClaimWhoseInstanceHasVanishedIsCollected(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		const look = 2*120 - 5
		run := OnSpot().Sized(1, 2).Set("karpenter.interruptionQueue=false").Events(Failing("0s", 1, "notReady"),
			fmt.Sprintf("{at: %ds, interruptSpot: {nodes: {count: 1}}}", look-SpotNotice-Terminate)).Run(t, engine)
		AssertBetween(t, look+0.01, look+0.1, run.Log.Of("deleting").First(t).Seconds, "the deletion, an API call after the look")
		assert.Equal(t, "instance-gone", Detail(run.Log.Of("removal-requested").First(t), "reason"))
	})
}

func TestACommandIsGivenUpWhenItsReplacementIsDeleted(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// The replacement is the only c8, and has joined by 40s.
		run := ThreeNodes().Sized(1, 2).Set("cloud.latency.ready=1m").Events(
			Patch("0s", "nodepool/default", "{spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c8]}]}}}}"),
			"{at: 40s, delete: {nodes: {instanceType: c8}}}").Run(t, engine)
		assert.InDelta(t, run.Log.Of("gone").First(t).Seconds, run.Log.Of("disruption-reason-cleared").First(t).Seconds, Slack)
		assert.Len(t, run.Starts("Drifted"), 2)
		assert.Equal(t, 1, run.Summary.NodesReplaced)
	})
}

func TestACandidateThatIsDeletedLeavesItsReplacementToItsPods(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Sized(1, 2).Set("cloud.latency.register=2m").Events("{at: 0s, drift: {}}", "{at: 30s, delete: {nodes: {}}}").Run(t, engine)
		assert.Less(t, run.Log.Of("gone").First(t).Seconds, run.Log.Of("node-created").First(t).Seconds)
		assert.Equal(t, 1, run.Summary.NodesLaunched)
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestRepairComesAfter30MinutesAndHeedsNoPDB(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// The pods tolerate every NoExecute taint, so that only the repair moves them.
		s := Repairing(3).Add(PDB("web", "web", "maxUnavailable: 0")).Set(WebPod+"spec.tolerations=[{operator: Exists, effect: NoExecute}]", WebPod+DoNotDisrupt+"true")
		for _, mode := range []string{"notReady", "unreachable"} {
			run := s.Events(Failing("1m", 1, mode)).Run(t, engine)
			repair := run.Log.Of("removal-requested").With("reason=repair").First(t)
			assert.InDelta(t, run.Log.Of("node-not-ready").First(t).Seconds+repairAfter, repair.Seconds, Slack)
			assert.Equal(t, []string{"1", "1"}, run.Log.Of("pod-deleted").Values("grace"))
			assert.Equal(t, result.Settled, run.Outcome)
		}
		assert.Empty(t, s.Events(Failing("1m", 1, "notReady, for: 29m")).Run(t, engine).Log.Of("removal-requested"))
	})
}

func TestRepairWaitsWhileOverAFifthOfThePoolIsUnhealthy(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		repairs := func(nodes int, events ...string) []float64 {
			// With no pods to move, no replacement changes the size of the pool.
			run := Repairing(nodes).Sized(nodes, 0).Set("nodes[0].pods=null").Events(events...).Run(t, engine)
			return run.Log.Of("removal-requested").With("reason=repair").Times()
		}
		two := Failing("0s", 2, "notReady")
		assert.Empty(t, repairs(5, two))
		assert.Len(t, repairs(6, two), 2, "a fifth of six is rounded up")

		late := repairs(5, two, "{at: 36m, delete: {nodes: {count: 1}}}")
		require.Len(t, late, 1)
		assert.InDelta(t, repairAfter+2*repairPoll, late[0], Slack)
	})
}

func TestPodsAreNotPlannedOntoANodeThatHasBeenCordoned(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		half := ThreeNodes().Sized(2, 1)
		launchedFirst := func(events ...string) bool {
			run := half.Events(append(events, "{at: 1m, drift: {}}")...).Run(t, engine)
			return run.Log.Of("nodeclaim-created").First(t).Seconds < run.Log.Of("deleting").First(t).Seconds
		}
		assert.True(t, launchedFirst("{at: 20s, cordon: {nodes: {}}}"))
		assert.False(t, launchedFirst("{at: 20s, cordon: {nodes: {}}}", "{at: 40s, uncordon: {nodes: {}}}"))
	})
}

func TestAShortageIsBlamedOnlyWhereItIsTheCause(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Events("{at: 0s, shortage: {for: 2m}}", "{at: 0s, drift: {}}").Run(t, engine)
		assert.Equal(t, []string{"nodepool/default"}, run.Log.Of("blocked").Values("capacity")[:1])
		assert.Zero(t, run.Waited("unschedulable", "nodepool/default"))

		// No new node takes web's pods, before the other pool's launch fails and after.
		run = ThreeNodes().WithBatchPool().Events(Patch("0s", "nodepool/default", "{spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}}"),
			"{at: 1m, shortage: {for: 2m}}", "{at: 1m, scale: {target: deployment/job, replicas: 3}}").Run(t, engine)
		require.Positive(t, run.Summary.FailedLaunches)
		assert.Zero(t, run.Waited("capacity", "nodepool/default"))
	})
}

func TestAStaticPoolReplacesAFailedClaimOnceItIsGone(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=3", "duration=30s").
			Events("{at: 0s, shortage: {}}", "{at: 1s, delete: {nodes: {count: 1}}}").Run(t, engine)
		claims := run.Log.Of("nodeclaim-created")
		require.Greater(t, len(claims), 1)
		gone := run.Log.About(claims[0].Name).Of("gone").First(t).Seconds
		AssertBetween(t, gone, gone+0.1, claims[1].Seconds, "the second claim")
	})
}

func TestAStaticClaimMayTakeATypeThatWasHiddenWhenItWasMade(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// The first launch hides c4 and takes the only token. The next token comes once c4 shows again.
		run := ThreeNodes().Allowing("c4, c8").
			Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=3", "cloud.createFleetLimit={burst: 1, perSecond: 0.005}").
			Events("{at: 0s, shortage: {instanceType: c4, for: 10s}}",
				"{at: 1s, scale: {target: nodepool/default, replicas: 4}}", "{at: 20s, scale: {target: nodepool/default, replicas: 5}}").Run(t, engine)
		assert.Equal(t, []string{"c8", "c4"}, run.Log.Of("launched").Values("type"))
	})
}

// #2984 of kubernetes-sigs/karpenter, and #7595 of aws/karpenter-provider-aws.
func TestTheEnginesEndAlikeWhenLimitsOrAStartupTaintHoldARollout(t *testing.T) {
	t.Parallel()
	for remedy, s := range map[string]Story{
		"limits.cpu is 11 and 12 are in use; raise it to 16": ThreeNodes().Set(Pool + "limits={cpu: 11}"),
		"Nothing removes the startup taint cni":              ThreeNodes().Set(StartupTaint("default", "never")...),
	} {
		real, fast := s.Run(t, "karpenter"), s.Run(t, "fast")
		for _, run := range []Played{real, fast} {
			assert.Equal(t, result.Stuck, run.Outcome)
			AssertWarns(t, run.Remedies, remedy)
		}
		assert.Equal(t, real.Blockers, fast.Blockers)
		assert.Equal(t, real.Summary.FinalNodes, fast.Summary.FinalNodes)
		assert.Equal(t, real.Starts("Drifted"), fast.Starts("Drifted"))
	}
}
