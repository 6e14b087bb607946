package narrative

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Sweep tells a tuning, a grid of settings, or the seeds of one run. Assumptions are left to the caller.
func Sweep(sweep *result.Sweep) *page.Page {
	var p story
	p.sweep(sweep)
	return &p.Page
}

func (p *story) sweep(sweep *result.Sweep) {
	if sweep.Tuning != nil {
		p.tuning(sweep)
		return
	}
	if sweep.Sizing != nil {
		p.sizing(sweep)
		return
	}
	cells := digest.CellsOf(sweep)
	p.Prose(Interruption(sweep))
	if len(sweep.Axes) == 0 && len(cells) == 1 {
		p.overSeeds(sweep, cells[0])
	} else {
		p.grid(sweep, cells)
	}
}

// SeedCount is how many seeds each cell has.
func SeedCount(sweep *result.Sweep) string {
	if sweep.Interrupted {
		return "up to " + words.Count(sweep.Seeds, "seed")
	}
	return words.Count(sweep.Seeds, "seed")
}

// Interruption is empty for a sweep that ran to its end.
func Interruption(sweep *result.Sweep) string {
	if !sweep.Interrupted {
		return ""
	}
	if sweep.Sizing != nil {
		return "The search was interrupted: these results are partial."
	}
	return fmt.Sprintf("Interrupted after %d of %s: these results are partial.", len(digest.RunsOf(sweep)),
		words.Count(len(sweep.Cells)*sweep.Seeds, "run"))
}

func (p *story) grid(sweep *result.Sweep, cells []digest.Cell) {
	// A disagreement or a failed confirmation comes before the figures that it puts in doubt.
	if InDoubt(sweep) {
		p.Prose(Confirmation(sweep))
		p.EndVerdict()
		p.Add(page.Break{})
	}
	// Where some setting does no harm, or only what its checks allow, that is the news, and the harm comes after it.
	runs := digest.RunsOf(sweep)
	candidates := lo.Ternary(digest.Planning(sweep), digest.Ran(cells), digest.Timed(cells))
	fittest, _ := digest.Fittest(candidates)
	harmFirst := len(digest.Sound(candidates)) == 0 && len(fittest) == len(candidates)
	if harmFirst {
		if len(candidates) > 0 {
			p.Say("No setting%s %s.", lo.Ternary(len(candidates) < len(cells), " that finishes", ""), digest.KeepsUp)
		}
		p.worstNews(nil, runs...)
	}
	if digest.Planning(sweep) {
		p.costs(sweep, cells)
	} else {
		p.upgrades(sweep.Axes, cells)
		if !onlyVersions(sweep.Axes) {
			p.extremes(sweep, cells)
		}
		p.unfinished(cells)
	}
	if news := WorstNews(nil, runs...); !harmFirst && len(news) > 0 {
		p.Say("Over all the settings: %s", strings.Join(news, " "))
	}
	p.Prose(singleReplicas(runs...))
	if failed := lo.CountBy(cells, func(c digest.Cell) bool { return len(result.Failures(c.Checks)) > 0 }); failed > 0 {
		p.Say("%d of %s failed a check.", failed, words.Count(len(cells), "setting"))
	}
	if settings := digest.WhatIfsOf(cells); len(settings) > 0 {
		p.Say("Marked settings are a %s.", words.WhatIfLabel(settings))
	}
	if !InDoubt(sweep) {
		p.Prose(Confirmation(sweep))
	}
	p.Say("%s, %s for each setting.", words.Simulated(sweep.Scenario, sweep.KarpenterVersion, sweep.Engine),
		SeedCount(sweep))
	p.EndVerdict()
	if digest.Planning(sweep) {
		p.planTable(sweep.Axes, cells)
	} else {
		p.cellTable(sweep.Axes, cells)
	}
	p.charted(sweep, cells)
	p.windows(cells)
	if total := lo.SumBy(cells, func(c digest.Cell) int { return len(c.Checks) }); total > 0 {
		failed := failuresByCell(sweep.Axes, cells)
		p.Paragraph("Checks: %d of %d passed", total-len(failed.Rows), total)
		p.Add(failed)
	}
	p.dispute(sweep)
}

