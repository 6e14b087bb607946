package tune_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// warming is four nodes with two pods each, which are warm 4m20s after they start.
// One node is a quarter of web, so 75% takes one node at a time, well apart.
func warming() Story {
	return ThreeNodes().Sized(4, 2).Set("workloads[0].warmup=4m", "cloud.latency.register=70s")
}

func tuning(share float64, budgets, intervals string) sim.TuneOptions {
	return sim.TuneOptions{MinAvailable: share, SweepOptions: sim.SweepOptions{
		Budgets: strings.Fields(budgets), Intervals: strings.Fields(intervals), Verify: new(false),
	}}
}

func choice(t *testing.T, tuned *result.Sweep) string {
	t.Helper()
	require.NotNil(t, tuned.Recommendation, "%+v", tuned.Tuning.ClosestMiss)
	return pacingOf(tuned.Recommendation.Settings)
}

func pacingOf(settings map[string]string) string {
	return settings["budget"] + " " + settings["interval"]
}

func TestTuneAnswersAsAWholeSweepWould(t *testing.T) {
	t.Parallel()
	s := warming().Sized(8, 2).Set("workloads[0].startup={p50: 60s, p95: 100s}", "workloads[0].warmup=1m")
	opts := tuning(0.6, "1 2 3", "0s 2m 3m 5m 10m")
	tuned := s.Tune(t, opts)

	opts.Seeds = 20
	sweep, err := sim.Sweep(t.Context(), s.Scenario(t), opts.SweepOptions)
	require.NoError(t, err)
	var want []string
	slices.SortStableFunc(sweep.Cells, func(a, b result.Cell) int {
		return int(math.Round(*a.Stats["rolloutSeconds"].P95) - math.Round(*b.Stats["rolloutSeconds"].P95))
	})
	for _, c := range sweep.Cells {
		if missed := slices.DeleteFunc(c.Runs, func(r result.Run) bool { return r.Workloads["default/web"].MinWarm >= 10 }); len(missed) <= 1 {
			want = append(want, pacingOf(c.Settings))
		}
	}
	require.Less(t, len(want), len(sweep.Cells), "the goal should rule some out")

	var got []string
	runs := 0
	for _, c := range tuned.Cells {
		if runs += len(c.Runs); c.Standing.Verdict == result.MissesFreshSeeds {
			want = slices.DeleteFunc(want, func(name string) bool { return name == pacingOf(c.Settings) })
		}
	}
	for _, s := range append([]result.Standing{tuned.Recommendation.Search}, tuned.Tuning.RunnersUp...) {
		got = append(got, pacingOf(s.Settings))
	}
	assert.Equal(t, want[:4], got)
	assert.Less(t, runs, len(sweep.Cells)*20*2/3)
}

func TestTuneJudgesWarmPodsAndReportsToday(t *testing.T) {
	t.Parallel()
	tuned := warming().Tune(t, tuning(0.75, "1 2", "0s 3m 5m 10m"))
	assert.Equal(t, "1 5m", choice(t, tuned))
	assert.Equal(t, 0.75, tuned.Recommendation.Fresh.WarmShare)
	assert.Equal(t, 20, tuned.Recommendation.Fresh.Kept)
	assert.Equal(t, result.Misses, tuned.Tuning.Today.Verdict)
	assert.Equal(t, 6, tuned.Cells[0].Runs[0].Workloads["default/web"].MinReady, "Ready pods alone would have passed")
}

func TestTiesGoToTheGentlerSetting(t *testing.T) {
	t.Parallel()
	s := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1"))
	// A single node starts in the first window, whatever the interval.
	assert.Equal(t, "1 10m", choice(t, s.Sized(1, 2).Tune(t, tuning(0.5, "1", "5m 10m"))))
	assert.Equal(t, "1 0s", choice(t, s.Sized(1, 2).Tune(t, tuning(0.5, "1", "10m 0s"))), "a window that holds nothing back is left out")
	// The PDB holds the rollout back long before either budget does.
	tuned := s.Sized(6, 2).Tune(t, tuning(0.5, "100% 5", "0s"))
	require.InDelta(t, *tuned.Recommendation.Search.RolloutSeconds, *tuned.Tuning.RunnersUp[0].RolloutSeconds, 1)
	assert.Equal(t, "5 0s", choice(t, tuned))
}

