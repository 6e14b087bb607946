package world_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// Each story has a rule that flips with the clock alone, after a quiet spell.
func TestSkippingPollsChangesNothing(t *testing.T) {
	base := ThreeNodes().Jittered()
	scale := func(at string, replicas int) string {
		return fmt.Sprintf("{at: %s, scale: {target: deployment/web, replicas: %d}}", at, replicas)
	}
	stories := map[string]struct {
		Story
		event string // that the story is there to reach
	}{
		"window":         {base.Set("karpenter.driftInterval=5m"), "gone"},
		"schedule":       {base.Set(Budgets + `[{nodes: "1"}, {nodes: "0", schedule: "@daily", duration: 13m}]`), "gone"},
		"cooldown":       {base.Set("karpenter={driftInterval: 6m7s, pacing: cooldown}"), "gone"},
		"do-not-disrupt": {base.Sized(4, 1).Set(WebPod+DoNotDisrupt+"7m", "nodes[0].age=13s"), "gone"},
		"detection":      {base.Events("{at: 1m, releaseAMI: {detectAfter: 7m}}"), "gone"},
		"consolidateAfter": {
			base.Consolidating("WhenEmptyOrUnderutilized", "6m30s").Events(scale("1m", 2)), "gone",
		},
		"scale-down": {
			base.Sized(4, 2).Consolidating("WhenEmptyOrUnderutilized", "0s").Set("duration=20m").Events(scale("100s", 4)), "gone",
		},
		// The job's node makes a fruitless search, which still stands when web's protection ends.
		"consolidation's cache": {
			base.Sized(2, 1).Add(Deployment("job", 1, "4")).Consolidating("WhenEmptyOrUnderutilized", "0s").Set(WebPod+DoNotDisrupt+"7m", "nodes[0].age=0s",
				"nodes[1]={nodePool: default, instanceType: c4, pods: {deployment/job: 1}}"), "gone",
		},
		// The node is outdated as it boots, and is held for its pods a little after they have come.
		"lapsing nomination": {
			ThreeNodes().Set("nodes=null", "deployment/web:spec.replicas=0", "workloads[0].startup=0s").Events(scale("0s", 2), "{at: 10s, drift: {}}"), "gone",
		},
		"consolidation behind a schedule": {
			base.Sized(4, 1).Consolidating("WhenEmptyOrUnderutilized", "0s").Set(Budgets + `[{nodes: "0", schedule: "@daily", duration: 7m}]`), "gone",
		},
		"consolidation behind do-not-disrupt": {
			base.Sized(4, 1).Consolidating("WhenEmptyOrUnderutilized", "0s").Set(WebPod+DoNotDisrupt+"7m", "nodes[0].age=0s"), "gone",
		},
		// The stuck node's pods keep another nominated, which may then not be disrupted.
		"stuck drain with nominations": {
			base.Sized(4, 1).Add(PDB("web", "web", "maxUnavailable: 1")).Set("karpenter.budget=3", "workloads[0].startup=6m", "duration=25m"), "gone",
		},
		"terminationGracePeriod": {
			base.Sized(2, 2).Add(PDB("web", "web", "maxUnavailable: 0")).Set(Template + "terminationGracePeriod=4m"), "pod-deleted",
		},
		"terminationGracePeriod and do-not-disrupt": {
			base.Sized(2, 2).Set(WebPod+DoNotDisrupt+"true", Template+"terminationGracePeriod=4m"), "pod-deleted",
		},
		"limits": {
			base.Set(Pool+"limits={cpu: 11}").Events("{at: 0s, drift: {}}", scale("1m", 8), Patch("8m", "nodepool/default", "{spec: {limits: {cpu: 20}}}")), "gone",
		},
		"pods stuck terminating": {base.Events(Failing("0s", 1, "unreachable"), "{at: 3m, delete: {nodes: {}}}"), "gone"},
		"repair that has to wait": {
			Repairing(5).Sized(5, 0).Set("nodes[0].pods=null").Events(Failing("0s", 1, "notReady"), Failing("0s", 1, "notReady, for: 32m")), "gone",
		},
		"startup taint that stays": {base.Set(StartupTaint("default", "never")...).Set("duration=25m"), "disruption-reason-cleared"},
		"registration timeout":     {base.Set("cloud.latency.register=20m", "duration=20m"), "gone"},
	}
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, s := range stories {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				var log EventLog
				run, err := runEveryPoll(t.Context(), s.Scenario(t), sim.Options{Engine: engine, OnEvent: log.Record})
				require.NoError(t, err)
				require.NotEmpty(t, log.Of(s.event), "the story never gets to %s", s.event)
				skipping := s.Run(t, engine)
				AssertSameLog(t, log, skipping.Log)
				// Only sim.Run adds sources and fixes to the findings.
				for _, findings := range [][]result.Finding{run.Findings, skipping.Findings} {
					for i, f := range findings {
						findings[i] = result.Finding{Harm: f.Harm, Cause: f.Cause, Object: f.Object, Cost: f.Cost}
					}
				}
				assert.Equal(t, AsJSON(t, run), AsJSON(t, skipping.Run))
			})
		}
	})
}
