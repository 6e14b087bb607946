package clusterautoscaler_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

// migrating has three full nodes of a NodePool beside a node group, main, that can scale from none.
func migrating() Story {
	return ThreeNodes().Events().Set(NodeGroups + "[{name: main, instanceType: c4, max: 10}]")
}

const twoMorePods = "{at: 0s, scale: {target: deployment/web, replicas: 8}}"

func TestBothAutoscalersAnswerAPendingPod(t *testing.T) {
	s := migrating().Events(twoMorePods).Set("duration=5m")
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := s.Run(t, engine)
		assert.Equal(t, map[string]int{"main": 1}, run.Grown())
		assert.Len(t, run.Log.Of("nodeclaim-created"), 1)
		assert.Equal(t, 5, run.Summary.FinalNodes, "one more than the pods need")
	})
	AssertDecisionsAgree(t, s)
}

func TestEachAutoscalerRemovesOnlyItsOwnNodes(t *testing.T) {
	idle := migrating().Set(NodeGroups + "[{name: main, instanceType: c4, initial: 2, max: 10}]")
	const noPods = "{at: 0s, scale: {target: deployment/web, replicas: 0}}"
	OnEachEngine(t, func(t *testing.T, engine string) {
		byAutoscaler := idle.Events(noPods).Set("duration=30m").Run(t, engine)
		assert.Equal(t, 3, byAutoscaler.Summary.FinalNodes, "the NodePool's, which never consolidates")

		byKarpenter := idle.Consolidating("WhenEmpty", "0s").Events(noPods).
			Set("duration=30m", "clusterAutoscaler.scaleDownEnabled=false").Run(t, engine)
		assert.Equal(t, 2, byKarpenter.Summary.FinalNodes, "the group's")
	})
}

func TestAPodThatOnlyOneAutoscalerCanServeGetsOneNode(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		tainted := migrating().Events(twoMorePods).
			Set(NodeGroups+"[{name: main, instanceType: c4, max: 10, taints: [{key: old, effect: NoSchedule}]}]").Run(t, engine)
		assert.Equal(t, result.Settled, tainted.Outcome)
		assert.Empty(t, tainted.Grown())
		assert.Equal(t, 4, tainted.Summary.FinalNodes)

		limited := migrating().Events(twoMorePods).Set("nodepool/default:spec.limits={cpu: 12}").Run(t, engine)
		assert.Equal(t, result.Settled, limited.Outcome)
		assert.Equal(t, map[string]int{"main": 1}, limited.Grown())
		assert.Equal(t, 4, limited.Summary.FinalNodes)
	})
}

func TestAtTheStartAGroupGrowsOnlyForWhatKarpenterCannotPlace(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		unlisted := migrating().Set("nodes=null", "duration=1m")
		assert.Equal(t, []string{"default", "default", "default"}, unlisted.Run(t, engine).Log.Of("present").Values("pool"))

		limited := unlisted.Set("nodepool/default:spec.limits={cpu: 8}")
		assert.ElementsMatch(t, []string{"default", "default", "main"}, limited.Run(t, engine).Log.Of("present").Values("pool"))
	})
}

func TestAPodThatNeitherAutoscalerServesIsExplainedForBoth(t *testing.T) {
	run := migrating().Add(Deployment("huge", 1, "64")).Events("{at: 0s, drift: {}}").Run(t, "fast")
	assert.Contains(t, run.Advice(), "No node takes 1 pod of deployment/default/huge")
	assert.Contains(t, run.Advice(), "In nodepool/default and nodegroup/main, a pod requests 64 cpu")
}
