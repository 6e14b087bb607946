package size_test

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	minReplicas = "hpa/web:spec.minReplicas"
	noOverload  = "expect=[{measure: overloadSeconds, workload: default/web, max: 0}]"
)

func vary(path string, from, to int) string {
	values := lo.Map(lo.RangeFrom(from, to-from+1), func(n, _ int) string { return strconv.Itoa(n) })
	return "sweep.vary['" + path + "']=[" + strings.Join(values, ",") + "]"
}

// spike has pods of one CPU, three to a node, whose load goes from 2 to 8 CPUs.
func spike() storytest.Story {
	return storytest.Autoscaled("steps: {0s: 2, 5m: 8}").Allowing("c4").
		Set("duration=30m", noOverload, storytest.WebPod+"spec.containers[0].resources.requests.cpu=1")
}

func options() sim.SizeOptions {
	return sim.SizeOptions{Minimize: "costUSD", SweepOptions: sim.SweepOptions{Seeds: 6, Verify: new(false)}}
}

func size(t *testing.T, story storytest.Story, opts sim.SizeOptions) *result.Sweep {
	t.Helper()
	out, err := sim.Size(t.Context(), story.Scenario(t), opts)
	require.NoError(t, err)
	return out
}

func TestTheAnswerIsThatOfAWholeSweep(t *testing.T) {
	story := spike().Set(vary(minReplicas, 2, 20))
	whole, err := sim.Sweep(t.Context(), story.Scenario(t), options().SweepOptions)
	require.NoError(t, err)
	cost := func(c result.Cell) float64 {
		return lo.MeanBy(c.Runs, func(run result.Run) float64 { return run.Summary.CostUSD })
	}
	passing := lo.Filter(whole.Cells, func(c result.Cell, _ int) bool { return c.Passes() })
	least := lo.Min(lo.Map(passing, func(c result.Cell, _ int) float64 { return cost(c) }))
	want, _ := lo.Find(passing, func(c result.Cell) bool { return cost(c) <= least*1.001 })

	out := size(t, story, options())
	assert.Equal(t, want.Settings, out.Recommendation.Settings)
	assert.Equal(t, 6, out.Recommendation.Fresh.Kept)
	assert.Equal(t, out.Recommendation.Search.FirstSeed+6, out.Recommendation.Fresh.FirstSeed)
	assert.Less(t, out.Sizing.Runs, 19*6)
}

// At 15 replicas the load is within the HPA's tolerance of its target, so it never asks for the 16th and its node.
func TestALargerValueWinsWhereItIsCheaper(t *testing.T) {
	story := spike().Set(vary(minReplicas, 2, 20), "duration=2h", storytest.WebPod+"spec.containers[0].resources.requests.cpu=1100m",
		"demand[0].steps={0s: 2, 5m: 8.7}")
	out := size(t, story, options())
	assert.Equal(t, "15", out.Recommendation.Settings[minReplicas])
	assert.Equal(t, "8", out.Sizing.Smallest.Settings[minReplicas])
}

func TestALongRangeIsSearchedToTheExactValueAndATieGoesToTheSmaller(t *testing.T) {
	const limit = "nodepool/default:spec.limits.cpu"
	out := size(t, storytest.Roomy(3).Allowing("c4").Set(vary(limit, 1, 400), "expect=[{measure: rolloutSeconds, max: 3600}]"),
		sim.SizeOptions{Minimize: "nodesReplaced", SweepOptions: options().SweepOptions})
	assert.Equal(t, "12", out.Recommendation.Settings[limit], "three nodes of four CPUs")
	assert.Less(t, len(out.Cells), 150)
	next, _ := lo.Find(out.Sizing.Tried, func(c result.Sized) bool { return c.Settings[limit] == "13" })
	assert.True(t, next.Tied)
}

func TestAnUnfinishedRolloutDoesNotWinByBeingCheap(t *testing.T) {
	const limit = "nodepool/default:spec.limits.cpu"
	story := storytest.Roomy(3).Allowing("c4").
		Set("duration=1h", "sweep.vary['"+limit+"']=[8, 16]", "expect=[{measure: peakNodes, max: 9}]")
	assert.Equal(t, "16", size(t, story, options()).Recommendation.Settings[limit])
}

func TestNodeGroupsAloneCanBeSized(t *testing.T) {
	const most = "clusterAutoscaler.nodeGroups[0].max"
	story := storytest.ScalingGroup().Events("{at: 1m, scale: {target: deployment/web, replicas: 30}}").
		Set("duration=20m", vary(most, 3, 20), "expect=[{measure: pendingMaxSeconds, max: 300}]")
	opts := options()
	opts.Verify = nil
	out := size(t, story, opts)
	assert.Equal(t, strconv.Itoa(out.Recommended().Runs[0].Summary.PeakNodes), out.Recommendation.Settings[most])
}

func TestIfNothingPassesTheClosestIsNamed(t *testing.T) {
	out := size(t, spike().Set(vary(minReplicas, 2, 7), "expect=[{measure: minLoadCover, workload: default/web, min: 1}]"), options())
	assert.Nil(t, out.Recommendation)
	assert.Equal(t, "7", out.Sizing.ClosestMiss.Settings[minReplicas])
	assert.InDelta(t, 7.0/8, *out.Sizing.ClosestMiss.Failed[0].Value, 1e-9)
}

func TestASettingThatWasLuckyFailsOnFreshSeeds(t *testing.T) {
	story := storytest.Roomy(3).Jittered().Set("sweep.budget=[1, 3]")
	opts := sim.SizeOptions{Minimize: "peakNodes", SweepOptions: sim.SweepOptions{Seeds: 2, Verify: new(false)}}
	// The limit is the longest time of the search's seeds, from a first seed after which a fresh one takes longer.
	whole, err := sim.Sweep(t.Context(), story.Scenario(t), sim.SweepOptions{Seeds: 12, Verify: new(false)})
	require.NoError(t, err)
	runs := whole.Cells[0].Runs
	took := func(i int) float64 { return *runs[i].Summary.RolloutSeconds }
	first, found := lo.Find(lo.Range(10), func(i int) bool { return took(i+2) > max(took(i), took(i+1)) })
	require.True(t, found)
	opts.Seed = &runs[first].Seed
	limit := strconv.FormatFloat(max(took(first), took(first+1)), 'f', -1, 64)

	out := size(t, story.Set("expect=[{measure: rolloutSeconds, max: "+limit+"}]"), opts)
	assert.Equal(t, result.MissesFreshSeeds, out.Sizing.Tried[0].Verdict)
	assert.NotSame(t, &out.Cells[0], out.Recommended())
}

func TestWorkersDoNotChangeTheResult(t *testing.T) {
	story := spike().Jittered().Set(vary(minReplicas, 6, 12), "sweep.vary['hpa/web:spec.maxReplicas']=[12, 30]")
	one, three := options(), options()
	one.Workers, three.Workers = 1, 3
	assert.Equal(t, size(t, story, one), size(t, story, three))
}

func TestAnInterruptionGivesTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts := options()
	opts.OnProgress = func(p result.Progress) {
		if p.Done >= 12 {
			cancel()
		}
	}
	out, err := sim.Size(ctx, spike().Set(vary(minReplicas, 2, 20)).Scenario(t), opts)
	require.NoError(t, err)
	assert.True(t, out.Interrupted)
	assert.Contains(t, out.Unconfirmed, "NOT CONFIRMED")
	assert.True(t, out.Recommended().Passes())
	assert.Zero(t, out.Recommendation.Fresh.Seeds)
}