func TestAWinnerThatFailsOnFreshSeedsGivesWay(t *testing.T) {
	t.Parallel()
	// Now and then a pod is slow enough to be cold when the next window opens.
	s := warming().Set("workloads[0].warmup=2m", "workloads[0].startup={p50: 60s, p95: 125s}")
	opts := tuning(0.75, "1", "5m 30m")
	for seed := int64(0); seed < 2000; seed += 40 {
		opts.Seed = &seed
		if tuned := s.Tune(t, opts); tuned.Cells[0].Standing.Verdict == result.MissesFreshSeeds {
			assert.GreaterOrEqual(t, tuned.Cells[0].Standing.Kept, 19)
			assert.Equal(t, "1 30m", choice(t, tuned))
			return
		}
	}
	t.Fatal("no lucky setting was caught out")
}

func TestGoalPrecedence(t *testing.T) {
	t.Parallel()
	s := warming().Add(Deployment("a", 1, "0"), Deployment("b", 1, "0"), Deployment("c", 1, "0")).Set(
		"workloads[1]={target: deployment/a, minAvailable: 20%}", "workloads[2]={target: deployment/b, minAvailable: 30%}")
	opts := tuning(0.1, "1", "0s")
	opts.Workloads = map[string]float64{"b": 0.4, "deployment/c": 0}
	assert.Equal(t, map[string]float64{"default/web": 0.1, "default/a": 0.2, "default/b": 0.4}, s.Tune(t, opts).Tuning.Goal.MinAvailable)
}

func TestDeadlineAndCapOnExtraNodes(t *testing.T) {
	t.Parallel()
	s := warming().Add(PDB("web", "web", "maxUnavailable: 4")).Set("workloads[0].warmup=0s")
	opts := tuning(0.5, "1 2", "0s 5m")
	assert.Equal(t, "2 0s", choice(t, s.Tune(t, opts)))

	opts.MaxExtraNodes = new(1)
	assert.Equal(t, "1 5m", choice(t, s.Tune(t, opts)), "without an interval, the next launch overlaps a termination")

	opts.Deadline = 10 * time.Minute
	miss := s.Tune(t, opts).Tuning.ClosestMiss
	require.NotNil(t, miss)
	assert.Equal(t, "1 5m", pacingOf(miss.Settings))
	assert.Regexp(t, `--deadline 17m$`, lo.LastOrEmpty(miss.Advice))

	opts.MaxExtraNodes, opts.Deadline = new(0), 0
	assert.Regexp(t, `--max-extra-nodes 1$`, s.Tune(t, opts).Tuning.ClosestMiss.Advice[0])
}

func TestTuneResizesPDBsAndProtectsPodsOnRequest(t *testing.T) {
	t.Parallel()
	s := warming().Add(PDB("web", "web", "minAvailable: 2")).Set("workloads[0].warmup=0s")
	opts := tuning(0.85, "1", "0s")
	require.Nil(t, s.Tune(t, opts).Recommendation)
	opts.PDBSizes, opts.DoNotDisrupt = []string{"1", "25%"}, []string{"1m"}
	rec := s.Tune(t, opts).Recommendation
	require.NotNil(t, rec)
	assert.Equal(t, map[string]string{"default/web": "1"}, rec.PDBs)
	assert.Empty(t, rec.DoNotDisrupt, "it gains nothing")

	// Pods that a scale-up has just added are not evicted while they are protected.
	s = warming().Sized(1, 1).Events("{at: 0s, scale: {target: deployment/web, replicas: 2}}", "{at: 1s, drift: {}}")
	opts = tuning(0.5, "1", "0s")
	opts.DoNotDisrupt = []string{"30m"}
	cells := s.Tune(t, opts).Cells
	assert.Less(t, *cells[0].Standing.RolloutSeconds, 300.0)
	assert.Greater(t, *cells[1].Standing.RolloutSeconds, 1800.0)
}

