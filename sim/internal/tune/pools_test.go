package tune_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/fleet"
	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func load(t *testing.T, input string, settings ...string) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Load(input)
	require.NoError(t, err)
	scenario, err = scenario.With(settings...)
	require.NoError(t, err)
	return scenario
}

func recommended(t *testing.T, scenario *scenarios.Scenario, opts sim.TuneOptions) *result.Sweep {
	t.Helper()
	opts.Verify = new(false)
	tuned, err := sim.Tune(t.Context(), scenario, opts)
	require.NoError(t, err)
	require.NotNil(t, tuned.Recommendation, "%+v", tuned.Tuning.ClosestMiss)
	return tuned
}

// keptOnUnseenSeeds counts how many of 20 further runs of the recommendation keep the goal that the result states.
func keptOnUnseenSeeds(t *testing.T, scenario *scenarios.Scenario, tuned *result.Sweep) int {
	t.Helper()
	planned, err := scenario.With(append(tuned.Recommendation.Set, "sweep=null")...)
	require.NoError(t, err)
	return lo.CountBy(lo.RangeFrom(int64(5000), 20), func(seed int64) bool {
		run, err := sim.Run(t.Context(), planned, sim.Options{Seed: &seed})
		require.NoError(t, err)
		return run.Summary.RolloutSeconds != nil && lo.EveryBy(lo.Entries(tuned.Tuning.Goal.MinAvailable),
			func(goal lo.Entry[string, float64]) bool {
				return run.Workloads[goal.Key].MinWarmShare >= goal.Value-1e-9
			})
	})
}

func unprotected(tuned *result.Sweep) []string {
	return lo.Map(tuned.Tuning.Unprotected, func(u result.Unprotected, _ int) string { return u.Workload })
}

func TestOnlyThePoolThatNeedsAnIntervalGetsOne(t *testing.T) {
	t.Parallel()
	rec := recommended(t, load(t, "testdata/two-pools.yaml"), sim.TuneOptions{Deadline: 3 * time.Hour}).Recommendation
	assert.Equal(t, []result.Budget{{Nodes: "10%"}}, rec.NodePools["general"])
	assert.False(t, rec.Pools["general"].Changed)
	assert.Equal(t, []string{"default/checkout"}, rec.Pools["jvm"].HeldBy)
	assert.Equal(t, "general=10% jvm=1", rec.Settings["budget"])
	assert.Less(t, *rec.Fresh.RolloutSeconds, 7200.0)
	require.Len(t, rec.Warmer, 1, "web fares as it does today")
	assert.InDelta(t, 11.0/12, rec.Warmer[0].WarmShare, 0.01)
	assert.Less(t, rec.Warmer[0].TodayWarmShare, 0.8)
}

func TestAnIntervalNeedNotDivideAnHourInMinutes(t *testing.T) {
	t.Parallel()
	rec := recommended(t, load(t, "java-slow-start"), sim.TuneOptions{MinAvailable: 0.9}).Recommendation
	assert.Less(t, *rec.Fresh.RolloutSeconds, 5400.0, "a 10m interval takes 6,790 s")
}

func TestALongWaitForAFreezeDoesNotSlowThePace(t *testing.T) {
	t.Parallel()
	frozen := load(t, "java-slow-start", Budgets+`[{nodes: "2"}, {nodes: "0", schedule: "0 0 * * mon", duration: 48h}]`)
	assert.Less(t, *recommended(t, frozen, sim.TuneOptions{}).Recommendation.Fresh.RolloutSeconds, 48*3600+5600.0)
}

func TestPoolsThatShareAWorkloadTakeTurns(t *testing.T) {
	t.Parallel()
	// Each pool has half of checkout's pods, one to a node.
	scenario := load(t, "testdata/two-pools.yaml", "deployment/web=null", "pdb/checkout:spec.maxUnavailable=50%",
		"workloads[0].shutdown=30s", "cloud.latency.register=40s",
		"nodepool/general:spec.template.spec.requirements[2].values=['8']",
		"deployment/checkout:spec.template.spec.nodeSelector=null",
		"deployment/checkout:spec.template.spec.topologySpreadConstraints=[{maxSkew: 1, topologyKey: karpenter.sh/nodepool, "+
			"whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: checkout}}}]")
	tuned := recommended(t, scenario, sim.TuneOptions{})
	require.Len(t, tuned.Tuning.Searches, 1)
	assert.Equal(t, []string{"general", "jvm"}, tuned.Tuning.Searches[0].NodePools)
	assert.NotEqual(t, tuned.Recommendation.NodePools["general"], tuned.Recommendation.NodePools["jvm"])
	assert.GreaterOrEqual(t, keptOnUnseenSeeds(t, scenario, tuned), 18)
}

