package sim_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

// Each test replays a complaint from the issues of kubernetes-sigs/karpenter or, where it
// says so, of aws/karpenter-provider-aws. The reports give no manifests, so these are invented.

const day = 24 * Hour

// #1052: replacements about five minutes apart were taken for the 5-minute drift recheck.
func TestGapFollowsStartUpAndNotTheRecheck(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		jvm := ThreeNodes().Sized(4, 2).Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=2m")
		run := jvm.Run(t, engine)
		for _, gap := range Gaps(run.Starts("Drifted")) {
			AssertBetween(t, Boot+2*120, Boot+2*120+TaintPass+3*Poll, gap, "a launch and two pods' starts")
		}
		assert.InDelta(t, run.Rollout(t), jvm.Set("karpenter.recheckInterval=30m").Run(t, engine).Rollout(t), Poll)

		quicker := jvm.Set("workloads[0].startup=1m").Run(t, engine)
		assert.InDelta(t, 2*60, run.Pace.GapSeconds-quicker.Pace.GapSeconds, 2*Poll)
	})
}

// #1052 asks for a longer interval.
func TestIntervalBuysWarmPodsWithRolloutTime(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		jvm := ThreeNodes().Sized(4, 2).Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=2m", "workloads[0].warmup=8m")
		hurried, paced := jvm.Run(t, engine), jvm.Set("karpenter.driftInterval=15m").Run(t, engine)
		assert.Equal(t, []int{7, 7}, []int{hurried.Web().MinReady, paced.Web().MinReady}, "the PDB holds either way")
		assert.LessOrEqual(t, hurried.Web().MinWarm, 4)
		assert.Equal(t, 6, paced.Web().MinWarm, "only one node's pods are cold at a time")
		assert.Less(t, hurried.Rollout(t), 20*60.0)
		AssertBetween(t, 45*60, 50*60, paced.Rollout(t), "three intervals and one replacement")
	})
}

// #1350: a budget of 100% in a 10-minute window, yet only a few nodes at a time.
func TestFullBudgetIsNotReached(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		nodes := map[string]int{"fast": 36, "karpenter": 12}[engine] // the real controllers take too long over 36
		run := ThreeNodes().Sized(nodes, 8).Set(WebPod+"spec.containers[0].resources.requests.cpu=500m",
			Budgets+`[{nodes: "100%"}, {nodes: "0", schedule: "10 0 * * *", duration: 23h50m}]`).Run(t, engine)
		c := run.Concurrency["default"]
		assert.Equal(t, nodes, c.PeakAllowed)
		AssertBetween(t, 1, 4, float64(c.Peak), "nodes at once")
		assert.Equal(t, run.Summary.MaxConcurrentDisruptions, c.Peak)
		assert.Less(t, c.Mean, c.MeanAllowed/3)
		assert.Equal(t, &result.Blocker{Cause: "replacement", Object: "nodepool/default"}, c.Gap)
		AssertWarns(t, run.Warnings, "open for 10m")
	})
}

// #1089: a budget of 1, and of 0 for all but a minute a day.
func TestOneNodeADay(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		nodes := map[string]int{"fast": 15, "karpenter": 4}[engine]
		daily := ThreeNodes().Sized(nodes, 2).Set(Budgets + `[{nodes: "1"}, {nodes: "0", schedule: "@daily", duration: 1439m}]`)
		perDay := func(run Played) []int {
			counts := make([]int, int(run.Rollout(t)/day)+1)
			for _, at := range run.Starts("Drifted") {
				counts[int((at-Slack)/day)]++
				assert.GreaterOrEqual(t, math.Mod(at-Slack, day), day-60-Slack, "a start outside the last minute")
			}
			return slices.DeleteFunc(counts, func(n int) bool { return n == 0 })
		}
		run := daily.Set("cloud.latency.register=1m").Run(t, engine)
		assert.Equal(t, slices.Repeat([]int{1}, nodes), perDay(run))
		assert.InDelta(t, float64(nodes)*day, run.Rollout(t), 120)
		assert.Equal(t, "schedule", run.Waits[0].Cause)
		AssertWarns(t, run.Warnings, "no quota")

		assert.Equal(t, []int{2, 2}, perDay(daily.Sized(4, 2).Run(t, engine)), "when a replacement takes about 30s")
	})
}

// #1438 and #2218: one node, @hourly, for 1h, was meant as one node an hour.
func TestBudgetIsNotARate(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(Budgets+`[{nodes: "1", schedule: "@hourly", duration: 1h}]`).Run(t, engine)
		require.Len(t, run.Starts("Drifted"), 3)
		assert.LessOrEqual(t, slices.Max(Gaps(run.Starts("Drifted"))), float64(Boot+TaintPass+Shutdown+2*Poll))
		assert.Equal(t, 1, run.Summary.MaxConcurrentDisruptions)
		AssertWarns(t, run.Warnings, "not a rate")
	})
}