// Dip gives the other half of a verdict that speaks of speed: the least warm share of any workload with several
// replicas. The sentence is empty if none lost a warm pod.
func Dip(lead string, runs ...result.Run) (sentence string, share float64) {
	several := lo.Filter(digest.WorstWorkloads(runs...), func(w digest.Workload, _ int) bool {
		return w.Replicas != 1 && w.MinWarmShare < 1
	})
	if len(several) == 0 {
		return "", 1
	}
	w := lo.MinBy(several, func(a, b digest.Workload) bool { return a.MinWarmShare < b.MinWarmShare })
	return words.Joined(" ", lead, w.Name, "falls to", result.Percent(w.MinWarmShare), "warm") +
		lo.Ternary(len(runs) > 1, " on the worst seed.", "."), w.MinWarmShare
}

// ChosenDip is the Dip of the cell that a sweep leads with.
func ChosenDip(sweep *result.Sweep) (sentence string, share float64) {
	c, why, _ := digest.Chosen(sweep)
	return Dip(lo.Ternary(len(sweep.Axes) > 0, "With "+why+",", ""), c.Runs...)
}

func (p *story) extremes(sweep *result.Sweep, cells []digest.Cell) {
	axes, timed := sweep.Axes, digest.Timed(cells)
	if len(timed) == 0 {
		return
	}
	fastest, slowest := slices.MinFunc(timed, digest.ByTime), slices.MaxFunc(timed, digest.ByTime)
	switch fittest, merit := digest.Fittest(timed); {
	case fastest.Shortfall(merit) != "":
		best, _, _ := digest.Chosen(sweep)
		p.Line("Fastest that " + merit + ": " + standing(axes, best, fittest))
		if dip, share := Dip("With it,", best.Runs...); share < 0.5 {
			p.Prose(dip)
		}
		p.Line(fmt.Sprintf("%s, but %s: %s", lo.Ternary(digest.ByTime(fastest, best) < 0, "Faster", "As fast"),
			fastest.Shortfall(merit), standing(axes, fastest, timed)))
	case len(timed) == 1:
		p.Line("Rollout time: " + standing(axes, fastest, timed))
	case digest.ByTime(fastest, slowest) == 0:
		p.Say("Every setting that finishes takes %s.", fastest.Median())
	default:
		which := lo.Ternary(len(timed) < len(cells), " that finished", "")
		p.Line("Fastest: " + standing(axes, fastest, timed))
		p.Line("Slowest" + which + ": " + standing(axes, slowest, timed))
	}
}

// standing gives a cell's time, with what should keep a reader from trusting its rank.
func standing(axes []result.Axis, c digest.Cell, timed []digest.Cell) string {
	sentence := fmt.Sprintf("%s with %s", c.Median(), c.Name(axes))
	if c.Fates[digest.Finished] < len(c.Runs) {
		sentence += fmt.Sprintf("; only %d of %d seeds finished", c.Fates[digest.Finished], len(c.Runs))
	}
	if c.Fates[digest.NotRun] > 0 {
		sentence += fmt.Sprintf("; %s not run", words.Count(c.Fates[digest.NotRun], "seed"))
	}
	if alike := overlapping(c, timed, digest.RolloutTime); alike > 0 {
		sentence += fmt.Sprintf("; no clear difference from %s", words.Count(alike, "other setting"))
	}
	return sentence + "."
}

// overlapping counts the other cells whose spread of a measure overlaps c's. If p95 is unfinished, the median ends it.
func overlapping(c digest.Cell, cells []digest.Cell, measure string) int {
	reaches := func(a, b digest.Cell) bool {
		high, low := cmp.Or(a.Stats[measure].P95, a.Stats[measure].P50), b.Stats[measure].P5
		return high != nil && low != nil && *high >= *low
	}
	return lo.CountBy(cells, func(other digest.Cell) bool { return reaches(c, other) && reaches(other, c) }) - 1
}

