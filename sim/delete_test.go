package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

func deleting(at, what string) string { return "{at: " + at + ", delete: {" + what + "}}" }

func TestADeletedWorkloadLosesAllItsPodsAtOnce(t *testing.T) {
	for target, c := range map[string]struct {
		story
		pods int
	}{
		"deployment/web": {threeNodes(), 6},
		"statefulset/db": {database(3, 1), 3},
		"daemonset/logs": {threeNodes().add(daemons("logs", "0", "")), 3},
		"job/report":     {batch(), 2},
	} {
		p := c.events(deleting("10s", "target: "+target)).set("duration=10m").run(t, "fast")
		times := p.log.of("pod-deleted").times()
		require.Len(t, times, c.pods, target)
		assertBetween(t, 10, 10+slack, times[c.pods-1], target)
		assert.Len(t, p.log.of("pod-gone"), c.pods, target)
		assert.Empty(t, p.log.of("pod-created"), target)
		if target == "job/report" {
			assert.Equal(t, [2]any{"Deleted", 0}, [2]any{p.report(t).State, p.report(t).Failed})
		}
	}
}

func TestADeploymentDeletedInMidUpdateSettles(t *testing.T) {
	p := threeNodes().events("{at: 0s, restart: {target: deployment/web}}", deleting("10s", "target: deployment/web")).run(t, "fast")
	assert.Equal(t, result.Settled, p.Outcome)
	assert.Len(t, p.log.of("pod-gone"), 6+len(p.log.of("pod-created")))
}

func TestADeletedDaemonSetNeedsNoRoomOnNewNodes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := threeNodes().sized(1, 1).add(daemons("logs", "1", "")).
			events(deleting("0s", "target: daemonset/logs"), "{at: 1m, scale: {target: deployment/web, replicas: 4}}").run(t, engine)
		assert.Equal(t, 1, p.Summary.NodesLaunched)
	})
}

func TestADeletedPDBFreesARolloutAndMayComeBack(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		frozen := pdb("web", "web", "maxUnavailable: 0")
		p := threeNodes().add(frozen).events("{at: 0s, drift: {}}", deleting("10m", "target: pdb/web"), "{at: 11m, apply: "+frozen+"}").run(t, engine)
		assertBetween(t, 600, 600+poll+slack, p.starts("Drifted")[0], "the first start")
		assert.Equal(t, result.Stuck, p.Outcome)
	})
}

func TestADeletedNodePoolTakesItsNodesWithIt(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := threeNodes().add(nodePool("next")).events(deleting("0s", "target: nodepool/default")).run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, [3]int{3, 3, 0}, [3]int{p.Summary.NodesLaunched, p.Summary.FinalNodes, p.web().MinReady}, "no budget holds them, and no replacement comes first")
	})
}

func TestDeletedNodesDrainUnderThePDB(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := threeNodes().add(pdb("web", "web", "maxUnavailable: 1")).events(deleting("0s", "nodes: {count: 2}")).run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, [2]int{4, 5}, [2]int{p.Summary.Evictions, p.web().MinReady})
	})
}

func TestDeletedPodsGoPastThePDB(t *testing.T) {
	s := threeNodes().add(pdb("web", "web", "maxUnavailable: 0"))
	for force, goneAt := range map[string]float64{"false": shutdown, "true": 0} {
		p := s.events(deleting("0s", "pods: {of: deployment/web, count: 2, force: "+force+"}")).run(t, "fast")
		assert.Equal(t, result.Settled, p.Outcome)
		assert.Len(t, p.log.of("pod-deleted").with("by=operator"), 2)
		assert.Equal(t, []float64{goneAt, goneAt}, p.log.of("pod-gone").times())
		assert.Equal(t, [2]int{0, 4}, [2]int{p.Summary.Evictions, p.web().MinReady})
	}
	assertWarns(t, s.events(deleting("0s", "pods: {of: deployment/web, count: 7}")).run(t, "fast").Warnings, "only 6 of its 7 pods")
	assertWarns(t, s.events(deleting("0s", "pods: {of: deployment/web, unready: true}")).run(t, "fast").Warnings, "found no pod")
}

func TestADeletedWorkloadOrPoolCannotComeBack(t *testing.T) {
	for target, manifest := range map[string]string{
		"daemonset/logs":   daemons("logs", "0", ""),
		"nodepool/default": "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: default}, spec: {template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}}",
	} {
		_, err := threeNodes().add(daemons("logs", "0", "")).scenario(t).With("events=[" + deleting("0s", "target: "+target) + ", {at: 1m, apply: " + manifest + "}]")
		var fault *scenarios.Error
		require.ErrorAs(t, err, &fault)
		assert.ErrorContains(t, err, "apply it under another name")
	}
}