// #2183: the only budget is for Monday nights, and an AMI comes out on a Thursday.
func TestNoLimitOutsideEveryWindow(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		mondays := Roomy(5).Set(Budgets + `[{nodes: "35%", schedule: "0 1 * * mon", duration: 4h}]`).Events("{at: 0s, releaseAMI: {}}")
		monday := mondays.Set("start=2026-01-05T01:00:00Z").Run(t, engine)
		assert.Less(t, monday.Summary.MaxConcurrentDisruptions, 4)

		thursday := mondays.Set("start=2026-01-08T12:00:00Z").Run(t, engine)
		assert.GreaterOrEqual(t, thursday.Summary.MaxConcurrentDisruptions, 4, "one may wait for a node that is booting")
		assert.Equal(t, 5, thursday.Concurrency["default"].PeakAllowed)
		assert.LessOrEqual(t, thursday.Web().MinReady, 1)
		AssertWarns(t, thursday.Warnings, "no limit at all")
	})
}

// #1866: the schedule passes the CRD and then fails to parse.
func TestScheduleThatFailsToParseIsNamed(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		weekends := func(days string) Played {
			return ThreeNodes().Set(Budgets+`[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * `+days+`", duration: 24h}]`).Run(t, engine)
		}
		run := weekends("sat-sun")
		AssertStuck(t, run, "schedule", "nodepool/default")
		assert.Equal(t, map[string]result.Concurrency{"default": {}}, run.Concurrency, "a budget of 0, on a Monday")
		AssertWarns(t, run.Warnings, `"0 0 * * sat-sun"`)
		AssertWarns(t, run.Remedies, `"0 0 * * sat-sun"`)
		assert.Equal(t, result.Settled, weekends("sat,sun").Outcome)
	})
}

// #1176: with many slow pods on each node, drift waits on PDBs for hours.
func TestRolloutGrowsWithStartUpAndPodsPerNode(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		dense := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Set(Budgets + `[{nodes: "100%"}]`)
		for _, c := range []struct {
			podsEach     int
			cpu, startup string
			seconds      float64
		}{{2, "2", "3m", 180}, {8, "500m", "3m", 180}, {8, "500m", "9m", 540}} {
			run := dense.Sized(2, c.podsEach).Set(WebPod+"spec.containers[0].resources.requests.cpu="+c.cpu, "workloads[0].startup="+c.startup).Run(t, engine)
			// The last pod's start is not waited for.
			waits := float64(2*c.podsEach - 1)
			AssertBetween(t, waits*c.seconds, waits*(c.seconds+2*Poll)+2*(Boot+TaintPass+Terminate), run.Rollout(t), "one start after another")
			assert.Equal(t, "pdb/default/web", run.Waits[0].Object)
			if run.Rollout(t) > 2*Hour {
				AssertWarns(t, run.Warnings, "default/web (16 pods, 1 at a time: about 2h24m)")
			}
		}
	})
}

// #1076 and #1599: Karpenter starts the new node first, but not the new pod.
func TestSingleReplicaIsDownOrStuck(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		single := ThreeNodes().Sized(1, 1).Set("workloads[0].imagePull=30s", "workloads[0].startup=90s")
		run := single.Run(t, engine)
		assert.InDelta(t, 30+90, run.Web().OutageSeconds, 2*Slack)
		AssertWarns(t, run.Warnings, "A single replica is down")

		sleepy := single.Set("workloads[0].preStop=25s").Run(t, engine)
		assert.InDelta(t, run.Web().OutageSeconds, sleepy.Web().OutageSeconds, Slack, "a preStop sleep")
		AssertWarns(t, sleepy.Warnings, "preStop")

		run = single.Add(PDB("web", "web", "minAvailable: 1")).Run(t, engine)
		AssertStuck(t, run, "pdb", "pdb/default/web")
		assert.Zero(t, run.Web().OutageSeconds)
		AssertWarns(t, run.Warnings, "allow no eviction")
		AssertWarns(t, run.Remedies, "needs 1 Ready of 1")
	})
}

// #623: an evicted pod lands on a node that is next to go.
func TestReplicaIsEvictedAgainWhenOldNodesHaveRoom(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		assert.InDelta(t, 1, ThreeNodes().Sized(4, 2).Run(t, engine).Web().EvictionsPerReplica, 0, "full nodes")
		assert.Greater(t, ThreeNodes().Sized(4, 1).Run(t, engine).Web().EvictionsPerReplica, 1.0, "half-empty nodes")
	})
}

// aws/karpenter-provider-aws#7122: nodes go at the weekend although the budgets allow none.
func TestExpiryOvertakesAWeekdayRollout(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// One node goes on Friday. The others reach the default 720h at noon on Saturday.
		run := ThreeNodes().Set("start=2026-01-09T23:59:40Z", Template+"expireAfter=null", "nodes[0].age=708h",
			Budgets+`[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * sat", duration: 48h}]`).Run(t, engine)
		assert.Len(t, run.Starts("Drifted"), 1)
		AssertBetween(t, 12*Hour, 12*Hour+120, run.Rollout(t), "the rollout, which would else end on Monday")
		assert.Equal(t, 2, run.Concurrency["default"].Peak, "above the budget")
		assert.Equal(t, 2, run.Web().MinReady, "no replacement was launched first")
		AssertWarns(t, run.Warnings, "nodepool/default (720h)")
		AssertWarns(t, run.Warnings, "reached their expireAfter")
	})
}
