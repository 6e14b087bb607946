package world_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func TestOutcomes(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		t.Run("settled waits for warm pods", func(t *testing.T) {
			run := ThreeNodes().Set("workloads[0].warmup=10m").Run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome)
			assert.InDelta(t, slices.Max(run.Log.Of("pod-ready").Times())+600, run.Summary.SimulatedSeconds, 0.002)
			assert.Equal(t, []int{4, 0}, []int{run.Web().MinReady, run.Web().MinWarm})
		})
		t.Run("settled waits for the last event", func(t *testing.T) {
			run := ThreeNodes().Events("{at: 0s, drift: {}}", "{at: 1h, scale: {target: deployment/web, replicas: 8}}").Run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome)
			assert.Equal(t, 4, run.Summary.FinalNodes)
			assert.Less(t, run.Rollout(t), 300.0, "the later event is no part of the rollout")
		})
		t.Run("stuck", func(t *testing.T) {
			run := ThreeNodes().Set(Budgets+`[{nodes: "0"}]`).Run(t, engine)
			AssertStuck(t, run, "budget", "nodepool/default")
			assert.Less(t, run.Summary.SimulatedSeconds, 3600.0, "it does not wait for the timeout")
		})
		t.Run("timeout", func(t *testing.T) {
			run := ThreeNodes().Set("timeout=1m").Run(t, engine)
			assert.Equal(t, result.Timeout, run.Outcome)
			assert.Equal(t, 60.0, run.Summary.SimulatedSeconds)
			assert.Nil(t, run.Summary.RolloutSeconds)
			assert.Equal(t, []int{1, 2}, []int{run.Summary.NodesReplaced, run.Summary.NodesOutdated})
		})
		t.Run("duration", func(t *testing.T) {
			run := ThreeNodes().Set("duration=1h").Run(t, engine)
			assert.Equal(t, result.Duration, run.Outcome)
			assert.Equal(t, 3600.0, run.Summary.SimulatedSeconds)
			assert.Equal(t, ThreeNodes().Run(t, engine).Rollout(t), run.Rollout(t))
		})
	})
}

// Whatever ends by itself, however late, must not be called stuck.
func TestALongWaitIsNotStuck(t *testing.T) {
	const day = 24 * 3600
	// The freeze of 1 January lasts 27 days, and the run starts four days into it.
	monthly := ThreeNodes().Set(Budgets + `[{nodes: "1"}, {nodes: "0", schedule: "@monthly", duration: 648h}]`)
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, c := range map[string]struct {
			Story
			wait float64
		}{
			"monthly window":         {monthly, 23 * day},
			"cooldown":               {ThreeNodes().Sized(2, 2).Set("karpenter={driftInterval: 1d, pacing: cooldown}"), day},
			"do-not-disrupt":         {ThreeNodes().Set(WebPod+DoNotDisrupt+"24h", "nodes[0].age=0s"), day},
			"detection":              {ThreeNodes().Events("{at: 0s, releaseAMI: {detectAfter: 1d}}"), day},
			"expiry":                 {ThreeNodes().Set(Budgets+`[{nodes: "0"}]`, Template+"expireAfter=24h"), day},
			"terminationGracePeriod": {ThreeNodes().Sized(1, 2).Set(WebPod+DoNotDisrupt+"true", Template+"terminationGracePeriod=3h"), 3*3600 - 30},
		} {
			t.Run(name, func(t *testing.T) {
				run := c.Run(t, engine)
				assert.Equal(t, result.Settled, run.Outcome)
				AssertBetween(t, c.wait, c.wait+3*(Poll+Boot+TaintPass+Shutdown+Terminate), run.Rollout(t), "the rollout")
			})
		}
		t.Run("window beyond the timeout", func(t *testing.T) {
			assert.Equal(t, result.Timeout, monthly.Set("timeout=1d").Run(t, engine).Outcome)
		})
	})
}

