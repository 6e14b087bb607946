package fast_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestBudgetLimitsConcurrency(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for list, want := range map[string]int{
			`[{nodes: "2"}]`:                                   2,
			`[{nodes: "10%"}]`:                                 1, // rounded up
			`[{nodes: "3"}, {nodes: "2"}]`:                     2,
			`[{nodes: "3"}, {nodes: "0", reasons: [Empty]}]`:   3,
			`[{nodes: "3"}, {nodes: "1", reasons: [Drifted]}]`: 1,
		} {
			// A static pool, because it starts all that it may.
			run := Roomy(4).Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=4", Budgets+list).Run(t, engine)
			assert.Equal(t, want, run.Summary.MaxConcurrentDisruptions, list)
			assert.Equal(t, 4, run.Summary.NodesReplaced, list)
		}
		run := Roomy(5).Set(Budgets+`[{nodes: "2"}]`, "workloads[0].shutdown=30s").Run(t, engine)
		assert.Equal(t, 2, run.Summary.MaxConcurrentDisruptions, "a pool that follows its pods")
	})
}

func TestScheduledBudgetHoldsDriftUntilItEnds(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		const freeze = `[{nodes: "1"}, {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h, reasons: [%s]}]`
		monday := ThreeNodes().Set("start=2026-01-05T16:00:00Z")

		run := monday.Set(Budgets+fmt.Sprintf(freeze, "Drifted")).Run(t, engine)
		AssertBetween(t, 3600, 3600+Poll+Slack, run.Starts("Drifted")[0], "the first start")
		assert.InDelta(t, 3600, run.Waited("schedule", "nodepool/default"), Poll+Slack)

		run = monday.Set(Budgets+fmt.Sprintf(freeze, "Underutilized")).Run(t, engine)
		AssertBetween(t, 0, Poll+Slack, run.Starts("Drifted")[0], "the first start under another reason's freeze")

		run = monday.Set(Budgets+fmt.Sprintf(freeze, "Drifted"), "start=2026-01-10T16:00:00Z").Run(t, engine)
		AssertBetween(t, 0, Poll+Slack, run.Starts("Drifted")[0], "the first start on a Saturday")
	})
}

// kubernetes-sigs/karpenter#1866: the schedule passes the CRD and then fails to parse.
func TestBrokenScheduleBlocksThePool(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(Budgets+`[{nodes: "1"}, {nodes: "2", schedule: "0 0 * * sat-sun", duration: 1h}]`).Run(t, engine)
		assert.Equal(t, result.Stuck, run.Outcome)
		assert.Zero(t, run.Summary.NodesLaunched)
		assert.Equal(t, []result.Blocker{{Cause: "schedule", Object: "nodepool/default"}}, run.Blockers)
		AssertWarns(t, run.Warnings, "sat-sun")
	})
}

func TestWindowPacing(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// Replacements are over 30 s and under a minute apart, so a window holds up to two.
		run := ThreeNodes().Sized(5, 2).Set("karpenter.driftInterval=10m").Run(t, engine)
		perWindow := map[int]int{}
		for _, at := range run.Starts("Drifted") {
			AssertBetween(t, 0, 60+Slack, math.Mod(at, 600), "a start's place in its interval")
			perWindow[int(at/600)]++
		}
		assert.Equal(t, map[int]int{0: 2, 1: 2, 2: 1}, perWindow)
		assert.Equal(t, new(2), run.Summary.MaxStartsPerInterval)
		assert.Equal(t, "interval", run.Waits[0].Cause)
		assert.Empty(t, run.WhatIf)

		run = ThreeNodes().Set("karpenter.driftInterval=10m", "cloud.latency.register=1m").Run(t, engine)
		assert.InDeltaSlice(t, []float64{0, 600, 1200}, run.Starts("Drifted"), Poll+Slack)
		assert.Equal(t, new(1), run.Summary.MaxStartsPerInterval)
	})
}

func TestCooldownPacing(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for budget := 1; budget <= 2; budget++ {
			run := Roomy(4).Set(fmt.Sprintf("karpenter={driftInterval: 7m, pacing: cooldown, budget: %d}", budget)).Run(t, engine)
			starts := run.Starts("Drifted")
			require.Len(t, starts, 4)
			for i := budget; i < len(starts); i++ {
				assert.GreaterOrEqual(t, starts[i]-starts[i-budget], 420.0)
			}
			AssertBetween(t, 420, 420+Poll+Slack, starts[budget]-starts[0], "the first cooldown")
			assert.Equal(t, &budget, run.Summary.MaxStartsPerInterval)
			assert.Equal(t, "interval", run.Waits[0].Cause)
			assert.Equal(t, []string{"cooldown pacing"}, run.WhatIf)
		}
	})
}

func TestPrintedBudgetsGiveTheSameRolloutWhenDeployed(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, interval := range []string{"5m", "2h"} {
			slow := ThreeNodes().Set("cloud.latency.register={min: 50s, max: 70s}", "start=2026-01-05T13:58:30Z")
			paced := slow.Set("karpenter={budget: 2, driftInterval: "+interval+"}").Run(t, engine)
			printed, err := json.Marshal(paced.Budgets["default"])
			require.NoError(t, err)
			deployed := slow.Set(Budgets+string(printed)).Run(t, engine)

			require.Equal(t, "interval", paced.Waits[0].Cause)
			assert.Equal(t, paced.Rollout(t), deployed.Rollout(t))
			AssertSameLog(t, paced.Log.Happenings(), deployed.Log.Happenings())
		}
	})
}

func TestIntervalDoesNotHoldBackConsolidation(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, pacing := range []string{"window", "cooldown"} {
			run := ThreeNodes().Consolidating("WhenEmpty", "0s").Set("karpenter={driftInterval: 1h, pacing: "+pacing+"}").
				Events("{at: 2m, scale: {target: deployment/web, replicas: 0}}").Run(t, engine)
			assert.Len(t, run.Starts("Empty"), 3, pacing)
		}
	})
}
