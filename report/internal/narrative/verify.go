package narrative

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Verification tells a verification: the verdict, both engines
// side by side, the decisions compared, and the first that differed.
func Verification(v *result.Verification) *page.Page {
	var p story
	a := agreementOf(v)
	if v.Agree {
		p.Say("The engines agree: %s", a.evidence())
	} else {
		p.Say("The engines DO NOT AGREE: %s", a.evidence())
	}
	p.Prose(a.chance())
	p.whatIf(a.real.WhatIf)
	p.Say("Scenario %s, engines karpenter (the real controllers) and fast, %s.",
		words.Joined(", ", v.Scenario, words.Karpenter(v.KarpenterVersion)), seedRange(a.real.Runs))
	p.sideBySide(a)
	p.questions(v.Questions)
	p.difference(v.FirstDifference)
	if len(a.fast.Runs) > 0 {
		p.List("Assumptions", a.fast.Runs[0].Assumptions)
	}
	return &p.Page
}

func seedRange(runs []result.Run) string {
	switch len(runs) {
	case 0:
		return "no seeds"
	case 1:
		return fmt.Sprintf("seed %d", runs[0].Seed)
	}
	return fmt.Sprintf("seeds %d to %d", runs[0].Seed, runs[len(runs)-1].Seed)
}

func (p *story) sideBySide(a agreement) {
	table := page.NewTable("", "KARPENTER", "FAST")
	row := func(label string, text func(digest.Cell) string) {
		table.Add(label, cmp.Or(text(a.real), "-"), cmp.Or(text(a.fast), "-"))
	}
	measure := func(label, name string, format func(float64) string) {
		row(label, func(c digest.Cell) string {
			s := c.Stats[name]
			if s.P50 == nil {
				return ""
			}
			return words.Joined(" ", format(*s.P50), extent(s, format))
		})
	}
	row("Rollout time", func(c digest.Cell) string {
		return words.Joined(" ", c.Median(),
			extent(c.Rollout, units.Rounded))
	})
	row("Outcome", outcomes)
	measure("Nodes replaced", "nodesReplaced", words.Number)
	measure("Nodes launched", "nodesLaunched", words.Number)
	measure("Peak nodes", "peakNodes", words.Number)
	measure("Evictions", "evictions", words.Number)
	measure("Cost of the run", "costUSD", words.Dollars)
	// The engines need not hit the same workload hardest, and a row must compare like with like.
	for _, name := range lo.Union(leastReady(a.real.Runs), leastReady(a.fast.Runs)) {
		measure("Fewest Ready, "+name, "minReady:"+name, words.Number)
	}
	switch seeds := len(a.real.Runs); {
	case seeds < 2:
		p.Section("Side by side", table)
	case seeds%2 == 0:
		p.Section("Medians over the seeds (the lower of the middle two), with the range where seeds differ", table)
	default:
		p.Section("Medians over the seeds, with the range where seeds differ", table)
	}
	if real, fast := words.HeldBy(a.real.Runs...), words.HeldBy(a.fast.Runs...); real+fast != "" {
		p.Add(page.Break{})
		if real == fast {
			p.Note("Both were " + real + ".")
		} else {
			p.Note(fmt.Sprintf("The real controllers were %s; the fast engine was %s.", cmp.Or(real, "not held"),
				cmp.Or(fast, "not held")))
		}
	}
}

// extent is the lowest and highest value in brackets, or empty if they read the same.
func extent(s result.Stats, format func(float64) string) string {
	if varying := digest.Varying(s.Min, s.Max, format); varying != "" {
		return "(" + varying + ")"
	}
	return ""
}

func outcomes(c digest.Cell) string {
	seeds := lo.CountValuesBy(c.Runs, func(run result.Run) result.Outcome { return run.Outcome })
	var parts []string
	for _, outcome := range slices.Sorted(maps.Keys(seeds)) {
		if len(seeds) == 1 {
			return string(outcome)
		}
		parts = append(parts, fmt.Sprintf("%d %s", seeds[outcome], outcome))
	}
	return words.Joined(", ", parts...)
}

// leastReady names the workload, if there is any, whose Ready pods fell to the lowest share of its replicas.
func leastReady(runs []result.Run) []string {
	workloads := slices.DeleteFunc(digest.WorstWorkloads(runs...), func(w digest.Workload) bool { return w.Replicas == 0 })
	if len(workloads) == 0 {
		return nil
	}
	worst := slices.MinFunc(workloads,
		func(a, b digest.Workload) int { return cmp.Compare(a.MinReady*b.Replicas, b.MinReady*a.Replicas) })
	return []string{worst.Name}
}

func (p *story) questions(questions []result.Question) {
	table := page.NewTable("TOPIC", "COMPARED", "WITH SOMETHING TO DO")
	for _, q := range questions {
		table.Add(q.Topic, strconv.Itoa(q.Asked), strconv.Itoa(q.Acted))
	}
	p.Section("Decisions of the real controllers that were also put to the fast engine", table)
}
