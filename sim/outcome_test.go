package sim_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func TestOutcomes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		t.Run("settled waits for warm pods", func(t *testing.T) {
			run := threeNodes().set("workloads[0].warmup=10m").run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome)
			assert.InDelta(t, slices.Max(run.log.of("pod-ready").times())+600, run.Summary.SimulatedSeconds, 0.002)
			assert.Equal(t, []int{4, 0}, []int{run.web().MinReady, run.web().MinWarm})
		})
		t.Run("settled waits for the last event", func(t *testing.T) {
			run := threeNodes().events("{at: 0s, drift: {}}", "{at: 1h, scale: {target: deployment/web, replicas: 8}}").run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome)
			assert.Equal(t, 4, run.Summary.FinalNodes)
			assert.Less(t, run.rollout(t), 300.0, "the later event is no part of the rollout")
		})
		t.Run("stuck", func(t *testing.T) {
			run := threeNodes().set(budgets+`[{nodes: "0"}]`).run(t, engine)
			assertStuck(t, run, "budget", "nodepool/default")
			assert.Less(t, run.Summary.SimulatedSeconds, 3600.0, "it does not wait for the timeout")
		})
		t.Run("timeout", func(t *testing.T) {
			run := threeNodes().set("timeout=1m").run(t, engine)
			assert.Equal(t, result.Timeout, run.Outcome)
			assert.Equal(t, 60.0, run.Summary.SimulatedSeconds)
			assert.Nil(t, run.Summary.RolloutSeconds)
			assert.Equal(t, []int{1, 2}, []int{run.Summary.NodesReplaced, run.Summary.NodesOutdated})
		})
		t.Run("duration", func(t *testing.T) {
			run := threeNodes().set("duration=1h").run(t, engine)
			assert.Equal(t, result.Duration, run.Outcome)
			assert.Equal(t, 3600.0, run.Summary.SimulatedSeconds)
			assert.Equal(t, threeNodes().run(t, engine).rollout(t), run.rollout(t))
		})
	})
}

// Whatever ends by itself, however late, must not be called stuck.
func TestALongWaitIsNotStuck(t *testing.T) {
	const day = 24 * 3600
	// The freeze of 1 January lasts 27 days, and the run starts four days into it.
	monthly := threeNodes().set(budgets + `[{nodes: "1"}, {nodes: "0", schedule: "@monthly", duration: 648h}]`)
	onEachEngine(t, func(t *testing.T, engine string) {
		for name, c := range map[string]struct {
			story
			wait float64
		}{
			"monthly window":         {monthly, 23 * day},
			"cooldown":               {threeNodes().sized(2, 2).set("karpenter={driftInterval: 1d, pacing: cooldown}"), day},
			"do-not-disrupt":         {threeNodes().set(webPod+doNotDisrupt+"24h", "nodes[0].age=0s"), day},
			"detection":              {threeNodes().events("{at: 0s, releaseAMI: {detectAfter: 1d}}"), day},
			"expiry":                 {threeNodes().set(budgets+`[{nodes: "0"}]`, template+"expireAfter=24h"), day},
			"terminationGracePeriod": {threeNodes().sized(1, 2).set(webPod+doNotDisrupt+"true", template+"terminationGracePeriod=3h"), 3*3600 - 30},
		} {
			t.Run(name, func(t *testing.T) {
				run := c.run(t, engine)
				assert.Equal(t, result.Settled, run.Outcome)
				assertBetween(t, c.wait, c.wait+3*(poll+boot+taintPass+shutdown+terminate), run.rollout(t), "the rollout")
			})
		}
		t.Run("window beyond the timeout", func(t *testing.T) {
			assert.Equal(t, result.Timeout, monthly.set("timeout=1d").run(t, engine).Outcome)
		})
	})
}

func TestListedPodsThatDoNotFitAreBadInput(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for want, bad := range map[string]story{
			"room for only 2 pods of deployment/default/web": threeNodes().sized(2, 3),
			"keep deployment/default/web off":                threeNodes().set(template + "taints=[{key: gpu, effect: NoSchedule}]"),
		} {
			scenario := bad.scenario(t)
			_, err := sim.Run(t.Context(), scenario, sim.Options{Engine: engine})
			require.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, "story.yaml:12")
			assert.NotErrorAs(t, err, new(*sim.Fault))
			assert.EqualError(t, sim.Validate(scenario), err.Error())
		}
	})
}

func TestUnknownEngineIsBadInput(t *testing.T) {
	_, err := sim.Run(t.Context(), threeNodes().scenario(t), sim.Options{Engine: "steam"})
	assert.ErrorContains(t, err, `no engine "steam"`)
}

func TestPanicBecomesAFault(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// These lines are written from the script, from a controller's own stack, and from a timer.
		for _, event := range []string{"drift", "disruption-reason", "pod-evicted", "node-ready"} {
			_, err := sim.Run(t.Context(), threeNodes().scenario(t), sim.Options{Engine: engine, Seed: new(int64(7)), OnEvent: func(e result.Event) {
				if e.Event == event {
					panic("broken invariant")
				}
			}})
			var fault *sim.Fault
			require.ErrorAs(t, err, &fault, event)
			assert.EqualError(t, fault, "internal fault on engine "+engine+", seed 7: broken invariant")
			assert.Contains(t, fault.Stack, "TestPanicBecomesAFault")
		}
	})
}

func TestCancelledRunReturnsTheContextsError(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		run, err := sim.Run(ctx, threeNodes().set("duration=1d").scenario(t), sim.Options{Engine: engine, OnEvent: func(result.Event) { cancel() }})
		assert.ErrorIs(t, err, context.Canceled)
		assert.Nil(t, run)
	})
}

func TestNothingHappensAfterARunIsCalledStuck(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for name, s := range map[string]story{
			"pdb":           threeNodes().withBatchPool().add(pdb("job", "job", "maxUnavailable: 0")),
			"startup taint": threeNodes().set(startupTaint("default", "never")...),
			"limits":        threeNodes().set(pool+"limits={cpu: 11}", "karpenter.driftInterval=10m"),
			"no budget for drift, and consolidation to come": threeNodes().sized(4, 1).set(budgets+`[{nodes: "0", reasons: [Drifted]}]`,
				pool+"disruption.consolidateAfter=20m", "nodes[0].age=0s"),
		} {
			t.Run(name, func(t *testing.T) {
				stuck := s.run(t, engine)
				require.Equal(t, result.Stuck, stuck.Outcome)
				assertSameLog(t, s.set("duration=3h").run(t, engine).log.happenings(), stuck.log.happenings())
			})
		}
	})
}

func TestWaitThatEndsAfterTheTimeoutIsNotStuck(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for name, s := range map[string]story{
			"start-up":       threeNodes().add(pdb("web", "web", "maxUnavailable: 1")).set("workloads[0].startup=2h"),
			"cooldown":       threeNodes().set("karpenter={driftInterval: 2h, pacing: cooldown}"),
			"do-not-disrupt": threeNodes().set(webPod+doNotDisrupt+"2h", "nodes[0].age=0s"),
			"detection":      threeNodes().events("{at: 0s, releaseAMI: {detectAfter: 2h}}"),
		} {
			assert.Equal(t, result.Timeout, s.set("timeout=1h").run(t, engine).Outcome, name)
		}
	})
}

func TestFaultComesWithNoRun(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run, err := sim.Run(t.Context(), threeNodes().scenario(t), sim.Options{Engine: engine, OnEvent: func(result.Event) { panic("broken") }})
		assert.Error(t, err)
		assert.Nil(t, run)
	})
}
