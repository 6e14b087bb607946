package sim_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

// Each test replays a complaint from the issues of kubernetes-sigs/karpenter or, where it
// says so, of aws/karpenter-provider-aws. The reports give no manifests, so these are invented.

const (
	hour = 3600.0
	day  = 24 * hour
)

func gaps(times []float64) (between []float64) {
	for i := 1; i < len(times); i++ {
		between = append(between, times[i]-times[i-1])
	}
	return between
}

// #1052: replacements about five minutes apart were taken for the 5-minute drift recheck.
func TestGapFollowsStartUpAndNotTheRecheck(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		jvm := threeNodes().sized(4, 2).add(pdb("web", "web", "maxUnavailable: 1")).set("workloads[0].startup=2m")
		run := jvm.run(t, engine)
		for _, gap := range gaps(run.starts("Drifted")) {
			assertBetween(t, boot+2*120, boot+2*120+taintPass+3*poll, gap, "a launch and two pods' starts")
		}
		assert.InDelta(t, run.rollout(t), jvm.set("karpenter.recheckInterval=30m").run(t, engine).rollout(t), poll)

		quicker := jvm.set("workloads[0].startup=1m").run(t, engine)
		assert.InDelta(t, 2*60, run.Pace.GapSeconds-quicker.Pace.GapSeconds, 2*poll)
	})
}

// #1052 asks for a longer interval.
func TestIntervalBuysWarmPodsWithRolloutTime(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		jvm := threeNodes().sized(4, 2).add(pdb("web", "web", "maxUnavailable: 1")).set("workloads[0].startup=2m", "workloads[0].warmup=8m")
		hurried, paced := jvm.run(t, engine), jvm.set("karpenter.driftInterval=15m").run(t, engine)
		assert.Equal(t, []int{7, 7}, []int{hurried.web().MinReady, paced.web().MinReady}, "the PDB holds either way")
		assert.LessOrEqual(t, hurried.web().MinWarm, 4)
		assert.Equal(t, 6, paced.web().MinWarm, "only one node's pods are cold at a time")
		assert.Less(t, hurried.rollout(t), 20*60.0)
		assertBetween(t, 45*60, 50*60, paced.rollout(t), "three intervals and one replacement")
	})
}

// #1350: a budget of 100% in a 10-minute window, yet only a few nodes at a time.
func TestFullBudgetIsNotReached(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		nodes := map[string]int{"fast": 36, "karpenter": 12}[engine] // the real controllers take too long over 36
		run := threeNodes().sized(nodes, 8).set(webPod+"spec.containers[0].resources.requests.cpu=500m",
			budgets+`[{nodes: "100%"}, {nodes: "0", schedule: "10 0 * * *", duration: 23h50m}]`).run(t, engine)
		c := run.Concurrency["default"]
		assert.Equal(t, nodes, c.PeakAllowed)
		assertBetween(t, 1, 4, float64(c.Peak), "nodes at once")
		assert.Equal(t, run.Summary.MaxConcurrentDisruptions, c.Peak)
		assert.Less(t, c.Mean, c.MeanAllowed/3)
		assert.Equal(t, &result.Blocker{Cause: "replacement", Object: "nodepool/default"}, c.Gap)
		assertWarns(t, run.Warnings, "open for 10m")
	})
}

// #1089: a budget of 1, and of 0 for all but a minute a day.
func TestOneNodeADay(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		nodes := map[string]int{"fast": 15, "karpenter": 4}[engine]
		daily := threeNodes().sized(nodes, 2).set(budgets + `[{nodes: "1"}, {nodes: "0", schedule: "@daily", duration: 1439m}]`)
		perDay := func(run played) []int {
			counts := make([]int, int(run.rollout(t)/day)+1)
			for _, at := range run.starts("Drifted") {
				counts[int((at-slack)/day)]++
				assert.GreaterOrEqual(t, math.Mod(at-slack, day), day-60-slack, "a start outside the last minute")
			}
			return slices.DeleteFunc(counts, func(n int) bool { return n == 0 })
		}
		run := daily.set("cloud.latency.register=1m").run(t, engine)
		assert.Equal(t, slices.Repeat([]int{1}, nodes), perDay(run))
		assert.InDelta(t, float64(nodes)*day, run.rollout(t), 120)
		assert.Equal(t, "schedule", run.Waits[0].Cause)
		assertWarns(t, run.Warnings, "no quota")

		assert.Equal(t, []int{2, 2}, perDay(daily.sized(4, 2).run(t, engine)), "when a replacement takes about 30s")
	})
}

// #1438 and #2218: one node, @hourly, for 1h, was meant as one node an hour.
func TestBudgetIsNotARate(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(budgets+`[{nodes: "1", schedule: "@hourly", duration: 1h}]`).run(t, engine)
		require.Len(t, run.starts("Drifted"), 3)
		assert.LessOrEqual(t, slices.Max(gaps(run.starts("Drifted"))), float64(boot+taintPass+shutdown+2*poll))
		assert.Equal(t, 1, run.Summary.MaxConcurrentDisruptions)
		assertWarns(t, run.Warnings, "not a rate")
	})
}

