package report

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/driftsim/driftsim/sim/result"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func written[R *result.Run | *result.Sweep | *result.Verification](t *testing.T, write func(io.Writer, R) error, r R) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, write(&out, r))
	return out.String()
}

func assertGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got)
}

func pacedRun() result.Run {
	run := finishedRun(3250)
	run.Pace = &result.Pace{GapSeconds: 300, ReplacementSeconds: 48, DrainSeconds: 235}
	run.Summary.MaxStartsPerInterval = new(1)
	run.Budgets["default"] = append(run.Budgets["default"], fiveMinuteWindow)
	run.Workloads["default/single"] = result.Workload{Replicas: 1, MinAvailable: new(0.9), BelowTargetSeconds: 215, OutageSeconds: 95, Evictions: 2, EvictionsPerReplica: 2, Restarts: 3}
	run.Concurrency = map[string]result.Concurrency{"default": {
		Peak: 1, PeakAllowed: 1, Mean: 0.6, MeanAllowed: 1, FullSeconds: 400, Gap: &result.Blocker{Cause: "pdb", Object: "pdb/default/web"},
	}}
	run.Waits = []result.Wait{
		{Cause: "pdb", Object: "pdb/default/web", Seconds: 2400},
		{Cause: "replacement", Object: "nodepool/default", Seconds: 576},
		{Cause: "interval", Object: "nodepool/default", Seconds: 264},
		{Cause: "startupTaint", Object: "taint/cni.example/not-ready", Seconds: 10},
	}
	run.Checks = []result.Check{
		{Measure: "rolloutSeconds", Stat: "p95", Max: new(3249.9), Value: new(3250.0)},
		{Measure: "minReady", Workload: "default/web", Stat: "min", Min: new(40.0), Value: new(46.0), Passed: true},
		{Measure: "settledSeconds", Stat: "max", Max: new(30.0)},
	}
	run.Assumptions = []string{"Pods start in 10s."}
	return run
}

func TestRunText(t *testing.T) {
	assertGolden(t, "run.txt", written(t, RunText, new(pacedRun())))
}

func TestSweepText(t *testing.T) {
	sweep := troubledSweep()
	sweep.Cells[3].Checks = pacedRun().Checks[:2]
	assertGolden(t, "sweep.txt", written(t, SweepText, sweep))
}

func TestSeedsText(t *testing.T) {
	runs := []result.Run{unfinishedRun(result.Stuck), pacedRun(), finishedRun(3000)}
	assertGolden(t, "seeds.txt", written(t, SweepText, sweepOf(func(int) []result.Run { return runs })))
}

func TestTextLeadsWithTheAnswer(t *testing.T) {
	stranded := finishedRun(60)
	stranded.Outcome, stranded.Summary.SettledSeconds = result.Stuck, nil
	const progress = "3 of 5 nodes replaced, held by PDB default/locked.\n"
	for want, run := range map[string]result.Run{
		"Replaced 12 nodes in 54m10s.\n":                         finishedRun(3250),
		"Replaced 12 nodes in 1m.\nThe cluster never settles.\n": stranded,
		"In 10m the cluster used 12.5 node-hours and cost $2.50, with 14 nodes and 56 vCPUs at the peak. There was no rollout.\n": untriggeredRun(),
		"The rollout never finishes: " + progress:                             unfinishedRun(result.Stuck),
		"The rollout timed out after 10m: " + progress:                        unfinishedRun(result.Timeout),
		"The rollout had not finished when the run ended at 10m: " + progress: unfinishedRun(result.Duration),
	} {
		assert.Equal(t, want, written(t, RunText, &run)[:len(want)])
	}
}

func TestPrintedBudgetsAreANodePoolSpec(t *testing.T) {
	text := written(t, RunText, new(pacedRun()))
	var pool struct {
		Spec struct {
			Disruption struct{ Budgets []result.Budget }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(text[strings.Index(text, "# NodePool"):strings.Index(text, "\nChecks")]), &pool))
	assert.Equal(t, []result.Budget{{Nodes: "1"}, fiveMinuteWindow}, pool.Spec.Disruption.Budgets)
}

