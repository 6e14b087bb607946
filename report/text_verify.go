package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/driftsim/driftsim/sim/result"
)

// VerificationText writes a verification for people: the verdict, both engines
// side by side, the decisions compared, and the first that differed.
func VerificationText(w io.Writer, v *result.Verification) error {
	var p page
	a := agreementOf(v)
	if v.Agree {
		p.say("The engines agree: %s", a.evidence())
	} else {
		p.say("The engines DO NOT AGREE: %s", a.evidence())
	}
	p.prose("", a.chance())
	p.whatIf(a.real.WhatIf)
	p.say("Scenario %s, engines karpenter (the real controllers) and fast, %s.", v.Scenario, seedRange(a.real.Runs))
	p.sideBySide(a)
	p.questions(v.Questions)
	p.difference(v.FirstDifference)
	if len(a.fast.Runs) > 0 {
		p.assumptions(a.fast.Runs[0].Assumptions)
	}
	return p.writeTo(w)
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

func (p *page) sideBySide(a agreement) {
	rows := [][]string{{"", "KARPENTER", "FAST"}}
	row := func(label string, text func(cell) string) {
		rows = append(rows, []string{label, cmp.Or(text(a.real), "-"), cmp.Or(text(a.fast), "-")})
	}
	measure := func(label, name string, format func(float64) string) {
		row(label, func(c cell) string {
			s := c.Stats[name]
			if s.P50 == nil {
				return ""
			}
			return joined(" ", format(*s.P50), extent(s, format))
		})
	}
	row("Rollout time", func(c cell) string { return joined(" ", c.median(), extent(c.rollout, span)) })
	row("Outcome", outcomes)
	measure("Nodes replaced", "nodesReplaced", number)
	measure("Nodes launched", "nodesLaunched", number)
	measure("Peak nodes", "peakNodes", number)
	measure("Evictions", "evictions", number)
	measure("Cost of the run", "costUSD", dollars)
	// The engines need not hit the same workload hardest, and a row must compare like with like.
	for _, name := range appendNew(leastReady(a.real.Runs), leastReady(a.fast.Runs)...) {
		measure("Fewest Ready, "+name, "minReady:"+name, number)
	}
	switch seeds := len(a.real.Runs); {
	case seeds < 2:
		p.heading("Side by side")
	case seeds%2 == 0:
		p.heading("Medians over the seeds (the lower of the middle two), with the range where seeds differ")
	default:
		p.heading("Medians over the seeds, with the range where seeds differ")
	}
	p.table(rows)
	if real, fast := heldBy(a.real.Runs...), heldBy(a.fast.Runs...); real+fast != "" {
		p.gap()
		if real == fast {
			p.prose("  ", "Both were "+real+".")
		} else {
			p.prose("  ", fmt.Sprintf("The real controllers were %s; the fast engine was %s.", cmp.Or(real, "not held"), cmp.Or(fast, "not held")))
		}
	}
}

// extent is the lowest and highest value in brackets, or empty if they read the same.
func extent(s result.Stats, format func(float64) string) string {
	switch {
	case s.Min == nil:
		return ""
	case s.Max == nil:
		return "(" + format(*s.Min) + " to unfinished)"
	case format(*s.Min) == format(*s.Max):
		return ""
	}
	return "(" + format(*s.Min) + " to " + format(*s.Max) + ")"
}

func outcomes(c cell) string {
	seeds := map[result.Outcome]int{}
	for _, run := range c.Runs {
		seeds[run.Outcome]++
	}
	var parts []string
	for _, outcome := range slices.Sorted(maps.Keys(seeds)) {
		if len(seeds) == 1 {
			return string(outcome)
		}
		parts = append(parts, fmt.Sprintf("%d %s", seeds[outcome], outcome))
	}
	return joined(", ", parts...)
}

// leastReady names the workload, if there is any, whose Ready pods fell to the lowest share of its replicas.
func leastReady(runs []result.Run) []string {
	workloads := slices.DeleteFunc(worstWorkloads(runs...), func(w namedWorkload) bool { return w.Replicas == 0 })
	if len(workloads) == 0 {
		return nil
	}
	worst := slices.MinFunc(workloads, func(a, b namedWorkload) int { return cmp.Compare(a.MinReady*b.Replicas, b.MinReady*a.Replicas) })
	return []string{worst.name}
}

func (p *page) questions(questions []result.Question) {
	if len(questions) == 0 {
		return
	}
	rows := [][]string{{"TOPIC", "COMPARED", "WITH SOMETHING TO DO"}}
	for _, q := range questions {
		rows = append(rows, []string{q.Topic, strconv.Itoa(q.Asked), strconv.Itoa(q.Acted)})
	}
	p.heading("Decisions of the real controllers that were also put to the fast engine")
	p.table(rows)
}