// fateVerbs say a fate of one subject and of several.
var fateVerbs = [digest.FateCount]struct{ one, many string }{
	digest.NeverFinishes: {"never finishes", "never finish"},
	digest.OutOfTime:     {"had not finished when time ran out", "had not finished when time ran out"},
	digest.NotTriggered:  {"triggered no rollout", "triggered no rollout"},
	digest.NotRun:        {"was not run", "were not run"},
}

func (p *story) unfinished(cells []digest.Cell) {
	for f := digest.NeverFinishes; f < digest.FateCount; f++ {
		some := lo.CountBy(cells, func(c digest.Cell) bool { return c.Fates[f] > 0 })
		all := lo.CountBy(cells, func(c digest.Cell) bool { return c.Fates[f] > 0 && c.Fates[f] == c.OutOf(f) })
		verb := func(n int) string { return english.PluralWord(n, fateVerbs[f].one, fateVerbs[f].many) }
		if all > 0 {
			p.Say("%d of %s %s.", all, words.Count(len(cells), "setting"), verb(all))
		}
		if some > all {
			p.Say("%d of %s %s on some seeds.", some-all, words.Count(len(cells), "setting"), verb(some-all))
		}
	}
}

func (p *story) cellTable(axes []result.Axis, cells []digest.Cell) {
	// Runs of one length compare by their whole bill. Others would be dearer merely for being longer.
	bill, billName := digest.TotalCost, "cost"
	differs := func(run result.Run) bool {
		return run.Outcome != result.Duration || len(cells[0].Runs) == 0 ||
			run.Summary.SimulatedSeconds != cells[0].Runs[0].Summary.SimulatedSeconds
	}
	if slices.ContainsFunc(cells, func(c digest.Cell) bool { return slices.ContainsFunc(c.Runs, differs) }) {
		bill, billName = "extraCostUSD", "extra cost"
	}
	table := page.NewTable(append(axisHeaders(axes), "ROLLOUT", "P5 TO P95", "FINISHED", "LEAST WARM", "PEAK NODES",
		strings.ToUpper(billName), "")...)
	var hardestHit []string
	for _, c := range cells {
		done, warm, peak, cost := "-", "-", "-", "-"
		if len(c.Runs) > 0 {
			done = fmt.Sprintf("%d/%d", c.Fates[digest.Finished], len(c.Runs))
		}
		if workloads := digest.WorstWorkloads(c.Runs...); len(workloads) > 0 {
			w := lo.MinBy(workloads, func(a, b digest.Workload) bool { return a.MinWarmShare < b.MinWarmShare })
			warm = result.Percent(w.MinWarmShare)
			if w.MinWarmShare < 1 {
				hardestHit = append(hardestHit, w.Name)
			}
		}
		if most := c.Stats["peakNodes"].Max; most != nil {
			peak = words.Number(*most)
		}
		// The bill of half a rollout is no guide to that of a whole one.
		if usd := c.Stats[bill].P50; usd != nil && (c.Rollout.P50 != nil || c.Fates[digest.NotTriggered] == len(c.Runs)) {
			cost = words.Dollars(*usd)
		}
		table.Add(append(axisValues(axes, c), c.Median(), cmp.Or(c.Spread(), "-"), done, warm, peak, cost, c.Notes())...)
	}
	p.Add(page.Break{}, table, page.Break{})
	which := ""
	if len(hardestHit) > 0 {
		which = " (" + words.List(lo.Uniq(hardestHit)) + ")"
	}
	p.Note(fmt.Sprintf("Rollout time and %s are medians over the seeds; least warm and peak nodes are the worst seed's. "+
		"Least warm is the lowest share of replicas that were Ready and warmed up, in the hardest-hit workload%s.",
		billName, which))
}

// axisHeaders leaves paths as they are, since their case matters.
func axisHeaders(axes []result.Axis) []string {
	headers := map[string]string{digest.BudgetAxis: "BUDGET", digest.IntervalAxis: "INTERVAL"}
	return lo.Map(axes, func(axis result.Axis, _ int) string { return cmp.Or(headers[axis.Name], axis.Name) })
}

func axisValues(axes []result.Axis, c digest.Cell) []string {
	return lo.Map(axes, func(axis result.Axis, _ int) string { return c.Settings[axis.Name] })
}