func TestCooldownIsNeverOfferedForDeployment(t *testing.T) {
	run := pacedRun()
	run.WhatIf = []string{"cooldown pacing"}
	sweep := sweepOf(func(int) []result.Run { return []result.Run{run, run, run} }, axis(intervalAxis, "5m"))
	sweep.Cells[0].WhatIf = run.WhatIf
	charts, err := Charts(sweep)
	require.NoError(t, err)
	for _, out := range []string{
		written(t, RunText, &run), written(t, RunCSV, &run), written(t, SweepText, sweep), written(t, SweepCSV, sweep),
		string(charts[0].SVG), string(charts[1].SVG),
	} {
		assert.Contains(t, out, "what-if, not deployable: cooldown pacing")
		assert.NotContains(t, out, "To deploy")
	}
}

func TestLongWorkloadTablesKeepTheHardestHit(t *testing.T) {
	run := finishedRun(60)
	for i := range 30 {
		run.Workloads[fmt.Sprintf("a/fine-%02d", i)] = result.Workload{Replicas: 2, MinReady: 2, MinWarm: 2, MinWarmShare: 1}
	}
	text := written(t, RunText, &run)
	assert.Contains(t, text, "the 10 hardest hit of 31")
	assert.Contains(t, text, "default/web")
	assert.Equal(t, 9, strings.Count(text, "a/fine-"))
}

func TestNamesCannotSteerATerminal(t *testing.T) {
	run := finishedRun(60)
	run.Scenario = "a\x1b[2J\n\u202eb\xff"
	assert.Contains(t, written(t, RunText, &run), `Scenario a\x1b[2J\n\u202eb`+"\ufffd,")
}

func TestSpan(t *testing.T) {
	for seconds, want := range map[float64]string{
		0: "0s", 0.01: "<1s", 1.2: "1s", 48.4: "48s", 59.6: "1m", 290: "4m50s", 3599.6: "1h",
		7500: "2h5m", 86390: "1d", 100000: "1d4h", 30 * day: "30d",
	} {
		assert.Equal(t, want, span(seconds))
	}
}

func TestRoundingNeverClaimsAllOrNothing(t *testing.T) {
	assert.Equal(t, []string{"0%", "<1%", "99%", "100%"}, []string{percent(0), percent(0.001), percent(0.999), percent(1)})
	assert.Equal(t, []string{"$0.00", "-$1.25"}, []string{dollars(-0.001), dollars(-1.25)})
}

func TestPaceAccountsForTheWholeGap(t *testing.T) {
	run := finishedRun(1615)
	run.Pace = &result.Pace{GapSeconds: 283, ReplacementSeconds: 51, DrainSeconds: 143}
	assert.Equal(t, "Replacements started about 4m43s apart, with no drift interval set: the typical one took 51s to launch "+
		"its new node and 2m23s to drain the old one, which leaves about 1m29s of waiting before the next.", pace(&run))
}

func TestOverlappingSpreadsAreNoClearDifference(t *testing.T) {
	sweep := sweepOf(func(n int) []result.Run { return runsAround([]float64{1200, 660, 600}[n]) }, axis(budgetAxis, "1", "2", "3"))
	assert.Regexp(t, "^Fastest: 10m with budget 3; no clear difference from 1 other setting.\nSlowest: 20m with budget 1.\n", written(t, SweepText, sweep))
}

func TestSeedsNotRunNeitherFailChecksNorDiluteAFate(t *testing.T) {
	runs := [][]result.Run{{unfinishedRun(result.Stuck)}, nil}
	sweep := sweepOf(func(n int) []result.Run { return runs[n] }, axis(budgetAxis, "0", "1"))
	sweep.Cells[1].Checks = []result.Check{{Measure: "rolloutSeconds", Stat: "max", Max: new(60.0)}}
	text := written(t, SweepText, sweep)
	assert.Contains(t, text, "1 of 2 settings never finishes.\n")
	assert.NotContains(t, text, "failed")
	c := drawn(t, sweep, budgetAxis)
	assert.InDelta(t, c.find(t, "never finishes").y, c.find(t, "1/1").y, 1)
}

func TestAFailedJobShowsWithItsLostWork(t *testing.T) {
	run := finishedRun(600)
	run.Workloads["job/default/etl"] = result.Workload{Evictions: 7, Job: &result.Job{State: "BackoffLimitExceeded", EndedSeconds: new(500.0), Failed: 7, LostWorkSeconds: 420}}
	text := written(t, RunText, &run)
	assert.Regexp(t, `job/default/etl +BackoffLimitExceeded +0 +7 +7 +7m`, text)
	assert.Equal(t, 1, strings.Count(text, "job/default/etl"), "a Job is no service")
}
