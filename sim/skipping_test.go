package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
)

// Each story has a rule that flips with the clock alone, after a quiet spell.
func TestSkippingPollsChangesNothing(t *testing.T) {
	base := threeNodes().jittered()
	scale := func(at string, replicas int) string {
		return fmt.Sprintf("{at: %s, scale: {target: deployment/web, replicas: %d}}", at, replicas)
	}
	stories := map[string]struct {
		story
		event string // that the story is there to reach
	}{
		"window":         {base.set("karpenter.driftInterval=5m"), "gone"},
		"schedule":       {base.set(budgets + `[{nodes: "1"}, {nodes: "0", schedule: "@daily", duration: 13m}]`), "gone"},
		"cooldown":       {base.set("karpenter={driftInterval: 6m7s, pacing: cooldown}"), "gone"},
		"do-not-disrupt": {base.sized(4, 1).set(webPod+doNotDisrupt+"7m", "nodes[0].age=13s"), "gone"},
		"detection":      {base.events("{at: 1m, releaseAMI: {detectAfter: 7m}}"), "gone"},
		"consolidateAfter": {
			base.consolidating("WhenEmptyOrUnderutilized", "6m30s").events(scale("1m", 2)), "gone",
		},
		"scale-down": {
			base.sized(4, 2).consolidating("WhenEmptyOrUnderutilized", "0s").set("duration=20m").events(scale("100s", 4)), "gone",
		},
		// The job's node makes a fruitless search, which still stands when web's protection ends.
		"consolidation's cache": {
			base.sized(2, 1).add(deployment("job", 1, "4")).consolidating("WhenEmptyOrUnderutilized", "0s").set(webPod+doNotDisrupt+"7m", "nodes[0].age=0s",
				"nodes[1]={nodePool: default, instanceType: c4, pods: {deployment/job: 1}}"), "gone",
		},
		// The node is outdated as it boots, and is held for its pods a little after they have come.
		"lapsing nomination": {
			threeNodes().set("nodes=null", "deployment/web:spec.replicas=0", "workloads[0].startup=0s").events(scale("0s", 2), "{at: 10s, drift: {}}"), "gone",
		},
		"consolidation behind a schedule": {
			base.sized(4, 1).consolidating("WhenEmptyOrUnderutilized", "0s").set(budgets + `[{nodes: "0", schedule: "@daily", duration: 7m}]`), "gone",
		},
		"consolidation behind do-not-disrupt": {
			base.sized(4, 1).consolidating("WhenEmptyOrUnderutilized", "0s").set(webPod+doNotDisrupt+"7m", "nodes[0].age=0s"), "gone",
		},
		// The stuck node's pods keep another nominated, which may then not be disrupted.
		"stuck drain with nominations": {
			base.sized(4, 1).add(pdb("web", "web", "maxUnavailable: 1")).set("karpenter.budget=3", "workloads[0].startup=6m", "duration=25m"), "gone",
		},
		"terminationGracePeriod": {
			base.sized(2, 2).add(pdb("web", "web", "maxUnavailable: 0")).set(template + "terminationGracePeriod=4m"), "pod-deleted",
		},
		"terminationGracePeriod and do-not-disrupt": {
			base.sized(2, 2).set(webPod+doNotDisrupt+"true", template+"terminationGracePeriod=4m"), "pod-deleted",
		},
		"limits": {
			base.set(pool+"limits={cpu: 11}").events("{at: 0s, drift: {}}", scale("1m", 8), patch("8m", "nodepool/default", "{spec: {limits: {cpu: 20}}}")), "gone",
		},
		"pods stuck terminating": {base.events(failing("0s", 1, "unreachable"), "{at: 3m, delete: {nodes: {}}}"), "gone"},
		"repair that has to wait": {
			repairing(5).sized(5, 0).set("nodes[0].pods=null").events(failing("0s", 1, "notReady"), failing("0s", 1, "notReady, for: 32m")), "gone",
		},
		"startup taint that stays": {base.set(startupTaint("default", "never")...).set("duration=25m"), "disruption-reason-cleared"},
		"registration timeout":     {base.set("cloud.latency.register=20m", "duration=20m"), "gone"},
	}
	onEachEngine(t, func(t *testing.T, engine string) {
		for name, s := range stories {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				var log eventLog
				run, err := sim.RunEveryPoll(t.Context(), s.scenario(t), sim.Options{Engine: engine, OnEvent: log.record})
				require.NoError(t, err)
				require.NotEmpty(t, log.of(s.event), "the story never gets to %s", s.event)
				skipping := s.run(t, engine)
				assertSameLog(t, log, skipping.log)
				assert.Equal(t, asJSON(t, run), asJSON(t, skipping.Run))
			})
		}
	})
}
