package report

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// ComparisonText writes a comparison for people: the verdict, then each change, the gravest first.
func ComparisonText(w io.Writer, c *result.Comparison) error {
	var p page
	p.comparison(c)
	return p.writeTo(w)
}

var byGravity = []result.Finding{result.Regression, result.Unclear, result.Improvement, result.Tolerated, result.Noise}

func changesOf(c *result.Comparison, findings ...result.Finding) (changes []result.Change) {
	for _, finding := range findings {
		for _, change := range c.Changes {
			if change.Finding == finding {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

func (p *page) comparison(c *result.Comparison) {
	p.prose("", comparisonVerdict(c))
	if unclear := changesOf(c, result.Unclear); len(unclear) > 0 {
		p.say("%s worse by more than %s, but not shown to be real. %s", count(len(unclear), "measure")+agree(len(unclear), " is", " are"), exactPercent(c.Tolerance), moreSeeds(unclear))
	}
	for _, missing := range c.Missing[:min(len(c.Missing), tableRows)] {
		p.prose("", missing)
	}
	if more := len(c.Missing) - tableRows; more > 0 {
		p.say("The new result lacks %d more; --format json lists them.", more)
	}
	p.say("Scenario %s, engine %s, from %s to %s.", c.Scenario, c.Engine, c.Base, c.New)

	if moved := changesOf(c, byGravity...); len(moved) > 0 {
		rows := [][]string{{"FINDING", "SETTING", "MEASURE", "BASE", "NEW", "CHANGE", "INTERVAL", "SEEDS"}}
		for _, change := range moved {
			m := changedMeasure(change)
			rows = append(rows, []string{
				string(change.Finding), settingsName(change.Settings), change.Measure, meanOf(m, change.Base), meanOf(m, change.New),
				shift(change, change.New-change.Base), intervalOf(change), strconv.Itoa(change.Seeds),
			})
		}
		if !slices.ContainsFunc(moved, func(change result.Change) bool { return len(change.Settings) > 0 }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], 1, 2)
			}
		}
		p.gap()
		p.table(rows)
		p.gap()
		p.say("Figures are means over the seeds. The intervals hold together with %s confidence.", exactPercent(c.Confidence))
		if same := len(c.Changes) - len(moved); same > 0 {
			p.say("%s did not change.", count(same, "other measure"))
		}
	}
	if len(c.Notes) > 0 {
		p.heading("Notes")
		for _, note := range c.Notes {
			p.prose("  - ", note)
		}
	}
}

func comparisonVerdict(c *result.Comparison) string {
	regressions, tolerance := changesOf(c, result.Regression), exactPercent(c.Tolerance)
	open := len(changesOf(c, result.Unclear))+len(c.Missing) > 0
	switch {
	case len(regressions) == 1:
		return fmt.Sprintf("FAIL: 1 regression. %s.", changeSentence(regressions[0]))
	case len(regressions) > 1:
		return fmt.Sprintf("FAIL: %d regressions. The first: %s.", len(regressions), changeSentence(regressions[0]))
	case !c.Passed:
		return "FAIL: no regression is shown, but --strict lets nothing stay open."
	case open:
		return "INCONCLUSIVE: no regression is shown, but not everything could be judged."
	case len(changesOf(c, byGravity...)) == 0:
		return fmt.Sprintf("PASS: no change in %s, on any seed.", count(len(c.Changes), "measure"))
	}
	if better := len(changesOf(c, result.Improvement)); better > 0 {
		return fmt.Sprintf("PASS: no regression beyond %s, and %s.", tolerance, count(better, "improvement"))
	}
	return fmt.Sprintf("PASS: no regression beyond %s.", tolerance)
}

// moreSeeds names the seeds that would settle the clearest of some unclear changes.
func moreSeeds(unclear []result.Change) string {
	var needed []int
	for _, change := range unclear {
		if change.SeedsNeeded > 0 {
			needed = append(needed, change.SeedsNeeded)
		}
	}
	switch {
	case len(needed) == 0 && unclear[0].Low == nil:
		return "One seed gives no interval: run both sides with --seeds 20."
	case len(needed) == 0:
		return "It is too small against the spread for 10,000 seeds to tell."
	case len(needed) < len(unclear) || slices.Min(needed) < slices.Max(needed):
		return fmt.Sprintf("About %d seeds on both sides would tell for the clearest.", slices.Min(needed))
	}
	return fmt.Sprintf("About %d seeds on both sides would tell.", needed[0])
}

func changeSentence(c result.Change) string {
	m := changedMeasure(c)
	_, workload, _ := strings.Cut(c.Measure, ":")
	sentence := fmt.Sprintf("%s went from %s to %s", joined(" of ", m.Label, workload), meanOf(m, c.Base), meanOf(m, c.New))
	if c.Low != nil {
		sentence += fmt.Sprintf(" (%s, interval %s)", shift(c, c.New-c.Base), intervalOf(c))
	}
	return joined(" with ", sentence, settingsName(c.Settings))
}

func changedMeasure(c result.Change) result.Measure {
	for _, m := range []result.Measure{result.Unfinished, result.Unsettled, result.Unmet, result.GoalMissed} {
		if m.Name == c.Measure {
			return m
		}
	}
	m, _ := result.MeasureNamed(c.Measure)
	return m
}

func settingsName(settings map[string]string) string {
	var parts []string
	for _, axis := range slices.Sorted(maps.Keys(settings)) {
		parts = append(parts, axis+" "+settings[axis])
	}
	return strings.Join(parts, ", ")
}

// meanOf keeps the digits of a small cost, in which a cent is more than a tolerance.
func meanOf(m result.Measure, v float64) string {
	if m.Unit == result.USD && v > 0 && v < 1 {
		return fmt.Sprintf("$%.4f", v)
	}
	return amount(m.Unit, v)
}

// shift writes a difference as a share of the base or, where that is 0, in the measure's unit.
func shift(c result.Change, by float64) string {
	if c.Base != 0 {
		return fmt.Sprintf("%+.1f%%", 100*by/math.Abs(c.Base))
	}
	if by < 0 {
		return "-" + meanOf(changedMeasure(c), -by)
	}
	return "+" + meanOf(changedMeasure(c), by)
}

func intervalOf(c result.Change) string {
	if c.Low == nil || c.High == nil {
		return "none"
	}
	return shift(c, *c.Low) + " to " + shift(c, *c.High)
}

func exactPercent(share float64) string { return number(math.Round(share*1e8)/1e6) + "%" }

// changeName is the same from one comparison to the next, so that a CI server can follow it.
func changeName(c result.Change) string {
	return joined(": ", settingsName(c.Settings), c.Measure)
}