func TestListedPodsThatDoNotFitAreBadInput(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for want, bad := range map[string]Story{
			"room for only 2 pods of deployment/default/web": ThreeNodes().Sized(2, 3),
			"keep deployment/default/web off":                ThreeNodes().Set(Template + "taints=[{key: gpu, effect: NoSchedule}]"),
		} {
			scenario := bad.Scenario(t)
			_, err := sim.Run(t.Context(), scenario, sim.Options{Engine: engine})
			require.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, "story.yaml:12")
			assert.NotErrorAs(t, err, new(*result.InternalError))
			assert.EqualError(t, sim.Validate(scenario), err.Error())
		}
	})
}

func TestUnknownEngineIsBadInput(t *testing.T) {
	_, err := sim.Run(t.Context(), ThreeNodes().Scenario(t), sim.Options{Engine: "steam"})
	assert.ErrorContains(t, err, `no engine "steam"`)
}

func TestPanicBecomesAFault(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// These lines are written from the script, from a controller's own stack, and from a timer.
		for _, event := range []string{"drift", "disruption-reason", "pod-evicted", "node-ready"} {
			_, err := sim.Run(t.Context(), ThreeNodes().Scenario(t), sim.Options{Engine: engine, Seed: new(int64(7)), OnEvent: func(e result.Event) {
				if e.Event == event {
					panic("broken invariant")
				}
			}})
			var fault *result.InternalError
			require.ErrorAs(t, err, &fault, event)
			assert.EqualError(t, fault, "internal fault on engine "+engine+", seed 7: broken invariant")
			assert.Contains(t, fault.Stack, "TestPanicBecomesAFault")
		}
	})
}

func TestCancelledRunReturnsTheContextsError(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		run, err := sim.Run(ctx, ThreeNodes().Set("duration=1d").Scenario(t), sim.Options{Engine: engine, OnEvent: func(result.Event) { cancel() }})
		assert.ErrorIs(t, err, context.Canceled)
		assert.Nil(t, run)
	})
}

func TestNothingHappensAfterARunIsCalledStuck(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, s := range map[string]Story{
			"pdb":           ThreeNodes().WithBatchPool().Add(PDB("job", "job", "maxUnavailable: 0")),
			"startup taint": ThreeNodes().Set(StartupTaint("default", "never")...),
			"limits":        ThreeNodes().Set(Pool+"limits={cpu: 11}", "karpenter.driftInterval=10m"),
			"no budget for drift, and consolidation to come": ThreeNodes().Sized(4, 1).Set(Budgets+`[{nodes: "0", reasons: [Drifted]}]`,
				Pool+"disruption.consolidateAfter=20m", "nodes[0].age=0s"),
		} {
			t.Run(name, func(t *testing.T) {
				stuck := s.Run(t, engine)
				require.Equal(t, result.Stuck, stuck.Outcome)
				AssertSameLog(t, s.Set("duration=3h").Run(t, engine).Log.Happenings(), stuck.Log.Happenings())
			})
		}
	})
}

func TestWaitThatEndsAfterTheTimeoutIsNotStuck(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, s := range map[string]Story{
			"start-up":       ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=2h"),
			"cooldown":       ThreeNodes().Set("karpenter={driftInterval: 2h, pacing: cooldown}"),
			"do-not-disrupt": ThreeNodes().Set(WebPod+DoNotDisrupt+"2h", "nodes[0].age=0s"),
			"detection":      ThreeNodes().Events("{at: 0s, releaseAMI: {detectAfter: 2h}}"),
		} {
			assert.Equal(t, result.Timeout, s.Set("timeout=1h").Run(t, engine).Outcome, name)
		}
	})
}

func TestFaultComesWithNoRun(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run, err := sim.Run(t.Context(), ThreeNodes().Scenario(t), sim.Options{Engine: engine, OnEvent: func(result.Event) { panic("broken") }})
		assert.Error(t, err)
		assert.Nil(t, run)
	})
}
