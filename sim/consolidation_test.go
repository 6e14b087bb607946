package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// validation is how long Karpenter waits before it checks a consolidation once more and acts.
const validation = 15

func TestEmptyNodesGoAfterConsolidateAfter(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().consolidating("WhenEmpty", "3m").events("{at: 1m, scale: {target: deployment/web, replicas: 0}}").run(t, engine)
		starts := run.starts("Empty")
		require.Len(t, starts, 3)
		assertBetween(t, 60+180+validation, 60+180+validation+shutdown+poll+slack, starts[0], "the first removal")
		assert.Zero(t, run.Summary.FinalNodes)
		assert.Zero(t, run.web().OutageSeconds, "no pod is wanted")
		assert.Negative(t, run.Summary.ExtraCostUSD)
	})
}

func TestSingleNodeConsolidationByPolicy(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// Balanced moves all of a pool's pods only to save half of its cost. A c4 costs 0.2.
		for _, c := range []struct {
			policy, price string
			launched      []string
		}{
			{"WhenEmpty", "0.09", nil},
			{"WhenEmptyOrUnderutilized", "0.11", []string{"c2"}},
			{"WhenEmptyOrUnderutilized", "0.21", nil},
			{"Balanced", "0.11", nil},
			{"Balanced", "0.09", []string{"c2"}},
		} {
			run := threeNodes().sized(1, 1).allowing("c2, c4").consolidating(c.policy, "0s").set("cloud.instanceTypes[0].price="+c.price).run(t, engine)
			assert.Equal(t, c.launched, run.log.of("launched").values("type"), "%s with a c2 at %s", c.policy, c.price)
			assert.Equal(t, 1, run.Summary.FinalNodes)
			assert.False(t, run.Summary.Triggered)
		}
	})
}

func TestMultiNodeConsolidationMergesFullNodes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		two := threeNodes().sized(2, 2).allowing("c4, c8").consolidating("WhenEmptyOrUnderutilized", "0s")
		run := two.run(t, engine)
		starts := run.starts("Underutilized")
		require.Len(t, starts, 2)
		assert.Equal(t, starts[0], starts[1])
		assert.Equal(t, []string{"c8"}, run.log.of("launched").values("type"))
		assert.Equal(t, 1, run.Summary.FinalNodes)

		run = two.set(budgets+`[{nodes: "1", reasons: [Underutilized]}]`).run(t, engine)
		assert.Zero(t, run.Summary.NodesLaunched, "neither node is worth replacing alone")
	})
}

func TestConsolidationPacksHalfEmptyNodes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().sized(4, 1).consolidating("WhenEmptyOrUnderutilized", "0s").run(t, engine)
		assert.Equal(t, 2, run.Summary.FinalNodes)
		assert.Zero(t, run.Summary.NodesLaunched)
		assert.Equal(t, 2, run.Summary.Evictions)
	})
}

func TestSpotToSpotConsolidationNeedsItsGate(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// Karpenter wants 15 cheaper types to choose from, so this takes the EC2 catalogue.
		spot := threeNodes().sized(1, 1).consolidating("WhenEmptyOrUnderutilized", "0s").set(
			"cloud.instanceTypes=null", "nodes[0].instanceType=m5.8xlarge", "duration=5m", template+`requirements=[
			{key: karpenter.sh/capacity-type, operator: In, values: [spot]},
			{key: karpenter.k8s.aws/instance-family, operator: In, values: [c5, c6a, c6i, m5, m6a, m6i]}]`)
		assert.Zero(t, spot.run(t, engine).Summary.NodesLaunched)

		run := spot.set("karpenter.featureGates={SpotToSpotConsolidation: true}").run(t, engine)
		assert.Equal(t, []string{"spot"}, run.log.of("launched").values("capacity_type"))
		assert.Negative(t, run.Summary.ExtraCostUSD)
	})
}
