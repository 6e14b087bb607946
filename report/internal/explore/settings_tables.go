package explore

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// The settings of a sweep share mostRows for each kind of table, but each may have fewestRows.
const mostRows, fewestRows = 6000, 5

// table has a row for each setting.
func (s *Settings) table() html.Table {
	if s.ofSeeds() {
		table := seedTable(s.sweep, s.sweep.Cells[0].Runs)
		table.Title = "Every seed"
		return table
	}
	table, note := narrative.SettingsTable(s.sweep, lo.Map(s.all, func(each setting, _ int) digest.Cell { return each.Cell }))
	table.Header[len(table.Header)-1] = "NOTES"
	table.Header = slices.Insert(table.Header, 0, "SETTING")
	for i, each := range s.all {
		row := table.Rows[i]
		row[len(row)-1] = words.Joined("; ", each.role, s.verdictOn(each), row[len(row)-1])
		table.Rows[i] = slices.Insert(row, 0, each.name)
	}
	median := func(key string) func(setting) *float64 {
		return func(each setting) *float64 { return each.Stats[key].P50 }
	}
	keys := sortKeys[setting]{
		"ROLLOUT":    median(digest.RolloutTime),
		"P5 TO P95":  func(each setting) *float64 { return each.Rollout.P95 },
		"FINISHED":   func(each setting) *float64 { return number(each.Fates[digest.Finished]) },
		"LEAST WARM": func(each setting) *float64 { return leastWarm(each.Runs...) },
		"PEAK NODES": func(each setting) *float64 { return each.Stats["peakNodes"].Max },
		"COST":       median(digest.TotalCost),
		"EXTRA COST": median("extraCostUSD"),
		"NODE-HOURS": median("nodeHours"),
		"CPU":        median("cpuUtilization"),
		"MEMORY":     median("memoryUtilization"),
		"WAIT P95":   median("pendingP95Seconds"),
		"WAIT MAX":   median("pendingMaxSeconds"),
	}
	if digest.Planning(s.sweep) {
		keys["P5 TO P95"] = func(each setting) *float64 { return each.Stats[digest.TotalCost].P95 }
		keys["PEAK NODES"] = median("peakNodes")
	}
	sorted := sortable("Every setting", table, s.all, keys)
	sorted.Note = words.Printable(note)
	if s.sweep.Searched() {
		sorted.Columns = slices.Insert(sorted.Columns, 1, s.searchColumns()...)
		sorted.Note += " A setting that could not be the answer was given few seeds."
	}
	if s.sweep.Tuning != nil {
		sorted.Note += " Nearest its goal is the warm share, on 95% of the seeds, of the workload with the least to spare."
	}
	return sorted
}

// columnOf makes a column from what each row has in it, and the number by which that sorts.
func columnOf[Row any](title string, rows []Row, cell func(Row, int) (string, *float64)) html.Column {
	column := html.Column{Title: words.Printable(title)}
	for i, row := range rows {
		text, value := cell(row, i)
		column.Texts, column.Values = append(column.Texts, words.Printable(text)), append(column.Values, value)
	}
	return column
}

// searchColumns have the figures by which a tuning or a sizing judged its settings.
func (s *Settings) searchColumns() []html.Column {
	standing := func(each setting) result.Standing { return lo.FromPtr(each.Standing) }
	held := columnOf("HELD", s.all, func(each setting, _ int) (string, *float64) {
		kept, seeds := standing(each).Kept, standing(each).Seeds
		return fmt.Sprintf("%d/%d", kept, seeds), number(float64(kept) / float64(max(seeds, 1)))
	})
	sizing := s.sweep.Sizing
	if sizing == nil {
		return []html.Column{held, columnOf("NEAREST ITS GOAL", s.all, func(each setting, _ int) (string, *float64) {
			return result.Percent(standing(each).WarmShare), number(standing(each).WarmShare)
		})}
	}
	m, tried := digest.MeasureOf(sizing.Minimize), append(slices.Clone(sizing.Tried), lo.FromPtr(sizing.Today))
	return []html.Column{held, columnOf("MEAN "+headerOf(m), s.all, func(_ setting, i int) (string, *float64) {
		if tried[i].Mean == nil {
			return "-", nil
		}
		return words.Amount(m.Unit, *tried[i].Mean), tried[i].Mean
	})}
}

// headerOf leaves a workload's name as it is.
func headerOf(m digest.Measure) string {
	return strings.ToUpper(m.Label) + strings.TrimPrefix(m.Title(), m.Label)
}

