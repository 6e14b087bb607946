package narrative

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// mostRows is how many changes the table has before it leaves out those that were not shown to be real.
const mostRows = 20

func (p *story) changeTable(c *result.Comparison) {
	shown := Moved(c)
	shown = lo.Filter(shown, func(change result.Change, _ int) bool {
		ofWorkload := strings.Contains(change.Measure, ":")
		return len(shown) <= mostRows || !ofWorkload || regressed(change) || !judged(result.Noise, result.Unclear)(change)
	})
	if len(shown) == 0 {
		return
	}
	p.Add(page.Break{}, ChangeTable(shown), page.Break{})
	p.Prose(ChangeNote(c, len(shown)))
}

// Moved lists the changes that differ on some seed, the worst news first.
func Moved(c *result.Comparison) []result.Change { return changesOf(c, moved) }

// ChangeTable has a row for each change.
func ChangeTable(shown []result.Change) page.Table {
	table := page.NewTable("FINDING", "SETTING", "MEASURE", "BASE", "NEW", "CHANGE", "INTERVAL", "SEEDS")
	for _, change := range shown {
		m := result.ComparedMeasure(change.Measure)
		table.Add(string(change.Finding)+lo.Ternary(change.Large, ", large", ""), SettingsName(change.Settings), change.Measure,
			meanOf(m, change.Base), meanOf(m, change.New), shift(change, change.New-change.Base), intervalOf(change),
			strconv.Itoa(change.Seeds))
	}
	if !slices.ContainsFunc(shown, func(change result.Change) bool { return len(change.Settings) > 0 }) {
		table.Header = slices.Delete(table.Header, 1, 2)
		for i, row := range table.Rows {
			table.Rows[i] = slices.Delete(row, 1, 2)
		}
	}
	return table
}

// ChangeNote explains a table that has so many of the changes.
func ChangeNote(c *result.Comparison, shown int) string {
	same := len(c.Changes) - lo.CountBy(c.Changes, moved)
	note := fmt.Sprintf("Figures are means over the seeds. The intervals hold together with %s confidence.",
		exactPercent(c.Confidence))
	if hidden := len(c.Changes) - same - shown; hidden > 0 {
		note += fmt.Sprintf(" %s of single workloads moved within the noise.", words.Count(hidden, "measure"))
	}
	if same > 0 {
		note += fmt.Sprintf(" %s did not change.", words.Count(same, "other measure"))
	}
	return note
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
	m := result.ComparedMeasure(c.Measure)
	sentence := fmt.Sprintf("%s went from %s to %s", measureName(c), meanOf(m, c.Base), meanOf(m, c.New))
	if c.Low != nil {
		sentence += fmt.Sprintf(" (%s, interval %s)", shift(c, c.New-c.Base), intervalOf(c))
	}
	return words.Joined(" with ", sentence, SettingsName(c.Settings))
}

// ChangeTitle names a change's measure, with its workload and setting.
func ChangeTitle(c result.Change) string {
	return words.Joined(" with ", measureName(c), SettingsName(c.Settings))
}

func measureName(c result.Change) string {
	_, workload, _ := strings.Cut(c.Measure, ":")
	return words.Joined(" of ", result.ComparedMeasure(c.Measure).Label, workload)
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

// shift writes a difference as a share of the base or, where that is 0, in the measure's unit. That of a share is in points.
func shift(c result.Change, by float64) string {
	if result.ComparedMeasure(c.Measure).Unit == result.Share {
		return fmt.Sprintf("%+.1f points", 100*by)
	}
	if c.Base != 0 {
		return fmt.Sprintf("%+.1f%%", 100*by/math.Abs(c.Base))
	}
	if by < 0 {
		return "-" + meanOf(result.ComparedMeasure(c.Measure), -by)
	}
	return "+" + meanOf(result.ComparedMeasure(c.Measure), by)
}

func intervalOf(c result.Change) string {
	if c.Low == nil || c.High == nil {
		return "none"
	}
	return strings.TrimSuffix(shift(c, *c.Low), " points") + " to " + shift(c, *c.High)
}

func exactPercent(share float64) string { return words.Number(math.Round(share*1e8)/1e6) + "%" }
