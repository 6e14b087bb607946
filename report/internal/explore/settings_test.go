package explore

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func dataOf(t *testing.T, scenario *scenarios.Scenario, sweep *result.Sweep) html.Data {
	t.Helper()
	settings := SettingsOf(sweep)
	replayed, err := sim.Replay(t.Context(), scenario, settings.Reruns(), sim.ReplayOptions{})
	require.NoError(t, err)
	data := settings.Data(settings.Shown(replayed), func(run result.Rerun) string { return fmt.Sprint(run) })
	for _, course := range data.Courses {
		assert.NotContains(t, course.Summary[0], "did not repeat")
	}
	return data
}

func TestEachSettingHasTheTerminalsRowAndItsMedianRun(t *testing.T) {
	scenario := example(t, "java-slow-start")
	sweep, err := sim.Sweep(t.Context(), scenario,
		sim.SweepOptions{Budgets: []string{"0", "1", "25%"}, Intervals: []string{"0s"}, Seeds: 3, Verify: new(false)})
	require.NoError(t, err)
	data := dataOf(t, scenario, sweep)
	text := strings.Join(strings.Fields(strings.Join(narrative.Sweep(sweep).Lines(), " ")), " ")

	assert.Zero(t, data.Sweep.Settings[data.Sweep.Chosen].Course, "the chosen one comes first")
	for i, s := range data.Sweep.Settings {
		figures := data.Sweep.Table.Columns[1 : len(data.Sweep.Table.Columns)-1]
		assert.Contains(t, text, strings.Join(lo.Map(figures, func(c html.Column, _ int) string { return c.Texts[i] }), " "))
		assert.Len(t, s.Tables[0].Columns[0].Texts, 3, "a row for each seed")
		assert.Equal(t, digest.MedianRun(sweep.Cells[i].Runs).Summary.SimulatedSeconds, data.Courses[s.Course].Seconds)
	}
	assert.NotEmpty(t, data.Sweep.Settings[0].Findings, "a budget of 0 is stuck")
}

func TestEachSeedOfARunCanBeFollowed(t *testing.T) {
	scenario := example(t, "java-slow-start")
	repeats, err := sim.Repeat(t.Context(), scenario, sim.SweepOptions{Seeds: 3})
	require.NoError(t, err)
	data := dataOf(t, scenario, repeats)
	for i, run := range repeats.Cells[0].Runs {
		course := data.Courses[data.Sweep.Settings[i].Course]
		assert.Equal(t, run.Summary.SimulatedSeconds, course.Seconds)
		assert.Equal(t, findingsOf(run.Findings), course.Findings, "with the fixes that were tried")
	}
}

func TestATuningShowsTodaysSettingBesideThePlan(t *testing.T) {
	scenario := example(t, "java-slow-start")
	tuned, err := sim.Tune(t.Context(), scenario, sim.TuneOptions{
		MinAvailable: 0.8,
		SweepOptions: sim.SweepOptions{Budgets: []string{"1", "2"}, Intervals: []string{"0s", "15m"}, Verify: new(false)},
	})
	require.NoError(t, err)
	data := dataOf(t, scenario, tuned)
	assert.Contains(t, data.Courses[0].Title, "the recommended setting")
	assert.Contains(t, data.Courses[1].Title, "today's setting")
	today := slices.IndexFunc(data.Sweep.Settings, func(s html.Setting) bool { return s.Course == 1 })
	column := lo.KeyBy(data.Sweep.Table.Columns, func(c html.Column) string { return c.Title })
	assert.Equal(t, tuned.Tuning.Today.MedianSeconds, column["ROLLOUT"].Values[today])
	assert.Equal(t, result.Percent(tuned.Tuning.Today.WarmShare), column["NEAREST ITS GOAL"].Texts[today])
}

func TestSingleReplicasAreOneFindingOverTheSeeds(t *testing.T) {
	runs := lo.Map([]string{"deployment/shop/a", "deployment/shop/b"}, func(longestDown string, _ int) result.Run {
		return result.Run{Findings: []result.Finding{{Harm: result.HarmOutage, Cause: result.SingleReplica, Object: longestDown}}}
	})
	assert.Len(t, narrative.FindingsOf(runs), 1)
}

func TestASettingBeyondTheBoundSaysHowToSeeItsCourse(t *testing.T) {
	values := lo.Times(mostCourses+5, func(i int) string { return fmt.Sprint(i + 1) })
	sweepOf := func(nodes int) *result.Sweep {
		sweep := resulttest.SweepOf(func(i int) []result.Run {
			run := resulttest.FinishedRun(float64(1000 - i))
			run.Summary.StartingNodes, run.Timeline = nodes, &result.Timeline{}
			return []result.Run{run}
		}, resulttest.Axis(digest.BudgetAxis, values...))
		sweep.Engine = narrative.FastEngine
		return sweep
	}
	assert.Len(t, SettingsOf(sweepOf(10)).Reruns(), mostCourses)
	assert.Len(t, SettingsOf(sweepOf(mostFollowed/3)).Reruns(), 2)

	huge := sweepOf(2 * mostFollowed)
	settings := SettingsOf(huge)
	require.Len(t, settings.Reruns(), 1)
	shown := settings.Shown([]*result.Run{&huge.Cells[len(values)-1].Runs[0]})
	first := settings.Data(shown, func(result.Rerun) string { return "driftsim run" }).Sweep.Settings[0]
	assert.Equal(t, html.None, first.Course)
	assert.Contains(t, first.NoCourse, "at most 24 runs")
	assert.Equal(t, "driftsim run", first.Command)
}