// verdictOn says what a search made of a setting.
func (s *Settings) verdictOn(of setting) string {
	if of.Standing == nil {
		return ""
	}
	fails := lo.Ternary(s.sweep.Sizing == nil, "misses the goal", "fails")
	return map[result.Verdict]string{
		result.Meets:             lo.Ternary(s.sweep.Sizing == nil, "meets the goal", "passes"),
		result.Misses:            fails,
		result.MissesFreshSeeds:  fails + " on fresh seeds",
		result.MissesOnKarpenter: fails + " on the real controllers",
		result.Slower:            "dropped as slower",
		result.Dearer:            "dropped as dearer",
	}[of.Standing.Verdict]
}

func leastWarm(runs ...result.Run) *float64 {
	workloads := digest.WorstWorkloads(runs...)
	if len(workloads) == 0 {
		return nil
	}
	return number(lo.MinBy(workloads, func(a, b digest.Workload) bool { return a.MinWarmShare < b.MinWarmShare }).MinWarmShare)
}

// detail tells one setting, but for its course.
func (s *Settings) detail(of setting) html.Setting {
	told := html.Setting{Name: words.Printable(of.name), Role: of.role, Findings: findingsOf(narrative.FindingsOf(of.Runs))}
	if len(of.Runs) == 0 {
		return told
	}
	rows := max(mostRows/len(s.all), fewestRows)
	workloads := digest.WorstWorkloads(of.Runs...)
	waits, hit := waitTable(of.median), workloadTable("Workloads", workloads)
	if s.ofSeeds() {
		told.Summary = paragraphsOf(narrative.RunSummary(&of.median))
	} else {
		told.Summary = paragraphsOf(narrative.SettingSummary(s.sweep, of.Cell))
		told.Tables = []html.Table{seedTable(s.sweep, of.Runs), columnsOf("Checks", narrative.CheckTable(of.Checks))}
		waits.Title += fmt.Sprintf(" on seed %d, the median", of.median.Seed)
		hit.Title += ", each figure from its worst seed"
	}
	told.Tables = lo.FilterMap(append(told.Tables, waits, hit), func(table html.Table, _ int) (html.Table, bool) {
		return cut(table, rows), len(table.Columns) > 0
	})
	return told
}

// cut keeps the first rows of a table, and says so.
func cut(table html.Table, rows int) html.Table {
	all := len(lo.FirstOrEmpty(table.Columns).Texts)
	if all <= rows {
		return table
	}
	for i, column := range table.Columns {
		table.Columns[i].Texts, table.Columns[i].Values = column.Texts[:rows], lo.Slice(column.Values, 0, rows)
	}
	table.Note = words.Joined(" ", table.Note, fmt.Sprintf("These are the first %d of %d; results.json has all.", rows, all))
	return table
}

func waitTable(run result.Run) html.Table {
	table, total := page.NewTable("WAITING ON", "TIME", "SHARE"), digest.TotalSeconds(run.Waits)
	for _, w := range run.Waits {
		table.Add(words.WaitPhrase(w), units.Rounded(w.Seconds), words.Percent(w.Seconds/total))
	}
	seconds := func(w result.Wait) *float64 { return number(w.Seconds) }
	return sortable("Where the time went", table, run.Waits, sortKeys[result.Wait]{"TIME": seconds, "SHARE": seconds})
}

// seedTable has a row for each run.
func seedTable(sweep *result.Sweep, runs []result.Run) html.Table {
	keys := []string{digest.RolloutTime, "peakNodes", "evictions", digest.TotalCost}
	if digest.Planning(sweep) {
		keys = []string{digest.TotalCost, "nodeHours", "peakNodes", "cpuUtilization", "pendingP95Seconds"}
	}
	if sweep.Sizing != nil {
		keys = lo.Union([]string{sweep.Sizing.Minimize}, keys)
	}
	seeds := columnOf("SEED", runs, func(run result.Run, _ int) (string, *float64) {
		return strconv.FormatInt(run.Seed, 10), number(run.Seed)
	})
	table := html.Table{Title: "Seeds", Columns: []html.Column{seeds}}
	measures := lo.Map(runs, func(run result.Run, _ int) map[string]float64 { return run.Measures() })
	for _, key := range keys {
		m := digest.MeasureOf(key)
		table.Columns = append(table.Columns, columnOf(headerOf(m), runs, func(run result.Run, i int) (string, *float64) {
			value, has := measures[i][key]
			if !has || math.IsInf(value, 1) {
				return lo.Ternary(key == digest.RolloutTime, digest.FateOf(run).String(), "-"), nil
			}
			return words.Amount(m.Unit, value), &value
		}))
	}
	warm := columnOf("LEAST WARM", runs, func(run result.Run, _ int) (string, *float64) {
		share := leastWarm(run)
		if share == nil {
			return "-", nil
		}
		return result.Percent(*share), share
	})
	notes := html.Column{Title: "NOTES", Texts: lo.Map(runs, func(run result.Run, _ int) string {
		return words.Printable(digest.CellOf(result.Cell{Runs: []result.Run{run}}, 1).Notes())
	})}
	table.Columns = append(table.Columns, warm, notes)
	return table
}
