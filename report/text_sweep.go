package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// SweepText writes a sweep for people: the fastest and slowest settings or, with no rollout,
// the cheapest and dearest, then a row for each cell. A sweep with no axes is written as the seeds of one run.
func SweepText(w io.Writer, sweep *result.Sweep) error {
	var p page
	p.sweep(sweep)
	p.assumptions(sweep.Assumptions)
	return p.writeTo(w)
}

func (p *page) sweep(sweep *result.Sweep) {
	cells := cellsOf(sweep)
	p.prose("", interruption(sweep))
	if len(sweep.Axes) == 0 && len(cells) == 1 {
		p.seeds(sweep, cells[0])
	} else {
		p.grid(sweep, cells)
	}
}

func (p *page) grid(sweep *result.Sweep, cells []cell) {
	// A disagreement or a failed confirmation comes before the figures that it puts in doubt.
	if inDoubt(sweep) {
		p.prose("", confirmation(sweep))
		p.gap()
	}
	if planning(sweep) {
		p.costs(sweep, cells)
	} else {
		p.extremes(sweep.Axes, cells)
		p.unfinished(cells)
	}
	p.outages(runsOf(sweep)...)
	if failed := countCells(cells, func(c cell) bool { return len(failures(c.Checks)) > 0 }); failed > 0 {
		p.say("%d of %s failed a check.", failed, count(len(cells), "setting"))
	}
	if settings := whatIfsOf(cells); len(settings) > 0 {
		p.say("Marked settings are a %s.", whatIfLabel(settings))
	}
	if !inDoubt(sweep) {
		p.prose("", confirmation(sweep))
	}
	p.say("Scenario %s, engine %s, %s for each setting.", sweep.Scenario, sweep.Engine, seedCount(sweep))
	if planning(sweep) {
		p.planTable(sweep.Axes, cells)
	} else {
		p.cellTable(sweep.Axes, cells)
	}
	p.charted(sweep, cells)
	p.windows(cells)
	p.cellChecks(sweep.Axes, cells)
	if disputed(sweep) {
		p.difference(sweep.Verification.FirstDifference)
	}
}

func countCells(cells []cell, matches func(cell) bool) (n int) {
	for _, c := range cells {
		if matches(c) {
			n++
		}
	}
	return n
}

func (p *page) extremes(axes []result.Axis, cells []cell) {
	timed := slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return c.rollout.P50 == nil })
	if len(timed) == 0 {
		return
	}
	byMedian := func(a, b cell) int { return cmp.Compare(*a.rollout.P50, *b.rollout.P50) }
	fastest, slowest := slices.MinFunc(timed, byMedian), slices.MaxFunc(timed, byMedian)
	switch {
	case len(timed) == 1:
		p.line("Rollout time: " + standing(axes, fastest, timed))
	case byMedian(fastest, slowest) == 0:
		p.say("Every setting that finishes takes %s.", fastest.median())
	default:
		which := ""
		if len(timed) < len(cells) {
			which = " that finished"
		}
		p.line("Fastest: " + standing(axes, fastest, timed))
		p.line("Slowest" + which + ": " + standing(axes, slowest, timed))
	}
}

// standing gives a cell's time, with what should keep a reader from trusting its rank.
func standing(axes []result.Axis, c cell, timed []cell) string {
	sentence := fmt.Sprintf("%s with %s", c.median(), c.name(axes))
	if c.seeds[finished] < len(c.Runs) {
		sentence += fmt.Sprintf("; only %d of %d seeds finished", c.seeds[finished], len(c.Runs))
	}
	if c.seeds[notRun] > 0 {
		sentence += fmt.Sprintf("; %s not run", count(c.seeds[notRun], "seed"))
	}
	reaches := func(a, b cell) bool { return *cmp.Or(a.rollout.P95, a.rollout.P50) >= *b.rollout.P5 }
	overlaps := func(other cell) bool { return reaches(c, other) && reaches(other, c) }
	if alike := countCells(timed, overlaps) - 1; alike > 0 {
		sentence += fmt.Sprintf("; no clear difference from %s", count(alike, "other setting"))
	}
	return sentence + "."
}

// fateVerbs say a fate of one subject and of several.
var fateVerbs = [fateCount][2]string{
	neverFinishes: {"never finishes", "never finish"},
	outOfTime:     {"had not finished when time ran out", "had not finished when time ran out"},
	notTriggered:  {"triggered no rollout", "triggered no rollout"},
	notRun:        {"was not run", "were not run"},
}

func (p *page) unfinished(cells []cell) {
	for f := neverFinishes; f < fateCount; f++ {
		some := countCells(cells, func(c cell) bool { return c.seeds[f] > 0 })
		all := countCells(cells, func(c cell) bool { return c.seeds[f] > 0 && c.seeds[f] == c.outOf(f) })
		verb := func(n int) string { return agree(n, fateVerbs[f][0], fateVerbs[f][1]) }
		if all > 0 {
			p.say("%d of %s %s.", all, count(len(cells), "setting"), verb(all))
		}
		if some > all {
			p.say("%d of %s %s on some seeds.", some-all, count(len(cells), "setting"), verb(some-all))
		}
	}
}

