package workloads_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestALivenessProbeThatKillsASlowStartIsNamed(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		const container = WebPod + "spec.containers[0]."
		slow := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=90s",
			container+"readinessProbe={tcpSocket: {port: 80}}", container+"livenessProbe={tcpSocket: {port: 80}, initialDelaySeconds: 30}")
		run := slow.Run(t, engine)
		assert.Equal(t, result.Stuck, run.Outcome)
		assert.Equal(t, 7, run.Workloads["default/web"].Restarts)
		assert.Len(t, run.Log.Of("pod-restarting"), 7)
		assert.Contains(t, strings.Join(run.Warnings, "\n"), "Crash loop in deployment/default/web: the liveness probe of container main kills it 50s to 1m0s after")

		run = slow.Set(container+"startupProbe={tcpSocket: {port: 80}, failureThreshold: 30}").Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Zero(t, run.Workloads["default/web"].Restarts)
		assert.NotContains(t, strings.Join(run.Warnings, "\n"), "probe")
	})
}

func TestNoPDBWaitsForAPodWithoutAProbe(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		slow := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=10m", "workloads[0].warmup=5m")
		run := slow.Set(Unprobed).Run(t, engine)
		web := run.Workloads["default/web"]
		assert.Equal(t, []int{5, 0}, []int{web.MinReady, web.MinWarm})
		assert.Less(t, *run.Summary.RolloutSeconds, 600.0)
		evictions := run.Log.Of("pod-evicted")
		assert.InDelta(t, run.Log.Of("pod-started")[0].Seconds-evictions[len(evictions)-1].Seconds, web.OutageSeconds, 0.01)
		AssertWarns(t, run.Warnings, "Add a readinessProbe to: deployment/default/web (container main).")

		assert.Zero(t, slow.Run(t, engine).Workloads["default/web"].OutageSeconds)
	})
}

func TestNoPDBProtectsWarmUp(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		web := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].warmup=1h").Run(t, engine).Workloads["default/web"]
		assert.Equal(t, []int{5, 0}, []int{web.MinReady, web.MinWarm})
		assert.Equal(t, []float64{0, 0, 1}, []float64{web.MinWarmShare, web.OutageSeconds, web.EvictionsPerReplica})
	})
}

func TestSecondsBelowTheTarget(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// Each node takes two of the six pods away until they have started again.
		below := func(settings ...string) float64 {
			return ThreeNodes().Set("karpenter.driftInterval=5m").Set(settings...).Run(t, engine).Workloads["default/web"].BelowTargetSeconds
		}
		assert.InDelta(t, 3*Startup, below(), Slack)
		assert.InDelta(t, 3*(Startup+10), below("workloads[0].readinessGates=10s", "workloads[0].minAvailable=70%"), Slack)
		assert.Zero(t, below("workloads[0].minAvailable=66%"))
	})
}

func TestAScaleUpLosesNoWarmPods(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		web := ThreeNodes().Events("{at: 0s, scale: {target: deployment/web, replicas: 12}}").Run(t, engine).Workloads["default/web"]
		assert.Equal(t, []float64{1, 0}, []float64{web.MinWarmShare, web.BelowTargetSeconds})
	})
}
