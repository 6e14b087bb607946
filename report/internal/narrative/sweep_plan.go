package narrative

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// bill gives a cell's cost with what it buys, since the cheapest may be the one that leaves pods waiting.
func bill(c digest.Cell, with string) string {
	of := func(key string) string { return digest.MeasureOf(key).Median(c) }
	return words.Joined("; ", fmt.Sprintf("%s%s: peak nodes %s, CPU requested %s, p95 wait for a node %s",
		of(digest.TotalCost), with, of("peakNodes"), of("cpuUtilization"), of("pendingP95Seconds")),
		words.HeldBy(c.Runs...))
}

// costs opens a sweep with no rollout.
func (p *story) costs(sweep *result.Sweep, cells []digest.Cell) {
	ran := digest.Ran(cells)
	cheapest, dearest := slices.MinFunc(ran, digest.ByCost), slices.MaxFunc(ran, digest.ByCost)
	standing := func(c digest.Cell) string {
		sentence := bill(c, " with "+c.Name(sweep.Axes))
		if alike := overlapping(c, ran, digest.TotalCost); alike > 0 {
			sentence += fmt.Sprintf("; no clear difference in cost from %s", words.Count(alike, "other setting"))
		}
		return sentence
	}
	cost := digest.MeasureOf(digest.TotalCost)
	switch _, merit := digest.Fittest(ran); {
	case cheapest.Shortfall(merit) != "":
		best, _, _ := digest.Chosen(sweep)
		p.Say("Cheapest that %s: %s.", merit, standing(best))
		p.Say("%s, but %s: %s.", lo.Ternary(digest.ByCost(cheapest, best) < 0, "Cheaper", "As cheap"),
			cheapest.Shortfall(merit), standing(cheapest))
	case len(ran) == 1:
		p.Say("Cost: %s.", standing(cheapest))
	case cost.Median(cheapest) == cost.Median(dearest):
		p.Say("Every setting costs %s.", cost.Median(cheapest))
	default:
		p.Say("Cheapest: %s.", standing(cheapest))
		p.Say("Dearest: %s.", standing(dearest))
	}
	if caution := digest.UnequalLengths(cells); caution != "" {
		p.Prose(caution)
	} else {
		p.Say("Each run covers %s, with no rollout.", units.Rounded(cheapest.Runs[0].Summary.SimulatedSeconds))
	}
}

func (p *story) planTable(axes []result.Axis, cells []digest.Cell) {
	table := page.NewTable(append(axisHeaders(axes), "COST", "P5 TO P95", "NODE-HOURS", "PEAK NODES", "CPU", "MEMORY",
		"WAIT P95", "WAIT MAX", "")...)
	cost := digest.MeasureOf(digest.TotalCost)
	others := []string{"nodeHours", "peakNodes", "cpuUtilization", "memoryUtilization", "pendingP95Seconds", "pendingMaxSeconds"}
	for _, c := range cells {
		row := append(axisValues(axes, c), cost.Median(c), cmp.Or(cost.Spread(c), "-"))
		for _, key := range others {
			row = append(row, digest.MeasureOf(key).Median(c))
		}
		table.Add(append(row, c.Notes())...)
	}
	p.Add(page.Break{}, table, page.Break{})
	p.Note("Figures are medians over the seeds. CPU and memory are the shares that pods requested; " +
		"a wait is a new pod's, for a node.")
}

// charted tabulates the measures that the sweep asks to have charted.
func (p *story) charted(sweep *result.Sweep, cells []digest.Cell) {
	for _, axis := range sweep.Axes {
		if !digest.Plottable(sweep, axis.Name) {
			p.Note(fmt.Sprintf("Charts against %s are left out where they would have over %d values or series.",
				axis.Name, digest.MostPlotted))
		}
	}
	if len(sweep.Charts) == 0 {
		return
	}
	measures := lo.Uniq(lo.Map(sweep.Charts, func(of result.Chart, _ int) string { return of.Measure }))
	table := page.NewTable(axisHeaders(sweep.Axes)...)
	for _, c := range cells {
		table.Add(axisValues(sweep.Axes, c)...)
	}
	var cautions []string
	for _, key := range measures {
		m := digest.MeasureOf(key)
		table.Header = append(table.Header, strings.ToUpper(m.Label)+strings.TrimPrefix(m.Title(), m.Label))
		for i, c := range cells {
			table.Rows[i] = append(table.Rows[i], m.Figure(c))
		}
		cautions = append(cautions, m.Caution(cells))
	}
	p.Section("Charted measures, as median (p5 to p95)", table)
	p.Note(words.Joined(" ", lo.Uniq(cautions)...))
}
