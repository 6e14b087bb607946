package diagnose_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestFailingLaunchesAreBlamedWithoutARollout(t *testing.T) {
	const scaleUp = "{at: 1s, scale: {target: deployment/web, replicas: 8}}"
	base := ThreeNodes().Set("timeout=40m")
	static := base.Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=3", "timeout=1m")
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, c := range map[string]struct {
			story Story
			cause string
		}{
			"shortage":    {base.Events("{at: 0s, shortage: {}}", scaleUp), "capacity"},
			"quota":       {base.Events(scaleUp).Set("cloud.quotas={on-demand: {standard: 12}}"), "capacity"},
			"slow boot":   {base.Events(scaleUp).Set("cloud.latency.register=20m"), "registration"},
			"static pool": {static.Events("{at: 0s, shortage: {}}", "{at: 1s, scale: {target: nodepool/default, replicas: 4}}"), "capacity"},
		} {
			run := c.story.Run(t, engine)
			assert.Contains(t, run.Blockers, result.Blocker{Cause: c.cause, Object: "nodepool/default"}, name)
			assert.NotContains(t, run.Advice(), "disk=tape", name)
		}
	})
}

func TestAShortageLongPastIsNotBlamed(t *testing.T) {
	run := ThreeNodes().Set("duration=2h").Events("{at: 0s, shortage: {for: 5m}}",
		"{at: 1s, scale: {target: deployment/web, replicas: 8}}", "{at: 1m, scale: {target: deployment/web, replicas: 6}}",
		"{at: 1h, patch: {target: deployment/web, merge: {spec: {template: {spec: {nodeSelector: {disk: tape}}}}}}}").Run(t, "fast")
	assert.Equal(t, 1, run.Summary.FailedLaunches)
	assert.Equal(t, []result.Blocker{{Cause: "unschedulable", Object: "deployment/default/web"}}, run.Blockers)
	assert.Contains(t, run.Advice(), "disk=tape")
}

func TestAPodWhoseNodeIsBootingIsNoBlocker(t *testing.T) {
	run := ThreeNodes().Set("duration=10s").Events("{at: 0s, scale: {target: deployment/web, replicas: 8}}").Run(t, "fast")
	assert.Len(t, run.Log.Of("launched"), 1)
	assert.Empty(t, run.Blockers)
}

func TestAnOutageWithoutEndSaysSo(t *testing.T) {
	run := ThreeNodes().Set("karpenter.featureGates={NodeRepair: true}").Events("{at: 0s, failNodes: {}}").Run(t, "fast")
	assert.Equal(t, result.Stuck, run.Outcome)
	assert.Contains(t, strings.Join(run.Warnings, "\n"), "deployment/default/web is left with 0 of its 6 pods serving")
	assert.Contains(t, run.Advice(), "NodeRepair is on, and deletes a node after 30m, but only while at most 20%")

	replaced := ThreeNodes().Events("{at: 0s, failNodes: {nodes: {count: 1}}}").Run(t, "fast")
	assert.Equal(t, result.Stuck, replaced.Outcome)
	assert.Empty(t, replaced.Warnings)
}

func TestTheRemedyForAStatefulSetOnABrokenNodeWorks(t *testing.T) {
	const db = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: db}]}}}}`
	const fail, taint = "{at: 0s, failNodes: {nodes: {hosting: sts/db}}}", "node.kubernetes.io/out-of-service"
	assert.Contains(t, ThreeNodes().Add(db).Events(fail).Run(t, "fast").Advice(), taint)

	freed := ThreeNodes().Add(db).Events(fail, "{at: 10m, taint: {key: "+taint+", effect: NoExecute}}").Run(t, "fast")
	assert.Len(t, freed.Log.Of("pod-ready").OfPods("db"), 1)
	assert.NotContains(t, freed.Advice(), taint)
}
