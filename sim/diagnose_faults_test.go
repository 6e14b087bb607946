package sim_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/sim/result"
)

func (p played) advice() string { return strings.Join(p.Remedies, "\n") }

func TestFailingLaunchesAreBlamedWithoutARollout(t *testing.T) {
	const scaleUp = "{at: 1s, scale: {target: deployment/web, replicas: 8}}"
	base := threeNodes().set("timeout=40m")
	static := base.set("karpenter.featureGates={StaticCapacity: true}", pool+"replicas=3", "timeout=1m")
	onEachEngine(t, func(t *testing.T, engine string) {
		for name, c := range map[string]struct {
			story story
			cause string
		}{
			"shortage":    {base.events("{at: 0s, shortage: {}}", scaleUp), "capacity"},
			"quota":       {base.events(scaleUp).set("cloud.quotas={on-demand: {standard: 12}}"), "capacity"},
			"slow boot":   {base.events(scaleUp).set("cloud.latency.register=20m"), "registration"},
			"static pool": {static.events("{at: 0s, shortage: {}}", "{at: 1s, scale: {target: nodepool/default, replicas: 4}}"), "capacity"},
		} {
			run := c.story.run(t, engine)
			assert.Contains(t, run.Blockers, result.Blocker{Cause: c.cause, Object: "nodepool/default"}, name)
			assert.NotContains(t, run.advice(), "selectors", name)
		}
	})
}

func TestAShortageLongPastIsNotBlamed(t *testing.T) {
	run := threeNodes().set("duration=2h").events("{at: 0s, shortage: {for: 5m}}",
		"{at: 1s, scale: {target: deployment/web, replicas: 8}}", "{at: 1m, scale: {target: deployment/web, replicas: 6}}",
		"{at: 1h, patch: {target: deployment/web, merge: {spec: {template: {spec: {nodeSelector: {disk: tape}}}}}}}").run(t, "fast")
	assert.Equal(t, 1, run.Summary.FailedLaunches)
	assert.Equal(t, []result.Blocker{{Cause: "unschedulable", Object: "deployment/default/web"}}, run.Blockers)
	assert.Contains(t, run.advice(), "selectors")
}

func TestAPodWhoseNodeIsBootingIsNoBlocker(t *testing.T) {
	run := threeNodes().set("duration=10s").events("{at: 0s, scale: {target: deployment/web, replicas: 8}}").run(t, "fast")
	assert.Len(t, run.log.of("launched"), 1)
	assert.Empty(t, run.Blockers)
}

func TestAnOutageWithoutEndSaysSo(t *testing.T) {
	run := threeNodes().set("karpenter.featureGates={NodeRepair: true}").events("{at: 0s, failNodes: {}}").run(t, "fast")
	assert.Equal(t, result.Stuck, run.Outcome)
	assert.Contains(t, strings.Join(run.Warnings, "\n"), "deployment/default/web is left with 0 of its 6 pods serving")
	assert.Contains(t, run.advice(), "NodeRepair is on, and deletes a node after 30m, but only while at most 20%")

	replaced := threeNodes().events("{at: 0s, failNodes: {nodes: {count: 1}}}").run(t, "fast")
	assert.Equal(t, result.Stuck, replaced.Outcome)
	assert.Empty(t, replaced.Warnings)
}

func TestTheRemedyForAStatefulSetOnABrokenNodeWorks(t *testing.T) {
	const db = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: db}]}}}}`
	const fail, taint = "{at: 0s, failNodes: {nodes: {hosting: sts/db}}}", "node.kubernetes.io/out-of-service"
	assert.Contains(t, threeNodes().add(db).events(fail).run(t, "fast").advice(), taint)

	freed := threeNodes().add(db).events(fail, "{at: 10m, taint: {key: "+taint+", effect: NoExecute}}").run(t, "fast")
	assert.Len(t, freed.log.of("pod-ready").ofPods("db"), 1)
	assert.NotContains(t, freed.advice(), taint)
}
