package importer_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/sim/result"
)

const notReady = `conditions: [{type: Ready, status: "False"}]`

func waiting(reason string) string {
	return notReady + ", containerStatuses: [{name: main, state: {waiting: {reason: " + reason + "}}}]"
}

func TestAnUnhealthyPodHoldsItsPDBAndAStartingOneDoesNot(t *testing.T) {
	const young = 2 * time.Minute
	for name, c := range map[string]struct {
		third  any
		reason string
	}{
		"crash loop":       {pod{node: "a", age: young, status: waiting("CrashLoopBackOff")}, "CrashLoopBackOff"},
		"between crashes":  {pod{node: "a", age: young, status: notReady + ", containerStatuses: [{restartCount: 4}]"}, "CrashLoopBackOff"},
		"no image":         {pod{node: "a", age: young, phase: "Pending", status: waiting("ErrImagePull")}, "ImagePullBackOff"},
		"no ConfigMap":     {pod{node: "a", phase: "Pending", status: waiting("CreateContainerConfigError")}, "CreateContainerConfigError"},
		"init crashes":     {pod{node: "a", phase: "Pending", status: strings.Replace(waiting("CrashLoopBackOff"), "containerS", "initContainerS", 1)}, "ContainerCreating"},
		"long unready":     {pod{node: "a", status: notReady}, "NotReady"},
		"long pending":     {pod{phase: "Pending", status: "conditions: []"}, "Unschedulable"},
		"gated":            {pod{phase: "Pending", age: young, status: "conditions: []", spec: "schedulingGates: [{name: g}]"}, "SchedulingGated"},
		"never created":    {"", "Missing"},
		"starting":         {pod{node: "a", age: young, status: notReady}, ""},
		"pulling":          {pod{node: "a", age: young, phase: "Pending", status: waiting("ContainerCreating")}, ""},
		"awaiting a node":  {pod{phase: "Pending", age: young, status: "conditions: []"}, ""},
		"just now unready": {pod{node: "a", status: `conditions: [{type: Ready, status: "False", lastTransitionTime: "` + ago(young) + `"}]`}, ""},
		"slow by design":   {pod{node: "a", status: notReady, container: "startupProbe: {periodSeconds: 60, failureThreshold: 120}"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if third, ok := c.third.(pod); ok {
				third.name = "w3"
				c.third = third
			}
			got := importOf(t, pool, machine{name: "a"}, machine{name: "b"}, controller("Deployment", "web", "replicas: 3"),
				pdb("app: web", "maxUnavailable: 1"), pod{name: "w1", node: "a"}, pod{name: "w2", node: "b"}, c.third)
			run, _ := got.run(t, "fast")
			if c.reason == "" {
				assert.Equal(t, result.Settled, run.Outcome)
				assert.Empty(t, run.Unhealthy)
				return
			}
			assert.Equal(t, result.Stuck, run.Outcome)
			assert.Zero(t, run.Summary.Evictions)
			assert.Equal(t, []result.Unhealthy{{Workload: "deployment/shop/web", Pods: 1, Reasons: []string{c.reason}}}, run.Unhealthy)
			assert.Regexp(t, "^Pods that are not Ready stay so.*"+c.reason, got.notes)
		})
	}
}

func TestUnhealthyPodsWithoutAPDBHoldNothing(t *testing.T) {
	crashing := waiting("CrashLoopBackOff")
	got := importOf(t, pool, machine{name: "a"}, machine{name: "b"},
		pod{name: "w", node: "a", status: crashing}, pod{name: "d", node: "a", owner: "DaemonSet/logs", status: crashing},
		pod{name: "db-0", node: "b", owner: "StatefulSet/db", status: crashing}, pod{name: "debug", node: "b", owner: "none", status: crashing},
		pod{name: "j", owner: "Job/j", phase: "Pending", status: "conditions: []"})
	onEachEngine(t, func(t *testing.T, engine string) {
		run, _ := got.run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 2, run.Summary.NodesReplaced)
		assert.Len(t, run.Unhealthy, 5)
	})
}