// #2183: the only budget is for Monday nights, and an AMI comes out on a Thursday.
func TestNoLimitOutsideEveryWindow(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		mondays := roomy(5).set(budgets + `[{nodes: "35%", schedule: "0 1 * * mon", duration: 4h}]`).events("{at: 0s, releaseAMI: {}}")
		monday := mondays.set("start=2026-01-05T01:00:00Z").run(t, engine)
		assert.Less(t, monday.Summary.MaxConcurrentDisruptions, 4)

		thursday := mondays.set("start=2026-01-08T12:00:00Z").run(t, engine)
		assert.GreaterOrEqual(t, thursday.Summary.MaxConcurrentDisruptions, 4, "one may wait for a node that is booting")
		assert.Equal(t, 5, thursday.Concurrency["default"].PeakAllowed)
		assert.LessOrEqual(t, thursday.web().MinReady, 1)
		assertWarns(t, thursday.Warnings, "no limit at all")
	})
}

// #1866: the schedule passes the CRD and then fails to parse.
func TestScheduleThatFailsToParseIsNamed(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		weekends := func(days string) played {
			return threeNodes().set(budgets+`[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * `+days+`", duration: 24h}]`).run(t, engine)
		}
		run := weekends("sat-sun")
		assertStuck(t, run, "schedule", "nodepool/default")
		assert.Equal(t, map[string]result.Concurrency{"default": {}}, run.Concurrency, "a budget of 0, on a Monday")
		assertWarns(t, run.Warnings, `"0 0 * * sat-sun"`)
		assertWarns(t, run.Remedies, `"0 0 * * sat-sun"`)
		assert.Equal(t, result.Settled, weekends("sat,sun").Outcome)
	})
}

// #1176: with many slow pods on each node, drift waits on PDBs for hours.
func TestRolloutGrowsWithStartUpAndPodsPerNode(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		dense := threeNodes().add(pdb("web", "web", "maxUnavailable: 1")).set(budgets + `[{nodes: "100%"}]`)
		for _, c := range []struct {
			podsEach     int
			cpu, startup string
			seconds      float64
		}{{2, "2", "3m", 180}, {8, "500m", "3m", 180}, {8, "500m", "9m", 540}} {
			run := dense.sized(2, c.podsEach).set(webPod+"spec.containers[0].resources.requests.cpu="+c.cpu, "workloads[0].startup="+c.startup).run(t, engine)
			// The last pod's start is not waited for.
			waits := float64(2*c.podsEach - 1)
			assertBetween(t, waits*c.seconds, waits*(c.seconds+2*poll)+2*(boot+taintPass+terminate), run.rollout(t), "one start after another")
			assert.Equal(t, "pdb/default/web", run.Waits[0].Object)
			if run.rollout(t) > 2*hour {
				assertWarns(t, run.Warnings, "default/web (16 pods, 1 at a time: about 2h24m)")
			}
		}
	})
}

// #1076 and #1599: Karpenter starts the new node first, but not the new pod.
func TestSingleReplicaIsDownOrStuck(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		single := threeNodes().sized(1, 1).set("workloads[0].imagePull=30s", "workloads[0].startup=90s")
		run := single.run(t, engine)
		assert.InDelta(t, 30+90, run.web().OutageSeconds, 2*slack)
		assertWarns(t, run.Warnings, "A single replica is down")

		sleepy := single.set("workloads[0].preStop=25s").run(t, engine)
		assert.InDelta(t, run.web().OutageSeconds, sleepy.web().OutageSeconds, slack, "a preStop sleep")
		assertWarns(t, sleepy.Warnings, "preStop")

		run = single.add(pdb("web", "web", "minAvailable: 1")).run(t, engine)
		assertStuck(t, run, "pdb", "pdb/default/web")
		assert.Zero(t, run.web().OutageSeconds)
		assertWarns(t, run.Warnings, "allow no eviction")
		assertWarns(t, run.Remedies, "needs 1 Ready of 1")
	})
}

// #623: an evicted pod lands on a node that is next to go.
func TestReplicaIsEvictedAgainWhenOldNodesHaveRoom(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		assert.InDelta(t, 1, threeNodes().sized(4, 2).run(t, engine).web().EvictionsPerReplica, 0, "full nodes")
		assert.Greater(t, threeNodes().sized(4, 1).run(t, engine).web().EvictionsPerReplica, 1.0, "half-empty nodes")
	})
}

// aws/karpenter-provider-aws#7122: nodes go at the weekend although the budgets allow none.
func TestExpiryOvertakesAWeekdayRollout(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// One node goes on Friday. The others reach the default 720h at noon on Saturday.
		run := threeNodes().set("start=2026-01-09T23:59:40Z", template+"expireAfter=null", "nodes[0].age=708h",
			budgets+`[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * sat", duration: 48h}]`).run(t, engine)
		assert.Len(t, run.starts("Drifted"), 1)
		assertBetween(t, 12*hour, 12*hour+120, run.rollout(t), "the rollout, which would else end on Monday")
		assert.Equal(t, 2, run.Concurrency["default"].Peak, "above the budget")
		assert.Equal(t, 2, run.web().MinReady, "no replacement was launched first")
		assertWarns(t, run.Warnings, "nodepool/default (720h)")
		assertWarns(t, run.Warnings, "reached their expireAfter")
	})
}