func (p *page) cellTable(axes []result.Axis, cells []cell) {
	// Runs of one length compare by their whole bill. Others would be dearer merely for being longer.
	bill, billName := totalCost, "cost"
	for _, c := range cells {
		if slices.ContainsFunc(c.Runs, func(run result.Run) bool {
			return run.Outcome != result.Duration || len(cells[0].Runs) == 0 || run.Summary.SimulatedSeconds != cells[0].Runs[0].Summary.SimulatedSeconds
		}) {
			bill, billName = "extraCostUSD", "extra cost"
		}
	}
	rows := [][]string{append(axisHeaders(axes), "ROLLOUT", "P5 TO P95", "FINISHED", "LEAST WARM", "PEAK NODES", strings.ToUpper(billName), "")}
	var hardestHit []string
	for _, c := range cells {
		done, warm, peak, cost := "-", "-", "-", "-"
		if len(c.Runs) > 0 {
			done = fmt.Sprintf("%d/%d", c.seeds[finished], len(c.Runs))
		}
		if workloads := worstWorkloads(c.Runs...); len(workloads) > 0 {
			w := slices.MinFunc(workloads, func(a, b namedWorkload) int { return cmp.Compare(a.warmShare(), b.warmShare()) })
			warm = percent(w.warmShare())
			if w.warmShare() < 1 {
				hardestHit = appendNew(hardestHit, w.name)
			}
		}
		if most := c.Stats["peakNodes"].Max; most != nil {
			peak = number(*most)
		}
		// The bill of half a rollout is no guide to that of a whole one.
		if usd := c.Stats[bill].P50; usd != nil && (c.rollout.P50 != nil || c.seeds[notTriggered] == len(c.Runs)) {
			cost = dollars(*usd)
		}
		rows = append(rows, append(c.values(axes), c.median(), cmp.Or(c.spread(), "-"), done, warm, peak, cost, c.notes()))
	}
	p.gap()
	p.table(rows)
	p.gap()
	which := ""
	if len(hardestHit) > 0 {
		which = " (" + list(hardestHit) + ")"
	}
	p.prose("  ", "Rollout time and "+billName+" are medians over the seeds; least warm and peak nodes are the worst seed's. "+
		"Least warm is the lowest share of replicas that were Ready and warmed up, in the hardest-hit workload"+which+".")
}

func axisHeaders(axes []result.Axis) (header []string) {
	for _, axis := range axes {
		header = append(header, axisHeader(axis.Name))
	}
	return header
}

func (c cell) values(axes []result.Axis) (row []string) {
	for _, axis := range axes {
		row = append(row, c.Settings[axis.Name])
	}
	return row
}

// axisHeader leaves paths as they are, since their case matters.
func axisHeader(name string) string {
	switch name {
	case budgetAxis:
		return "BUDGET"
	case intervalAxis:
		return "INTERVAL"
	}
	return name
}

func (c cell) notes() string {
	var notes []string
	if len(c.WhatIf) > 0 {
		notes = append(notes, "what-if")
	}
	if missing := c.seeds[notRun]; missing > 0 && len(c.Runs) > 0 {
		notes = append(notes, fmt.Sprintf("partial: %s not run", count(missing, "seed")))
	}
	if workloads := worstWorkloads(c.Runs...); len(workloads) > 0 && workloads[0].OutageSeconds > 0 {
		notes = append(notes, "outage "+span(workloads[0].OutageSeconds))
	}
	if len(failures(c.Checks)) > 0 {
		notes = append(notes, "check failed")
	}
	return joined("; ", append(notes, unsettled(c.Runs), heldBy(c.Runs...))...)
}

// unsettled counts the runs whose rollout time hides that the cluster did not recover.
func unsettled(runs []result.Run) string {
	n := 0
	for _, run := range runs {
		if fateOf(run) == finished && (run.Outcome == result.Stuck || run.Outcome == result.Timeout) {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return "cluster left unsettled on " + count(n, "seed")
}

// windows lists the budget that makes each interval. It is the last of every pool's.
func (p *page) windows(cells []cell) {
	windows := map[float64]result.Budget{}
	for _, c := range cells {
		if c.IntervalSeconds == 0 || isCooldown(c.WhatIf) || len(c.Budgets) == 0 {
			continue
		}
		budgets := c.Budgets[slices.Min(slices.Collect(maps.Keys(c.Budgets)))]
		if len(budgets) > 0 {
			windows[c.IntervalSeconds] = budgets[len(budgets)-1]
		}
	}
	if len(windows) == 0 {
		return
	}
	var rows [][]string
	for _, seconds := range slices.Sorted(maps.Keys(windows)) {
		rows = append(rows, []string{span(seconds), "- " + budgetYAML(windows[seconds])})
	}
	p.heading("To deploy an interval, add its window to each NodePool's spec.disruption.budgets. Keep a drift budget beside it: " +
		"alone, a window sets no limit while it is open. `driftsim run` with --budget and --interval prints the whole list.")
	p.table(rows)
}

// cellChecks lists only failures: a grid has too many passes to read.
func (p *page) cellChecks(axes []result.Axis, cells []cell) {
	var rows [][]string
	total := 0
	for _, c := range cells {
		total += len(c.Checks)
		for _, row := range checkRows(failures(c.Checks)) {
			rows = append(rows, slices.Insert(row, 1, c.name(axes)))
		}
	}
	if total > 0 {
		p.heading(fmt.Sprintf("Checks: %d of %d passed", total-len(rows), total))
		p.table(rows)
	}
}
