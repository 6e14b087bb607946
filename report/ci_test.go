package report

import (
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const markup = "a|b `c` <img src=x> @team #12 [d](e) *f* _g_ ~h~ $i$ :tada: \\ &amp; www.example.invalid ]]> \x00\x1b\uFFFE\n# j"

func comparisonNamed(name string, changes int) *result.Comparison {
	c := &result.Comparison{Engine: "fast", Scenario: name, Base: name, New: name, Tolerance: 0.05, Confidence: 0.95,
		Missing: []string{name}}
	findings := []result.Judgement{result.Regression, result.Unclear, result.Improvement, result.Tolerated, result.Noise}
	for i := range changes {
		c.Changes = append(c.Changes, result.Change{
			Settings: map[string]string{"v": name + strconv.Itoa(i)}, Measure: "minReady:" + name,
			Finding: findings[i%len(findings)], Seeds: 5, Base: 10, New: 8, Low: new(-3.0), High: new(-1.0), SeedsNeeded: 9,
		})
	}
	return c
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	run := resulttest.FinishedRun(600)
	run.Scenario, run.Warnings, run.Workloads[markup] = markup, []string{markup}, result.Workload{Replicas: 1, Evictions: 1}
	var comparison strings.Builder
	require.NoError(t, ComparisonMarkdown(&comparison, comparisonNamed(markup, 2)))
	sweep := resulttest.SweepOf(func(int) []result.Run { return resulttest.RunsAround(600) },
		resulttest.Axis("v", markup, "- b"))
	for _, text := range []string{comparison.String(), written(t, RunMarkdown, &run), written(t, SweepMarkdown, sweep)} {
		withoutTicks := strings.NewReplacer("`", "", `\|`, "|").Replace
		assert.Contains(t, withoutTicks(text), withoutTicks(words.Printable(markup)))
		outside := regexp.MustCompile("`[^`\n]+`").ReplaceAllString(text, "")
		assert.NotRegexp(t, "a\\||[`@*_~\\[\\]]|<img|#12|\\$i|:tada:|&amp|www\\.|\n# j", outside)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, name := range []string{"web", strings.Repeat("@", 300), strings.Repeat("@", 15_000)} {
		c := comparisonNamed(name, 10)
		for range 2000 {
			c.Notes = append(c.Notes, "Only the new result has this setting.")
		}
		var text strings.Builder
		require.NoError(t, ComparisonMarkdown(&text, c))
		assert.Less(t, text.Len(), 65_536)
		assert.Regexp(t, `^### FAIL: `, text.String())
		assert.Contains(t, text.String(), "too long for a comment")
		assert.Contains(t, text.String(), "| improvement ", "long names push out the notes, and not the table")
	}
}

func suiteOf(t *testing.T, text string) junitSuite {
	t.Helper()
	var document struct {
		Suite junitSuite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal([]byte(text), &document))
	return document.Suite
}

func TestJUnitCountsWhatFailsAndKeepsNamesAsText(t *testing.T) {
	c := comparisonNamed(markup, 5)
	for strict, want := range map[bool][]int{false: {6, 1, 2}, true: {6, 3, 0}} {
		c.Strict = strict
		var text strings.Builder
		require.NoError(t, ComparisonJUnit(&text, c))
		suite := suiteOf(t, text.String())
		assert.Equal(t, want, []int{suite.Tests, suite.Failures, suite.Skipped})
		assert.Contains(t, suite.Cases[0].Failure.Message, words.Printable(markup))
	}
}

func TestJUnitNeverPassesWhatWasNotChecked(t *testing.T) {
	assert.Equal(t, 1, suiteOf(t, written(t, RunJUnit, new(resulttest.FinishedRun(60)))).Skipped)
	sweep := resulttest.SweepOf(func(int) []result.Run { return nil }, resulttest.Axis(digest.BudgetAxis, "1"))
	sweep.Interrupted = true
	assert.Equal(t, 1, suiteOf(t, written(t, SweepJUnit, sweep)).Errors)
}
