package narrative

import (
	"fmt"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// RunComment is a run as a comment for a pull request: a title that passes or fails it, and its page.
func RunComment(run *result.Run) (title string, p *page.Page) {
	var told story
	told.run(run)
	p = &told.Page
	finishComment(p, checkTable(result.Failures(run.Checks)), run.Warnings, run.Assumptions)
	return checksVerdict(run.Scenario, run.Checks) + inTitle(*run), p
}

// SweepComment is RunComment for a sweep or a tuning.
func SweepComment(sweep *result.Sweep) (title string, p *page.Page) {
	title, failed := checksVerdict(sweep.Scenario, sweep.Checks()), checkTable(result.Failures(sweep.Checks()))
	if !sweep.Searched() && len(sweep.Axes) > 0 {
		failed = failuresByCell(sweep.Axes, digest.CellsOf(sweep))
	}
	switch {
	case sweep.Interrupted:
		title = "INTERRUPTED: " + sweep.Scenario + " has partial results"
	case sweep.Sizing != nil && sweep.Recommendation == nil:
		title = "FAIL: no setting passes every expect of " + sweep.Scenario
	case sweep.Sizing != nil:
		title = "PASS: a setting passes every expect of " + sweep.Scenario
	case sweep.Tuning != nil && sweep.Recommendation == nil:
		title = "FAIL: no setting meets the goal for " + sweep.Scenario
	case sweep.Tuning != nil && len(failed.Rows) == 0:
		title = "PASS: a setting meets the goal for " + sweep.Scenario
	}
	if chosen, _, found := digest.Chosen(sweep); found {
		title += inTitle(chosen.Runs...)
	}
	if InDoubt(sweep) {
		title += ", NOT CONFIRMED on the real controllers"
	}
	p = Sweep(sweep)
	finishComment(p, failed, sweep.Warnings, sweep.Assumptions)
	return title, p
}

// ComparisonComment is RunComment for a comparison.
func ComparisonComment(c *result.Comparison) (string, *page.Page) {
	var p story
	p.comparison(c)
	title := ComparisonVerdict(c)
	if does := mergeDoes(c.Merge); c.Passed && does != "" { // many read only the title
		title += " Merging it " + does + "."
	}
	return title, &p.Page
}

func checksVerdict(scenario string, checks []result.Check) string {
	switch failed := len(result.Failures(checks)); {
	case failed > 0:
		return fmt.Sprintf("FAIL: %s fails %d of %s", scenario, failed, words.Count(len(checks), "check"))
	case len(checks) > 0:
		return fmt.Sprintf("PASS: %s passes %s", scenario, words.Count(len(checks), "check"))
	}
	return scenario + " (no checks)"
}

// finishComment shows the failed checks with the verdict. It adds the warnings, as a comment has no stderr.
func finishComment(p *page.Page, failed page.Table, warnings, assumptions []string) {
	p.Verdict = append(p.Verdict, failed)
	p.EndVerdict()
	p.List("Warnings", warnings)
	p.List("Assumptions", assumptions)
}
