package narrative

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// This file gives topics one by one and with nothing cut short, for a report that lays them out itself.

// whole tells some topics with every row.
func whole(topics func(*story)) []page.Block {
	p := story{all: true}
	topics(&p)
	return p.Blocks()
}

// RunSummary is a run's verdict and the reasons for it, without its findings.
func RunSummary(run *result.Run) []page.Block {
	return whole(func(p *story) {
		p.runVerdict(run)
		p.why(run)
		p.remedies(run.Findings, *run)
	})
}

// RunTables are the figures of a run but for those of its pools and of the workloads that serve.
func RunTables(run *result.Run) []page.Block {
	return whole(func(p *story) {
		p.totals(run)
		p.costBy("instance type", "TYPE", run.Usage.ByInstanceType)
		p.costBy("capacity type", "CAPACITY", run.Usage.ByCapacityType)
		p.faults(run.Summary.Faults)
		p.requests(run)
		p.jobs(*run)
		p.demand(run)
		p.Section("Checks", checkTable(run.Checks))
	})
}

// AllFindings lists every finding of some runs, if the verdict has only the worst of them.
func AllFindings(runs ...result.Run) []page.Block {
	found := FindingsOf(runs)
	if len(found) <= tableRows {
		return nil
	}
	return whole(func(p *story) { p.listFindings(found) })
}

// Finding tells a finding with each of its fixes.
func Finding(f result.Finding) page.Point {
	blocks := whole(func(p *story) { p.listFindings([]result.Finding{f}) })
	return blocksOf[page.Points](blocks)[0][0]
}

func blocksOf[B page.Block](blocks []page.Block) []B {
	return lo.FilterMap(blocks, func(block page.Block, _ int) (B, bool) {
		wanted, is := block.(B)
		return wanted, is
	})
}

// PoolNames are the pools that a run knows of, in order.
func PoolNames(run *result.Run) []string {
	names := lo.Union(lo.Keys(run.Budgets), lo.Keys(run.Usage.ByPool), lo.Keys(run.Pools))
	if run.Timeline != nil {
		names = lo.Union(names, slices.Collect(maps.Keys(run.Timeline.Pools)))
	}
	slices.Sort(names)
	return names
}

// PoolTable has a row for each of PoolNames, with its rollout and its bill.
func PoolTable(run *result.Run) page.Table {
	table := page.NewTable(append([]string{"POOL"}, useHeaders...)...)
	if len(run.Pools) > 0 {
		table.Header = slices.Insert(table.Header, 1, rolloutHeaders...)
	}
	for _, name := range PoolNames(run) {
		row := []string{name}
		if len(run.Pools) > 0 {
			row = append(row, rolloutCells(run.Pools[name])...)
		}
		table.Add(append(row, useCells(run.Usage.ByPool[name])...)...)
	}
	return table
}

// PoolSummary tells one pool's part of a run, whose waits are those given, in paragraphs.
func PoolSummary(run *result.Run, pool string, waits []result.Wait) []string {
	paragraphs := []string{mainWait(waits)}
	if c, drifted := run.Concurrency[pool]; drifted {
		paragraphs = append(paragraphs, concurrency(pool, c))
	}
	if budgets := run.Budgets[pool]; len(budgets) > 0 {
		written := lo.Map(budgets, func(b result.Budget, _ int) string { return "`" + budgetYAML(b) + "`" })
		paragraphs = append(paragraphs, "Its budgets at 0s: "+words.Joined(", ", written...)+".")
	}
	return lo.Compact(paragraphs)
}

// SettingSummary is the verdict on one setting of a sweep, as on the seeds of one run.
func SettingSummary(sweep *result.Sweep, c digest.Cell) []page.Block {
	return whole(func(p *story) { p.seedsVerdict(sweep, c) })
}

// SettingsTable has the figures of each setting, without its name, and a note on them.
func SettingsTable(sweep *result.Sweep, cells []digest.Cell) (table page.Table, note string) {
	blocks := whole(func(p *story) {
		if digest.Planning(sweep) {
			p.planTable(nil, cells)
		} else {
			p.cellTable(nil, cells)
		}
	})
	return blocksOf[page.Table](blocks)[0], blocksOf[page.Prose](blocks)[0].Text
}

// CheckTable has a row for each check.
func CheckTable(checks []result.Check) page.Table {
	table := checkTable(checks)
	table.Header = []string{"RESULT", "CHECK", "VALUE", "LIMIT"}
	return table
}

// ComparisonTopics are what Comparison tells, but for its table of changes.
type ComparisonTopics struct{ Verdict, News, Edits, Origin []page.Block }

// WholeComparison has every edit, and all that is new or gone.
func WholeComparison(c *result.Comparison) ComparisonTopics {
	edits := page.NewTable("OBJECT", "FIELD", "EDIT", "BASE", "NEW", "WHERE")
	for _, e := range c.Edits {
		edits.Add(editedName(e.Object), e.Path, string(e.Kind), e.Base, e.New, lo.Ternary(e.File == "", "", placeOf(e).String()))
	}
	return ComparisonTopics{
		Verdict: whole(func(p *story) {
			p.Line(ComparisonVerdict(c))
			p.comparisonReasons(c)
		}),
		News:   whole(func(p *story) { p.news(c) }),
		Edits:  lo.Ternary(len(c.Edits) > 0, []page.Block{edits}, nil),
		Origin: whole(func(p *story) { p.comparisonOrigin(c) }),
	}
}

// WholeExplanation is what Explanation tells before its tables, and its notes.
func WholeExplanation(e *result.Explanation) (verdict, notes []page.Block) {
	return whole(func(p *story) { p.realVerdict(e) }), whole(func(p *story) { p.realNotes(e) })
}
