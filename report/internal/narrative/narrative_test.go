package narrative

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

func told[R any](t *testing.T, tell func(R) *page.Page, r R) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, tell(r).WriteText(&out))
	return out.String()
}

func TestRunText(t *testing.T) {
	resulttest.AssertGolden(t, "run.txt", told(t, View{}.Run, new(resulttest.PacedRun())))
}

func TestSweepText(t *testing.T) {
	sweep := resulttest.TroubledSweep()
	sweep.Cells[3].Checks = resulttest.PacedRun().Checks[:2]
	resulttest.AssertGolden(t, "sweep.txt", told(t, Sweep, sweep))
}

func TestSeedsText(t *testing.T) {
	runs := []result.Run{resulttest.UnfinishedRun(result.Stuck), resulttest.PacedRun(), resulttest.FinishedRun(3000)}
	resulttest.AssertGolden(t, "seeds.txt", told(t, Sweep, resulttest.SweepOf(func(int) []result.Run { return runs })))
}

func TestTextLeadsWithTheAnswer(t *testing.T) {
	stranded := resulttest.FinishedRun(60)
	stranded.Outcome, stranded.Summary.SettledSeconds = result.Stuck, nil
	const capacity = "In 10m the cluster used 12.5 node-hours and cost $2.50, with 14 nodes and 56 vCPUs at the peak. "
	const progress = "3 of 5 nodes replaced, held by PDB default/locked.\n"
	for want, run := range map[string]result.Run{
		"Replaced 12 nodes in 54m10s.\n":                                      resulttest.FinishedRun(3250),
		"Replaced 12 nodes in 1m.\nThe cluster never settles.\n":              stranded,
		capacity + "There was no rollout.\n":                                  resulttest.UntriggeredRun(),
		"The rollout never finishes: " + progress:                             resulttest.UnfinishedRun(result.Stuck),
		"The rollout timed out after 10m: " + progress:                        resulttest.UnfinishedRun(result.Timeout),
		"The rollout had not finished when the run ended at 10m: " + progress: resulttest.UnfinishedRun(result.Duration),
	} {
		assert.Equal(t, want, told(t, View{}.Run, &run)[:len(want)])
	}
}

func TestPrintedBudgetsAreANodePoolSpec(t *testing.T) {
	text := told(t, View{}.Run, new(resulttest.PacedRun()))
	var pool struct {
		Spec struct {
			Disruption struct{ Budgets []result.Budget }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(text[strings.Index(text, "# NodePool"):strings.Index(text, "\nChecks")]),
		&pool))
	assert.Equal(t, []result.Budget{{Nodes: "1"}, resulttest.FiveMinuteWindow}, pool.Spec.Disruption.Budgets)
}

func TestLongWorkloadTablesKeepTheHardestHit(t *testing.T) {
	run := resulttest.FinishedRun(60)
	for i := range 30 {
		run.Workloads[fmt.Sprintf("a/fine-%02d", i)] = result.Workload{Replicas: 2, MinReady: 2, MinWarm: 2,
			MinWarmShare: 1}
	}
	text := told(t, View{}.Run, &run)
	assert.Contains(t, text, "the 10 hardest hit of 31")
	assert.Contains(t, text, "default/web")
	assert.Equal(t, 9, strings.Count(text, "a/fine-"))
}

func TestNamesCannotSteerATerminal(t *testing.T) {
	run := resulttest.FinishedRun(60)
	run.Scenario = "a\x1b[2J\n\u202eb\xff"
	assert.Contains(t, told(t, View{}.Run, &run), `Scenario a\x1b[2J\n\u202eb`+"\ufffd,")
}

func TestPaceAccountsForTheWholeGap(t *testing.T) {
	run := resulttest.FinishedRun(1615)
	run.Pace = &result.Pace{GapSeconds: 283, ReplacementSeconds: 51, DrainSeconds: 143}
	assert.Equal(t, "Replacements started about 4m43s apart, with no drift interval set: the typical one took 51s to launch "+
		"its new node and 2m23s to drain the old one, which leaves about 1m29s of waiting before the next.", pace(&run))
}

func TestOverlappingSpreadsAreNoClearDifference(t *testing.T) {
	sweep := resulttest.SweepOf(func(n int) []result.Run { return resulttest.RunsAround([]float64{1200, 660, 600}[n]) },
		resulttest.Axis(digest.BudgetAxis, "1", "2", "3"))
	assert.Regexp(t, "^Fastest: 10m with budget 3; no clear difference from 1 other setting.\nSlowest: 20m with budget 1.\n",
		told(t, Sweep, sweep))
}

func TestSeedsNotRunNeitherFailChecksNorDiluteAFate(t *testing.T) {
	runs := [][]result.Run{{resulttest.UnfinishedRun(result.Stuck)}, nil}
	sweep := resulttest.SweepOf(func(n int) []result.Run { return runs[n] }, resulttest.Axis(digest.BudgetAxis, "0", "1"))
	sweep.Cells[1].Checks = []result.Check{{Measure: "rolloutSeconds", Stat: "max", Max: new(60.0)}}
	text := told(t, Sweep, sweep)
	assert.Contains(t, text, "1 of 2 settings never finishes.\n")
	assert.NotContains(t, text, "failed")
}

func TestAFailedJobShowsWithItsLostWork(t *testing.T) {
	run := resulttest.FinishedRun(600)
	run.Workloads["job/default/etl"] = result.Workload{Evictions: 7,
		Job: &result.Job{State: "BackoffLimitExceeded", EndedSeconds: new(500.0), Failed: 7, LostWorkSeconds: 420}}
	text := told(t, View{}.Run, &run)
	assert.Regexp(t, `job/default/etl +BackoffLimitExceeded +0 +7 +7 +7m`, text)
	assert.Equal(t, 1, strings.Count(text, "job/default/etl"), "a Job is no service")
}

func TestTheVerdictEndsWithWhatToDo(t *testing.T) {
	stuck := View{}.Run(new(resulttest.UnfinishedRun(result.Stuck)))
	assert.Equal(t, page.List{"Loosen PDB default/locked."}, stuck.Verdict[len(stuck.Verdict)-1])
	assert.Equal(t, page.Heading("Cluster"), stuck.Details[0])
}
