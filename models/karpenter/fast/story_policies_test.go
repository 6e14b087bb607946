package fast_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// Each pod asks for 4 cores, which two of the three types have.
func TestBestEffortLowersMinValuesForAClaimsFirstPodOnly(t *testing.T) {
	strict := Roomy(2).Allowing("c2, c4, c8").Set(Template + "requirements[1].minValues=3").
		Events("{at: 0s, scale: {target: deployment/web, replicas: 4}}")
	bestEffort := strict.Set("karpenter.minValuesPolicy=BestEffort")
	OnEachEngine(t, func(t *testing.T, engine string) {
		assert.Zero(t, strict.Run(t, engine).Summary.NodesLaunched)

		run := bestEffort.Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []string{"c4", "c4"}, run.Log.Of("launched").Values("type"), "sharing a c8 would leave one type")
	})
	AssertDecisionsAgree(t, bestEffort)
}

// The first node could be a c2, which saves 9% of the pool's price. It has 2 of the pool's disruption cost of 15, or
// 13%, so Balanced approves. But the other node is no candidate, and when its 12 pods are lost from Karpenter's cluster
// state the share is 2 of 3. The seed decides which are lost when consolidation looks.
func TestBalancedCountsOnlyThePodsThatTheClusterStateKnows(t *testing.T) {
	t.Parallel()
	s := ThreeNodes().Sized(1, 1).Allowing("c2, c4").Consolidating("Balanced", "0s").Add(Deployment("held", 12, "300m")).
		Set("nodes[1]={nodePool: default, instanceType: c4, pods: {deployment/held: 12}}",
			"deployment/held:spec.template."+DoNotDisrupt+`"true"`, "cloud.instanceTypes[0].price=0.164")
	const seeds = 12
	approved := map[string][]int64{}
	for _, engine := range sim.Engines() {
		for seed := range int64(seeds) {
			run := Play(t, s.Set("duration=1m").Scenario(t), sim.Options{Engine: engine, Seed: &seed})
			if len(run.Starts("Underutilized")) > 0 {
				approved[engine] = append(approved[engine], seed)
			}
		}
	}
	assert.Equal(t, approved["karpenter"], approved["fast"])
	assert.NotEmpty(t, approved["fast"])
	assert.Less(t, len(approved["fast"]), seeds)
}
