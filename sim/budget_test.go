package sim_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

// roomy is a rollout that only the budget holds back. With pods ordered by node, no
// candidate's pods are planned onto the booting replacement of an earlier one.
func roomy(nodes int) story {
	return threeNodes().sized(nodes, 1).set(webPod+"spec.containers[0].resources.requests.cpu=4", "podAges=byNode")
}

func TestBudgetLimitsConcurrency(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for list, want := range map[string]int{
			`[{nodes: "2"}]`:                                   2,
			`[{nodes: "10%"}]`:                                 1, // rounded up
			`[{nodes: "3"}, {nodes: "2"}]`:                     2,
			`[{nodes: "3"}, {nodes: "0", reasons: [Empty]}]`:   3,
			`[{nodes: "3"}, {nodes: "1", reasons: [Drifted]}]`: 1,
		} {
			// A static pool, because it starts all that it may.
			run := roomy(4).set("karpenter.featureGates={StaticCapacity: true}", pool+"replicas=4", budgets+list).run(t, engine)
			assert.Equal(t, want, run.Summary.MaxConcurrentDisruptions, list)
			assert.Equal(t, 4, run.Summary.NodesReplaced, list)
		}
		run := roomy(5).set(budgets+`[{nodes: "2"}]`, "workloads[0].shutdown=30s").run(t, engine)
		assert.Equal(t, 2, run.Summary.MaxConcurrentDisruptions, "a pool that follows its pods")
	})
}

func TestScheduledBudgetHoldsDriftUntilItEnds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		const freeze = `[{nodes: "1"}, {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h, reasons: [%s]}]`
		monday := threeNodes().set("start=2026-01-05T16:00:00Z")

		run := monday.set(budgets+fmt.Sprintf(freeze, "Drifted")).run(t, engine)
		assertBetween(t, 3600, 3600+poll+slack, run.starts("Drifted")[0], "the first start")
		assert.InDelta(t, 3600, run.waited("schedule", "nodepool/default"), poll+slack)

		run = monday.set(budgets+fmt.Sprintf(freeze, "Underutilized")).run(t, engine)
		assertBetween(t, 0, poll+slack, run.starts("Drifted")[0], "the first start under another reason's freeze")

		run = monday.set(budgets+fmt.Sprintf(freeze, "Drifted"), "start=2026-01-10T16:00:00Z").run(t, engine)
		assertBetween(t, 0, poll+slack, run.starts("Drifted")[0], "the first start on a Saturday")
	})
}

// kubernetes-sigs/karpenter#1866: the schedule passes the CRD and then fails to parse.
func TestBrokenScheduleBlocksThePool(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(budgets+`[{nodes: "1"}, {nodes: "2", schedule: "0 0 * * sat-sun", duration: 1h}]`).run(t, engine)
		assert.Equal(t, result.Stuck, run.Outcome)
		assert.Zero(t, run.Summary.NodesLaunched)
		assert.Equal(t, []result.Blocker{{Cause: "schedule", Object: "nodepool/default"}}, run.Blockers)
		assertWarns(t, run.Warnings, "sat-sun")
	})
}

func TestWindowPacing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// Replacements are over 30 s and under a minute apart, so a window holds up to two.
		run := threeNodes().sized(5, 2).set("karpenter.driftInterval=10m").run(t, engine)
		perWindow := map[int]int{}
		for _, at := range run.starts("Drifted") {
			assertBetween(t, 0, 60+slack, math.Mod(at, 600), "a start's place in its interval")
			perWindow[int(at/600)]++
		}
		assert.Equal(t, map[int]int{0: 2, 1: 2, 2: 1}, perWindow)
		assert.Equal(t, new(2), run.Summary.MaxStartsPerInterval)
		assert.Equal(t, "interval", run.Waits[0].Cause)
		assert.Empty(t, run.WhatIf)

		run = threeNodes().set("karpenter.driftInterval=10m", "cloud.latency.register=1m").run(t, engine)
		assert.InDeltaSlice(t, []float64{0, 600, 1200}, run.starts("Drifted"), poll+slack)
		assert.Equal(t, new(1), run.Summary.MaxStartsPerInterval)
	})
}

func TestCooldownPacing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for budget := 1; budget <= 2; budget++ {
			run := roomy(4).set(fmt.Sprintf("karpenter={driftInterval: 7m, pacing: cooldown, budget: %d}", budget)).run(t, engine)
			starts := run.starts("Drifted")
			require.Len(t, starts, 4)
			for i := budget; i < len(starts); i++ {
				assert.GreaterOrEqual(t, starts[i]-starts[i-budget], 420.0)
			}
			assertBetween(t, 420, 420+poll+slack, starts[budget]-starts[0], "the first cooldown")
			assert.Equal(t, &budget, run.Summary.MaxStartsPerInterval)
			assert.Equal(t, "interval", run.Waits[0].Cause)
			assert.Equal(t, []string{"cooldown pacing"}, run.WhatIf)
		}
	})
}

func TestPrintedBudgetsGiveTheSameRolloutWhenDeployed(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for _, interval := range []string{"5m", "2h"} {
			slow := threeNodes().set("cloud.latency.register={min: 50s, max: 70s}", "start=2026-01-05T13:58:30Z")
			paced := slow.set("karpenter={budget: 2, driftInterval: "+interval+"}").run(t, engine)
			printed, err := json.Marshal(paced.Budgets["default"])
			require.NoError(t, err)
			deployed := slow.set(budgets+string(printed)).run(t, engine)

			require.Equal(t, "interval", paced.Waits[0].Cause)
			assert.Equal(t, paced.rollout(t), deployed.rollout(t))
			assertSameLog(t, paced.log.happenings(), deployed.log.happenings())
		}
	})
}

func TestIntervalDoesNotHoldBackConsolidation(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for _, pacing := range []string{"window", "cooldown"} {
			run := threeNodes().consolidating("WhenEmpty", "0s").set("karpenter={driftInterval: 1h, pacing: "+pacing+"}").
				events("{at: 2m, scale: {target: deployment/web, replicas: 0}}").run(t, engine)
			assert.Len(t, run.starts("Empty"), 3, pacing)
		}
	})
}
