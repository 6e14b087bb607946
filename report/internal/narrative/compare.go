package narrative

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

var byGravity = []result.Judgement{result.Regression, result.Unclear, result.Improvement, result.Tolerated, result.Noise}

func changesOf(c *result.Comparison, findings ...result.Judgement) (changes []result.Change) {
	for _, finding := range findings {
		for _, change := range c.Changes {
			if change.Finding == finding {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// Comparison tells a comparison: the verdict, then each change, the gravest first.
func Comparison(c *result.Comparison) *page.Page {
	var p story
	verdict, example := comparisonVerdict(c)
	p.Prose(words.Joined(" ", verdict, example))
	p.changes(c)
	return &p.Page
}

func (p *story) changes(c *result.Comparison) {
	if unclear := changesOf(c, result.Unclear); len(unclear) > 0 {
		p.Say("%s worse by more than %s, but not shown to be real. %s", words.Count(len(unclear),
			"measure")+english.PluralWord(len(unclear), " is", " are"), exactPercent(c.Tolerance), MoreSeeds(unclear))
	}
	for _, missing := range c.Missing[:min(len(c.Missing), tableRows)] {
		p.Prose(missing)
	}
	if more := len(c.Missing) - tableRows; more > 0 {
		p.Say("The new result lacks %d more; --format json lists them.", more)
	}
	p.Say("%s, from %s to %s.", words.Simulated(c.Scenario, c.KarpenterVersion, c.Engine), c.Base, c.New)

	if moved := changesOf(c, byGravity...); len(moved) > 0 {
		table := page.NewTable("FINDING", "SETTING", "MEASURE", "BASE", "NEW", "CHANGE", "INTERVAL", "SEEDS")
		for _, change := range moved {
			m := changedMeasure(change)
			table.Add(string(change.Finding), SettingsName(change.Settings), change.Measure, meanOf(m, change.Base),
				meanOf(m, change.New),
				shift(change, change.New-change.Base), intervalOf(change), strconv.Itoa(change.Seeds))
		}
		if !slices.ContainsFunc(moved, func(change result.Change) bool { return len(change.Settings) > 0 }) {
			table.Header = slices.Delete(table.Header, 1, 2)
			for i, row := range table.Rows {
				table.Rows[i] = slices.Delete(row, 1, 2)
			}
		}
		if c.Passed && len(changesOf(c, result.Unclear)) == 0 {
			p.EndVerdict() // nothing below needs a decision
		}
		p.Add(page.Break{}, table, page.Break{})
		p.Say("Figures are means over the seeds. The intervals hold together with %s confidence.",
			exactPercent(c.Confidence))
		if same := len(c.Changes) - len(moved); same > 0 {
			p.Say("%s did not change.", words.Count(same, "other measure"))
		}
	}
	p.List("Notes", c.Notes)
}

// comparisonVerdict is one sentence, and another for the first regression if there is one.
func comparisonVerdict(c *result.Comparison) (verdict, example string) {
	regressions, tolerance := changesOf(c, result.Regression), exactPercent(c.Tolerance)
	open := len(changesOf(c, result.Unclear))+len(c.Missing) > 0
	switch {
	case len(regressions) == 1:
		return "FAIL: 1 regression.", ChangeSentence(regressions[0]) + "."
	case len(regressions) > 1:
		return fmt.Sprintf("FAIL: %d regressions.", len(regressions)), "The first: " + ChangeSentence(regressions[0]) + "."
	case !c.Passed:
		return "FAIL: no regression is shown, but --strict lets nothing stay open.", ""
	case open:
		return "INCONCLUSIVE: no regression is shown, but not everything could be judged.", ""
	case len(changesOf(c, byGravity...)) == 0:
		return fmt.Sprintf("PASS: no change in %s, on any seed.", words.Count(len(c.Changes), "measure")), ""
	}
	if better := len(changesOf(c, result.Improvement)); better > 0 {
		return fmt.Sprintf("PASS: no regression beyond %s, and %s.", tolerance, words.Count(better, "improvement")), ""
	}
	return fmt.Sprintf("PASS: no regression beyond %s.", tolerance), ""
}

// MoreSeeds names the seeds that would settle the clearest of some unclear changes.
func MoreSeeds(unclear []result.Change) string {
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

// ChangeSentence says how a measure moved, without a full stop.
func ChangeSentence(c result.Change) string {
	m := changedMeasure(c)
	_, workload, _ := strings.Cut(c.Measure, ":")
	sentence := fmt.Sprintf("%s went from %s to %s", words.Joined(" of ", m.Label, workload), meanOf(m, c.Base),
		meanOf(m, c.New))
	if c.Low != nil {
		sentence += fmt.Sprintf(" (%s, interval %s)", shift(c, c.New-c.Base), intervalOf(c))
	}
	return words.Joined(" with ", sentence, SettingsName(c.Settings))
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

// SettingsName lists settings in the order of their axes' names.
func SettingsName(settings map[string]string) string {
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
	return words.Amount(m.Unit, v)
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

func exactPercent(share float64) string { return words.Number(math.Round(share*1e8)/1e6) + "%" }
