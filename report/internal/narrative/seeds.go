package narrative

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// overSeeds tells one scenario on several seeds.
func (p *story) overSeeds(sweep *result.Sweep, c digest.Cell) {
	p.seedsVerdict(sweep, c)
	p.Prose(sweep.Unconfirmed)
	p.Say("%s, %s.", words.Simulated(sweep.Scenario, sweep.KarpenterVersion, sweep.Engine), SeedCount(sweep))
	if len(c.Runs) == 0 {
		return
	}

	p.findings(c.Runs...)
	p.EndVerdict()
	typical := digest.MedianRun(c.Runs)
	if p.summedUp {
		p.Paragraph("Seed %d is the median run.", typical.Seed)
		typical.Checks = c.Checks
		p.overview(&typical)
		return
	}
	if len(why(&typical)) > 0 {
		p.Paragraph("Seed %d is the median run.", typical.Seed)
		p.why(&typical)
	}
	p.quantiles(c.Stats)
	p.workloads("Workloads, each figure from its worst seed", c.Runs...)
	if starts := c.Stats["maxStartsPerInterval"].Max; starts != nil {
		p.pacing(int(*starts), c.Budgets, c.WhatIf)
	}
	p.Section("Checks", checkTable(c.Checks))
}

func (p *story) seedsVerdict(sweep *result.Sweep, c digest.Cell) {
	p.worstNews(c.Checks, c.Runs...)
	for f := digest.NeverFinishes; f < digest.NotRun; f++ {
		if c.Fates[f] == 0 || digest.Planning(sweep) {
			continue
		}
		what := lo.Ternary(f == digest.NotTriggered, "No rollout was triggered", "The rollout "+fateVerbs[f].one)
		alike := lo.Filter(c.Runs, func(run result.Run, _ int) bool { return digest.FateOf(run) == f })
		p.Line(words.Joined(", ", fmt.Sprintf("%s on %d of %s", what, c.Fates[f], words.Count(len(c.Runs), "seed")),
			words.HeldBy(alike...)) + ".")
	}
	if left := digest.Unsettled(c.Runs); left != "" {
		p.Say("The rollout finished with the %s.", left)
	}
	p.Prose(singleReplicas(c.Runs...))
	if c.Rollout.P50 != nil {
		sentence := fmt.Sprintf("The rollout takes %s, the median of %s", c.Median(), words.Count(len(c.Runs), "seed"))
		if spread := c.Spread(); spread != "" {
			sentence += " (p5 to p95: " + spread + ")"
		}
		p.Line(sentence + ".")
	}
	if digest.Planning(sweep) {
		p.Say("At the median of %s the cluster costs %s. There was no rollout.", words.Count(len(c.Runs), "seed"),
			bill(c, ""))
	}
	if len(c.Runs) > 0 {
		p.Prose(unhealthyPods(c.Runs[0]))
	}
	p.whatIf(c.WhatIf)
}

func (p *story) quantiles(stats map[string]result.Stats) {
	table := page.NewTable("", "MIN", "P5", "MEDIAN", "P95", "MAX")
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
				row = append(row, words.Amount(m.Unit, *v))
			}
		}
		table.Add(row...)
	}
	p.Add(page.Heading("Over the seeds"), table)
}
