package world_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

func TestADeletedWorkloadLosesAllItsPodsAtOnce(t *testing.T) {
	for target, c := range map[string]struct {
		Story
		pods int
	}{
		"deployment/web": {ThreeNodes(), 6},
		"statefulset/db": {Database(3, 1), 3},
		"daemonset/logs": {ThreeNodes().Add(Daemons("logs", "0", "")), 3},
		"job/report":     {Batch(), 2},
	} {
		p := c.Events(Deleting("10s", "target: "+target)).Set("duration=10m").Run(t, "fast")
		times := p.Log.Of("pod-deleted").Times()
		require.Len(t, times, c.pods, target)
		AssertBetween(t, 10, 10+Slack, times[c.pods-1], target)
		assert.Len(t, p.Log.Of("pod-gone"), c.pods, target)
		assert.Empty(t, p.Log.Of("pod-created"), target)
		if target == "job/report" {
			assert.Equal(t, [2]any{"Deleted", 0}, [2]any{p.Report(t).State, p.Report(t).Failed})
		}
	}
}

func TestADeploymentDeletedInMidUpdateSettles(t *testing.T) {
	p := ThreeNodes().Events("{at: 0s, restart: {target: deployment/web}}", Deleting("10s", "target: deployment/web")).Run(t, "fast")
	assert.Equal(t, result.Settled, p.Outcome)
	assert.Len(t, p.Log.Of("pod-gone"), 6+len(p.Log.Of("pod-created")))
}

func TestADeletedDaemonSetNeedsNoRoomOnNewNodes(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := ThreeNodes().Sized(1, 1).Add(Daemons("logs", "1", "")).
			Events(Deleting("0s", "target: daemonset/logs"), "{at: 1m, scale: {target: deployment/web, replicas: 4}}").Run(t, engine)
		assert.Equal(t, 1, p.Summary.NodesLaunched)
	})
}

func TestADeletedPDBFreesARolloutAndMayComeBack(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		frozen := PDB("web", "web", "maxUnavailable: 0")
		p := ThreeNodes().Add(frozen).Events("{at: 0s, drift: {}}", Deleting("10m", "target: pdb/web"), "{at: 11m, apply: "+frozen+"}").Run(t, engine)
		AssertBetween(t, 600, 600+Poll+Slack, p.Starts("Drifted")[0], "the first start")
		assert.Equal(t, result.Stuck, p.Outcome)
	})
}

func TestADeletedNodePoolTakesItsNodesWithIt(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := ThreeNodes().Add(NodePool("next")).Events(Deleting("0s", "target: nodepool/default")).Run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, [3]int{3, 3, 0}, [3]int{p.Summary.NodesLaunched, p.Summary.FinalNodes, p.Web().MinReady}, "no budget holds them, and no replacement comes first")
	})
}

func TestDeletedNodesDrainUnderThePDB(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Events(Deleting("0s", "nodes: {count: 2}")).Run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, [2]int{4, 5}, [2]int{p.Summary.Evictions, p.Web().MinReady})
	})
}

func TestDeletedPodsGoPastThePDB(t *testing.T) {
	s := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0"))
	for force, goneAt := range map[string]float64{"false": Shutdown, "true": 0} {
		p := s.Events(Deleting("0s", "pods: {of: deployment/web, count: 2, force: "+force+"}")).Run(t, "fast")
		assert.Equal(t, result.Settled, p.Outcome)
		assert.Len(t, p.Log.Of("pod-deleted").With("by=operator"), 2)
		assert.Equal(t, []float64{goneAt, goneAt}, p.Log.Of("pod-gone").Times())
		assert.Equal(t, [2]int{0, 4}, [2]int{p.Summary.Evictions, p.Web().MinReady})
	}
	AssertWarns(t, s.Events(Deleting("0s", "pods: {of: deployment/web, count: 7}")).Run(t, "fast").Warnings, "only 6 of its 7 pods")
	AssertWarns(t, s.Events(Deleting("0s", "pods: {of: deployment/web, unready: true}")).Run(t, "fast").Warnings, "found no pod")
}

func TestADeletedWorkloadOrPoolCannotComeBack(t *testing.T) {
	for target, manifest := range map[string]string{
		"daemonset/logs":   Daemons("logs", "0", ""),
		"nodepool/default": "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: default}, spec: {template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}}",
	} {
		_, err := ThreeNodes().Add(Daemons("logs", "0", "")).Scenario(t).With("events=[" + Deleting("0s", "target: "+target) + ", {at: 1m, apply: " + manifest + "}]")
		var fault *scenarios.Error
		require.ErrorAs(t, err, &fault)
		assert.ErrorContains(t, err, "apply it under another name")
	}
}
