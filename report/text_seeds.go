package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/sim/result"
)

// seeds writes one scenario on several seeds.
func (p *page) seeds(sweep *result.Sweep, c cell) {
	if c.rollout.P50 != nil {
		sentence := fmt.Sprintf("The rollout takes %s, the median of %s", c.median(), count(len(c.Runs), "seed"))
		if spread := c.spread(); spread != "" {
			sentence += " (p5 to p95: " + spread + ")"
		}
		p.line(sentence + ".")
	}
	if planning(sweep) {
		p.say("At the median of %s the cluster costs %s. There was no rollout.", count(len(c.Runs), "seed"), c.bill(""))
	}
	for f := neverFinishes; f < notRun; f++ {
		if c.seeds[f] == 0 || planning(sweep) {
			continue
		}
		what := "The rollout " + fateVerbs[f][0]
		if f == notTriggered {
			what = "No rollout was triggered"
		}
		alike := slices.DeleteFunc(slices.Clone(c.Runs), func(run result.Run) bool { return fateOf(run) != f })
		p.line(joined(", ", fmt.Sprintf("%s on %d of %s", what, c.seeds[f], count(len(c.Runs), "seed")), heldBy(alike...)) + ".")
	}
	if left := unsettled(c.Runs); left != "" {
		p.say("The rollout finished with the %s.", left)
	}
	if len(c.Runs) > 0 {
		p.prose("", unhealthyPods(c.Runs[0]))
	}
	p.outages(c.Runs...)
	p.prose("", crashLoops(c.Runs...))
	p.failedChecks(c.Checks)
	p.whatIf(c.WhatIf)
	p.say("Scenario %s, engine %s, %s.", sweep.Scenario, sweep.Engine, seedCount(sweep))
	if len(c.Runs) == 0 {
		return
	}

	p.remedies(c.Runs...)
	if typical := medianRun(c.Runs); len(why(&typical)) > 0 {
		p.heading(fmt.Sprintf("Seed %d is the median run.", typical.Seed))
		p.why(&typical)
	}
	p.quantiles(c.Stats)
	p.workloads("Workloads, each figure from its worst seed", c.Runs...)
	if starts := c.Stats["maxStartsPerInterval"].Max; starts != nil {
		p.pacing(int(*starts), c.Budgets, c.WhatIf)
	}
	if len(c.Checks) > 0 {
		p.heading("Checks")
		p.table(checkRows(c.Checks))
	}
}

// medianRun ranks as Stats does: nearest-rank, with unfinished runs last. Runs with no rollout rank by cost.
func medianRun(runs []result.Run) result.Run {
	ranked := slices.SortedStableFunc(slices.Values(runs), func(a, b result.Run) int {
		if fateOf(a) == finished && fateOf(b) == finished {
			return cmp.Compare(*a.Summary.RolloutSeconds, *b.Summary.RolloutSeconds)
		}
		if fateOf(a) == notTriggered && fateOf(b) == notTriggered {
			return cmp.Compare(a.Summary.CostUSD, b.Summary.CostUSD)
		}
		return cmp.Compare(fateOf(a), fateOf(b))
	})
	return ranked[(len(ranked)-1)/2]
}

func (p *page) quantiles(stats map[string]result.Stats) {
	rows := [][]string{{"", "MIN", "P5", "MEDIAN", "P95", "MAX"}}
	for _, m := range result.SummaryMeasures() {
		s := stats[m.Name]
		if s.Min == nil || s.Max != nil && *s.Min == 0 && *s.Max == 0 {
			continue
		}
		row := []string{m.Label}
		for _, v := range []*float64{s.Min, s.P5, s.P50, s.P95, s.Max} {
			if v == nil {
				row = append(row, "unfinished")
			} else {
				row = append(row, amount(m.Unit, *v))
			}
		}
		rows = append(rows, row)
	}
	p.heading("Over the seeds")
	p.table(rows)
}