func TestTuneNeverRecommendsAWhatIf(t *testing.T) {
	t.Parallel()
	tuned := warming().Set("karpenter={pacing: cooldown, driftInterval: 7m, pollInterval: 1s}", "sweep.interval=[7m]").Tune(t, tuning(0.75, "1", ""))
	assert.Equal(t, "1 5m", choice(t, tuned))
	assert.Equal(t, "1-59/5 * * * *", lo.LastOrEmpty(tuned.Recommendation.Budgets).Schedule)
	assert.False(t, slices.ContainsFunc(tuned.Cells, func(c result.Cell) bool { return len(c.WhatIf) > 0 }))
	assert.Contains(t, tuned.Warnings[0], "cooldown pacing, pollInterval")
}

func TestTuningAgainReplacesTheIntervalButKeepsOtherWindows(t *testing.T) {
	t.Parallel()
	freeze := result.Budget{Nodes: "0", Schedule: "0 9 * * mon-fri", Duration: "8h"}
	tuned := warming().Set(Budgets+`[{nodes: "1", reasons: [Drifted]}, {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h},
		{nodes: "0", reasons: [Drifted], schedule: "1-59/20 * * * *", duration: 19m}]`).Tune(t, tuning(0.75, "1", ""))
	assert.Equal(t, []result.Budget{
		{Nodes: "1", Reasons: []string{"Drifted"}}, freeze, {Nodes: "0", Reasons: []string{"Drifted"}, Schedule: "1-59/5 * * * *", Duration: "4m"},
	}, tuned.Recommendation.Budgets)
	assert.Greater(t, *tuned.Tuning.Today.RolloutSeconds, 3600.0)
	assert.Contains(t, tuned.Axes[1].Values, "20m")
}

func TestARolloutThatDoesNotFinishNeverWins(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "1 5m", choice(t, warming().Tune(t, tuning(0.75, "0 1", "5m"))))
	miss := warming().Add(PDB("web", "web", "maxUnavailable: 0")).Tune(t, tuning(0.75, "1", "0s")).Tuning.ClosestMiss
	require.NotNil(t, miss)
	assert.Nil(t, miss.RolloutSeconds)
	assert.Contains(t, miss.Blockers, result.Blocker{Cause: "pdb", Object: "pdb/default/web"})
}

func TestTuneGivesTheSameBytesOnAnyNumberOfWorkers(t *testing.T) {
	t.Parallel()
	encode := func(workers int) string {
		opts := tuning(0.5, "", "0s 2m 5m")
		opts.Workers = workers
		text, err := json.Marshal(warming().Set("workloads[0].startup={p50: 60s, p95: 100s}").Tune(t, opts))
		require.NoError(t, err)
		return string(text)
	}
	assert.Equal(t, encode(1), encode(5))
}

func TestTuneWarnsOfAPDBThatNoProbeBacks(t *testing.T) {
	t.Parallel()
	guarded := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1"))
	warnings := func(s Story) string { return strings.Join(s.Tune(t, tuning(0.8, "1", "0s")).Warnings, " ") }
	assert.Contains(t, warnings(guarded.Set(Unprobed)), "Add a readinessProbe to deployment/default/web, and tune again.")
	assert.NotContains(t, warnings(guarded), "probe")
}

func TestTuneWarnsThatAFaultCountsAgainstTheGoal(t *testing.T) {
	t.Parallel()
	tuned := ThreeNodes().Events("{at: 0s, drift: {}}", "{at: 1m, zoneOutage: {zone: a, for: 2m}}").Tune(t, tuning(0.8, "1", "0s"))
	AssertWarns(t, tuned.Warnings, "the zoneOutage event at 1m0s")
}
