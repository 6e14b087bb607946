package report

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

// sweepPage gives what the page says without its script.
func sweepPage(t *testing.T, sweep *result.Sweep, shown []*result.Run, origin Origin) string {
	t.Helper()
	var page strings.Builder
	require.NoError(t, SweepHTML(&page, sweep, shown, origin))
	printed, _, _ := strings.Cut(page.String(), "</main>")
	assert.NotRegexp(t, `NaN|Inf\b|ZgotmplZ`, printed)
	return printed
}

func TestHTMLKeepsNamesAsText(t *testing.T) {
	const name = "</title></style><script>x</script>\"><img src=x>`<u>`\u202e"
	run := resulttest.FinishedRun(600)
	run.Scenario, run.Workloads = name, map[string]result.Workload{name: {Replicas: 2, OutageSeconds: 5}}
	run.Waits = []result.Wait{{Cause: "pdb", Object: "pdb/" + name, Seconds: 600}}
	run.Timeline = &result.Timeline{Nodes: []result.NodeLife{{Name: name, Starting: true, Spans: []result.Span{
		{Phase: result.Draining, To: 600, HeldBy: result.Blocker{Cause: "pdb", Object: name}},
	}}}}
	sweep := resulttest.SweepOf(func(int) []result.Run { return []result.Run{run} },
		resulttest.Axis(digest.BudgetAxis, name), resulttest.Axis(name, name+"1", name+"2"))
	sweep.Scenario, sweep.Warnings, sweep.Assumptions = name, []string{name}, []string{name}

	page := sweepPage(t, sweep, []*result.Run{&run}, Origin{Command: name})
	assert.Contains(t, page, "&lt;script&gt;x")
	for _, raw := range []string{"<script", "<img", "<u>", "\u202e"} {
		assert.NotContains(t, page, raw)
	}
}

func TestTheHTMLOfAComparisonOrARealRolloutKeepsNamesAsText(t *testing.T) {
	const name = "</script><img src=x>\u202e"
	var compared, explained strings.Builder
	require.NoError(t, ComparisonHTML(&compared, &result.Comparison{
		Scenario: name, Base: name, New: name, Edits: []result.Edit{{Object: "pdb/" + name, Path: name, New: name, File: name}},
		Changes: []result.Change{{
			Measure: "minReady:" + name, Finding: result.Regression, Base: 2, BaseValues: []float64{2}, NewValues: []float64{0},
			EditedObjects: []string{"pdb/" + name}, Traced: true,
		}},
	}, Origin{}))
	require.NoError(t, ExplanationHTML(&explained, &result.Explanation{
		ObservedSeconds: 900, Timeline: []result.RealNode{{Name: name, NodePool: name}},
		Stalls: []result.Stall{{Seconds: 900, Cause: "pdb", Object: name, Evidence: name, NodePool: name}},
	}, Origin{}))
	for _, page := range []string{compared.String(), explained.String()} {
		assert.Contains(t, page, "&lt;img src=x")
		assert.NotContains(t, page, "<img src=x")
		assert.NotContains(t, page, "\u202e")
	}
}

func TestHTMLGivesNoTimeToARolloutThatHasNone(t *testing.T) {
	sweep := resulttest.TroubledSweep()
	assert.Contains(t, sweepPage(t, sweep, nil, Origin{}), "Not shown, for want of a p95: 4 settings.")

	for _, runs := range [][]result.Run{nil, {resulttest.UnfinishedRun(result.Stuck)}} {
		page := sweepPage(t, resulttest.SweepOf(func(int) []result.Run { return runs },
			resulttest.Axis(digest.BudgetAxis, "0", "1")), nil, Origin{})
		assert.NotContains(t, page, "against availability")
	}
}

// firstShown gives each cell the setting of its first axis, by which to tell the run that is shown first.
func firstShown(sweep *result.Sweep) result.Rerun {
	axis := sweep.Axes[0].Name
	for i, c := range sweep.Cells {
		sweep.Cells[i].Set = []string{axis + "=" + c.Settings[axis]}
	}
	return ShownRuns(sweep)[0]
}

func TestHTMLShowsTheRecommendationOrElseTheFastest(t *testing.T) {
	sweep := resulttest.TradingSweep()
	assert.Equal(t, result.Rerun{Set: []string{"budget=3"}, Seed: 1}, firstShown(sweep))
	assert.Contains(t, sweepPage(t, sweep, nil, Origin{}), "With the fastest setting, default/web falls to 50% warm")

	sweep.Recommendation = &result.Recommendation{Settings: sweep.Cells[1].Settings}
	assert.Equal(t, []string{"budget=1"}, firstShown(sweep).Set)
}

func TestATuningsPageHasTheEditOfEveryWorkloadBeforeItsCharts(t *testing.T) {
	sweep := resulttest.TradingSweep()
	standing := result.Standing{Settings: sweep.Cells[1].Settings, RolloutSeconds: new(600.0)}
	sweep.Recommendation = &result.Recommendation{Settings: standing.Settings, Search: standing}
	sweep.Tuning = &result.Tuning{}
	for i := range sweep.Cells {
		sweep.Cells[i].Standing = &standing
	}
	for i := range 12 {
		edit := result.Protection{WorkloadEdit: result.WorkloadEdit{Text: fmt.Sprint(i+2, " replicas")}, Kept: 19, Seeds: 20}
		sweep.Tuning.Unprotected = append(sweep.Tuning.Unprotected, result.Unprotected{Workload: fmt.Sprint("shop/w", i), Edit: &edit})
	}
	beforeCharts, _, found := strings.Cut(sweepPage(t, sweep, nil, Origin{}), `<section id="settings"`)
	require.True(t, found)
	assert.Regexp(t, `<td>shop/w11</td>.*<td>13 replicas</td><td>19/20</td>`, beforeCharts)
}

func TestHTMLLosesNoWordOfTheText(t *testing.T) {
	for _, sweep := range []*result.Sweep{resulttest.TradingSweep(), resulttest.TroubledSweep()} {
		var text strings.Builder
		require.NoError(t, SweepText(&text, sweep))
		page := html.UnescapeString(sweepPage(t, sweep, nil, Origin{}))
		for word := range strings.FieldsSeq(strings.ReplaceAll(text.String(), "`", " ")) {
			var found bool
			_, page, found = strings.Cut(page, word)
			require.True(t, found, word)
		}
	}
}

func TestASweepWithNoRolloutLeadsWithCost(t *testing.T) {
	sweep := resulttest.PlanSweep(resulttest.Axis("family", "m", "c"))
	var text strings.Builder
	require.NoError(t, SweepText(&text, sweep))
	assert.Regexp(t, `^Cheapest: \$900.00 with family c: peak nodes 14.*\nDearest: \$1000.00 with family m.*\nEach run covers 1d`,
		text.String())
	page := sweepPage(t, sweep, nil, Origin{})
	assert.Contains(t, page, "family c: $900.00 ($899.00 to $901.00)")
	for _, output := range []string{text.String(), page} {
		assert.NotRegexp(t, `(?i)triggered|rollout time|node rollout`, output)
	}
	assert.Equal(t, result.Rerun{Set: []string{"family=c"}, Seed: 2}, firstShown(sweep), "the median by cost")

	sweep.Cells[1].Runs[0].Summary.SimulatedSeconds = 3600
	assert.Contains(t, sweepPage(t, sweep, nil, Origin{}), "The runs last from 1h to 1d")
}
