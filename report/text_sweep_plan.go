package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// byCost compares cells that have runs.
func byCost(a, b cell) int {
	return cmp.Compare(*cmp.Or(a.Stats[totalCost].P50, new(0.0)), *cmp.Or(b.Stats[totalCost].P50, new(0.0)))
}

// bill gives a cell's cost with what it buys, since the cheapest may be the one that leaves pods waiting.
func (c cell) bill(with string) string {
	of := func(key string) string { return measureOf(key).median(c) }
	return joined("; ", fmt.Sprintf("%s%s: peak nodes %s, CPU requested %s, p95 wait for a node %s",
		of(totalCost), with, of("peakNodes"), of("cpuUtilization"), of("pendingP95Seconds")), heldBy(c.Runs...))
}

// costs opens a sweep with no rollout.
func (p *page) costs(sweep *result.Sweep, cells []cell) {
	ran := slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return len(c.Runs) == 0 })
	cheapest, dearest := slices.MinFunc(ran, byCost), slices.MaxFunc(ran, byCost)
	standing := func(c cell) string {
		sentence := c.bill(" with " + c.name(sweep.Axes))
		reaches := func(a, b cell) bool {
			high, low := a.Stats[totalCost].P95, b.Stats[totalCost].P5
			return high != nil && low != nil && *high >= *low
		}
		if alike := countCells(ran, func(other cell) bool { return reaches(c, other) && reaches(other, c) }) - 1; alike > 0 {
			sentence += fmt.Sprintf("; no clear difference in cost from %s", count(alike, "other setting"))
		}
		return sentence
	}
	switch cost := measureOf(totalCost); {
	case len(ran) == 1:
		p.say("Cost: %s.", standing(cheapest))
	case cost.median(cheapest) == cost.median(dearest):
		p.say("Every setting costs %s.", cost.median(cheapest))
	default:
		p.say("Cheapest: %s.", standing(cheapest))
		p.say("Dearest: %s.", standing(dearest))
	}
	if caution := unequalLengths(cells); caution != "" {
		p.prose("", caution)
	} else {
		p.say("Each run covers %s, with no rollout.", span(cheapest.Runs[0].Summary.SimulatedSeconds))
	}
}

func (p *page) planTable(axes []result.Axis, cells []cell) {
	rows := [][]string{append(axisHeaders(axes), "COST", "P5 TO P95", "NODE-HOURS", "PEAK NODES", "CPU", "MEMORY", "WAIT P95", "WAIT MAX", "")}
	for _, c := range cells {
		row := append(c.values(axes), measureOf(totalCost).median(c), cmp.Or(measureOf(totalCost).spread(c), "-"))
		for _, key := range []string{"nodeHours", "peakNodes", "cpuUtilization", "memoryUtilization", "pendingP95Seconds", "pendingMaxSeconds"} {
			row = append(row, measureOf(key).median(c))
		}
		rows = append(rows, append(row, c.notes()))
	}
	p.gap()
	p.table(rows)
	p.gap()
	p.prose("  ", "Figures are medians over the seeds. CPU and memory are the shares that pods requested; a wait is a new pod's, for a node.")
}

// charted tabulates the measures that the sweep asks to have charted.
func (p *page) charted(sweep *result.Sweep, cells []cell) {
	for _, axis := range sweep.Axes {
		if !plottable(sweep, axis.Name) {
			p.prose("  ", fmt.Sprintf("Charts against %s are left out where they would have over %d values or series.", axis.Name, mostPlotted))
		}
	}
	var keys []string
	for _, chart := range sweep.Charts {
		keys = appendNew(keys, chart.Measure)
	}
	if keys == nil {
		return
	}
	rows, cautions := [][]string{axisHeaders(sweep.Axes)}, []string{}
	for _, c := range cells {
		rows = append(rows, c.values(sweep.Axes))
	}
	for _, key := range keys {
		m := measureOf(key)
		rows[0] = append(rows[0], strings.ToUpper(m.Label)+strings.TrimPrefix(m.title(), m.Label))
		for i, c := range cells {
			rows[i+1] = append(rows[i+1], m.figure(c))
		}
		cautions = appendNew(cautions, m.caution(cells))
	}
	p.heading("Charted measures, as median (p5 to p95)")
	p.table(rows)
	p.blocks[len(p.blocks)-1].Table.headed()
	p.prose("  ", joined(" ", cautions...))
}

// headed takes the first row as the header, for one that users' names keep from being in capitals.
func (t *table) headed() {
	if t.Header == nil {
		t.Header, t.Rows = t.Rows[0], t.Rows[1:]
	}
}