func TestTheDefaultGoalSuitsWorkloadsOfAnySize(t *testing.T) {
	t.Parallel()
	s := ThreeNodes().Sized(4, 1).Add(PDB("web", "web", "maxUnavailable: 1"), Deployment("alone", 1, "0"))
	tuned := s.Tune(t, sim.TuneOptions{SweepOptions: sim.SweepOptions{Verify: new(false)}})
	require.NotNil(t, tuned.Recommendation)
	assert.Equal(t, map[string]float64{"default/web": 0.75}, tuned.Tuning.Goal.MinAvailable)
	assert.Equal(t, []string{"default/alone"}, unprotected(tuned))
}

func TestAnUnprotectedWorkloadFallsNoFurtherThanOneNodeTakesIt(t *testing.T) {
	t.Parallel()
	tuned := warming().Tune(t, sim.TuneOptions{SweepOptions: sim.SweepOptions{Verify: new(false)}})
	require.NotNil(t, tuned.Recommendation)
	require.Equal(t, []string{"default/web"}, unprotected(tuned))
	assert.Equal(t, 0.75, tuned.Tuning.Unprotected[0].WarmShare, "two of its eight pods share each node")
}

func TestAGoalThatCannotBeMetComesWithTheNearestThatCan(t *testing.T) {
	t.Parallel()
	opts := tuning(0.9, "", "")
	nearest := warming().Tune(t, opts).Tuning.ClosestMiss.Nearest
	require.Equal(t, map[string]float64{"default/web": 0.75}, nearest.MinAvailable)
	opts.Workloads = nearest.MinAvailable
	assert.NotNil(t, warming().Tune(t, opts).Recommendation)
}

func TestAPlanForAFleetHoldsOnUnseenSeeds(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "fleet.yaml")
	require.NoError(t, fleet.Write(path, 20))
	scenario := load(t, path)
	tuned := recommended(t, scenario, sim.TuneOptions{})
	assert.NotEmpty(t, tuned.Tuning.Goal.MinAvailable)
	assert.LessOrEqual(t, tuned.Tuning.Runs, 400)
	assert.GreaterOrEqual(t, keptOnUnseenSeeds(t, scenario, tuned), 18)
}

func TestABudgetThatTightensSomeHoursStays(t *testing.T) {
	t.Parallel()
	byDay := result.Budget{Nodes: "1", Schedule: "0 9 * * mon-fri", Duration: "8h"}
	s := ThreeNodes().Sized(8, 2).Set(Budgets + `[{nodes: "2"}, {nodes: "1", schedule: "0 9 * * mon-fri", duration: 8h}]`)
	assert.Contains(t, s.Tune(t, tuning(0.1, "4", "0s")).Recommendation.Budgets, byDay)
}

func TestAnEventThatAppliesThePoolAnewKeepsTheTunedBudgets(t *testing.T) {
	t.Parallel()
	pool := `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: jvm}, spec: {template: {metadata: {labels: {ami: new}},
		spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: [
		{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]},
		{key: node.kubernetes.io/instance-type, operator: In, values: [m6i.2xlarge]}]}}}}`
	scenario := load(t, "testdata/two-pools.yaml", fmt.Sprintf("events=[{at: 0s, apply: %s}]", pool))
	tuned := recommended(t, scenario, sim.TuneOptions{})
	assert.Len(t, tuned.Recommendation.Pools, 1, "the other pool does not drift")
	assert.GreaterOrEqual(t, keptOnUnseenSeeds(t, scenario, tuned), 18)
}

func TestAnInterruptedTuningGivesTheBestSettingSoFar(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	opts := sim.TuneOptions{MinAvailable: 0.9}
	opts.OnProgress = func(p result.Progress) {
		if p.Done == 40 {
			cancel()
		}
	}
	tuned, err := sim.Tune(ctx, load(t, "java-slow-start"), opts)
	require.NoError(t, err)
	assert.True(t, tuned.Interrupted)
	assert.Contains(t, tuned.Unconfirmed, "NOT CONFIRMED")
	rec := tuned.Recommendation
	assert.Equal(t, rec.Search.Seeds, rec.Search.Kept)
	assert.Zero(t, rec.Fresh.Seeds)
	assert.True(t, slices.ContainsFunc(tuned.Cells, func(c result.Cell) bool { return pacingOf(c.Settings) == choice(t, tuned) }))
}
