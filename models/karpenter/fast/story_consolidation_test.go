package fast_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
)

// validation is how long Karpenter waits before it checks a consolidation once more and acts.
const validation = 15

func TestEmptyNodesGoAfterConsolidateAfter(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Consolidating("WhenEmpty", "3m").Events("{at: 1m, scale: {target: deployment/web, replicas: 0}}").Run(t, engine)
		starts := run.Starts("Empty")
		require.Len(t, starts, 3)
		AssertBetween(t, 60+180+validation, 60+180+validation+Shutdown+Poll+Slack, starts[0], "the first removal")
		assert.Zero(t, run.Summary.FinalNodes)
		assert.Zero(t, run.Web().OutageSeconds, "no pod is wanted")
		assert.Negative(t, run.Summary.ExtraCostUSD)
	})
}

func TestSingleNodeConsolidationByPolicy(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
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
			run := ThreeNodes().Sized(1, 1).Allowing("c2, c4").Consolidating(c.policy, "0s").Set("cloud.instanceTypes[0].price="+c.price).Run(t, engine)
			assert.Equal(t, c.launched, run.Log.Of("launched").Values("type"), "%s with a c2 at %s", c.policy, c.price)
			assert.Equal(t, 1, run.Summary.FinalNodes)
			assert.False(t, run.Summary.Triggered)
		}
	})
}

func TestMultiNodeConsolidationMergesFullNodes(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		two := ThreeNodes().Sized(2, 2).Allowing("c4, c8").Consolidating("WhenEmptyOrUnderutilized", "0s")
		run := two.Run(t, engine)
		starts := run.Starts("Underutilized")
		require.Len(t, starts, 2)
		assert.Equal(t, starts[0], starts[1])
		assert.Equal(t, []string{"c8"}, run.Log.Of("launched").Values("type"))
		assert.Equal(t, 1, run.Summary.FinalNodes)

		run = two.Set(Budgets+`[{nodes: "1", reasons: [Underutilized]}]`).Run(t, engine)
		assert.Zero(t, run.Summary.NodesLaunched, "neither node is worth replacing alone")
	})
}

func TestConsolidationPacksHalfEmptyNodes(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Sized(4, 1).Consolidating("WhenEmptyOrUnderutilized", "0s").Run(t, engine)
		assert.Equal(t, 2, run.Summary.FinalNodes)
		assert.Zero(t, run.Summary.NodesLaunched)
		assert.Equal(t, 2, run.Summary.Evictions)
	})
}

func TestSpotToSpotConsolidationNeedsItsGate(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// Karpenter wants 15 cheaper types to choose from, so this takes the EC2 catalogue.
		spot := ThreeNodes().Sized(1, 1).Consolidating("WhenEmptyOrUnderutilized", "0s").Set(
			"cloud.instanceTypes=null", "nodes[0].instanceType=m5.8xlarge", "duration=5m", Template+`requirements=[
			{key: karpenter.sh/capacity-type, operator: In, values: [spot]},
			{key: karpenter.k8s.aws/instance-family, operator: In, values: [c5, c6a, c6i, m5, m6a, m6i]}]`)
		assert.Zero(t, spot.Run(t, engine).Summary.NodesLaunched)

		run := spot.Set("karpenter.featureGates={SpotToSpotConsolidation: true}").Run(t, engine)
		assert.Equal(t, []string{"spot"}, run.Log.Of("launched").Values("capacity_type"))
		assert.Negative(t, run.Summary.ExtraCostUSD)
	})
}
