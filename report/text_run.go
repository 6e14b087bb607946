package report

import (
	"fmt"
	"io"

	"github.com/driftsim/driftsim/sim/result"
)

// RunText writes a run for people: the answer first, then the reasons for it.
func RunText(w io.Writer, run *result.Run) error {
	var p page
	p.runAnswer(run)
	p.waits(*run)
	p.runFigures(run)
	p.assumptions(run.Assumptions)
	return p.writeTo(w)
}

func (p *page) runAnswer(run *result.Run) {
	p.line(answer(run))
	p.prose("", settling(run))
	if run.Outcome == result.Duration && run.Summary.Triggered {
		p.prose("", needs(run.Summary))
	}
	p.prose("", longestRequest(run.ProvisioningRequests))
	p.prose("", unhealthyPods(*run))
	p.outages(*run)
	p.prose("", crashLoops(*run))
	p.failedChecks(run.Checks)
	p.whatIf(run.WhatIf)
	p.say("Scenario %s, engine %s, seed %d, outcome %s.", run.Scenario, run.Engine, run.Seed, run.Outcome)

	p.remedies(*run)
	p.why(run)
}

func (p *page) runFigures(run *result.Run) {
	p.totals(run)
	p.usage(run.Usage)
	p.pools(run.Pools)
	p.faults(run.Summary.Faults)
	p.requests(run)
	p.workloads("Workloads", *run)
	p.demand(run)
	if starts := run.Summary.MaxStartsPerInterval; starts != nil {
		p.pacing(*starts, run.Budgets, run.WhatIf)
	}
	if len(run.Checks) > 0 {
		p.heading("Checks")
		p.table(checkRows(run.Checks))
	}
}

func answer(run *result.Run) string {
	s := run.Summary
	progress := joined(", ", fmt.Sprintf("%d of %s replaced", s.NodesReplaced, count(s.NodesReplaced+s.NodesOutdated, "node")), heldBy(*run))
	switch {
	case s.RolloutSeconds != nil:
		return fmt.Sprintf("Replaced %s in %s.", count(s.NodesReplaced, "node"), span(*s.RolloutSeconds))
	case !s.Triggered:
		return needs(s) + " There was no rollout."
	case run.Outcome == result.Stuck:
		return fmt.Sprintf("The rollout never finishes: %s.", progress)
	case run.Outcome == result.Timeout:
		return fmt.Sprintf("The rollout timed out after %s: %s.", span(s.SimulatedSeconds), progress)
	default:
		return fmt.Sprintf("The rollout had not finished when the run ended at %s: %s.", span(s.SimulatedSeconds), progress)
	}
}

// settling keeps a finished or absent rollout from passing for a healthy cluster.
func settling(run *result.Run) string {
	s := run.Summary
	switch {
	case s.Triggered && s.RolloutSeconds == nil:
		return ""
	case run.Outcome == result.Stuck:
		return joined(", ", "The cluster never settles", heldBy(*run)) + "."
	case run.Outcome == result.Timeout:
		return joined(", ", "The cluster had not settled at the timeout, "+span(s.SimulatedSeconds), heldBy(*run)) + "."
	case !s.Triggered && run.Outcome == result.Settled:
		return "The run stopped once it had settled, so spare nodes had no time to go. To size a cluster, give the Scenario a duration."
	case !s.Triggered:
		return ""
	case s.SettledSeconds == nil:
		return "Some pods were not Ready when the run ended."
	case span(*s.SettledSeconds) != span(*s.RolloutSeconds) && len(run.Unhealthy) > 0:
		return fmt.Sprintf("Every healthy pod was Ready at %s.", span(*s.SettledSeconds))
	case span(*s.SettledSeconds) != span(*s.RolloutSeconds):
		return fmt.Sprintf("Every pod was Ready at %s.", span(*s.SettledSeconds))
	}
	return ""
}

func pace(run *result.Run) string {
	if run.Pace == nil {
		return ""
	}
	interval := "with no drift interval set"
	if run.Summary.MaxStartsPerInterval != nil {
		interval = "with a drift interval set"
	}
	// A node whose pods fit on others goes without a replacement.
	launch := "did not wait for a new node, and took"
	if run.Pace.ReplacementSeconds >= 1 {
		launch = fmt.Sprintf("took %s to launch its new node and", span(run.Pace.ReplacementSeconds))
	}
	sentence := fmt.Sprintf("Replacements started about %s apart, %s: the typical one %s %s to drain the old one",
		span(run.Pace.GapSeconds), interval, launch, span(run.Pace.DrainSeconds))
	// Medians do not add up exactly, so a small remainder means nothing.
	if rest := run.Pace.GapSeconds - run.Pace.ReplacementSeconds - run.Pace.DrainSeconds; rest > run.Pace.GapSeconds/5 {
		sentence += fmt.Sprintf(", which leaves about %s of waiting before the next", span(rest))
	}
	return sentence + "."
}

func (p *page) totals(run *result.Run) {
	s := run.Summary
	extra := dollars(s.ExtraCostUSD) + " more than"
	switch {
	case dollars(s.ExtraCostUSD) == dollars(0):
		extra = "the same as"
	case s.ExtraCostUSD < 0:
		extra = dollars(-s.ExtraCostUSD) + " less than"
	}
	p.heading("Cluster")
	p.table(append([][]string{
		{"Nodes", fmt.Sprintf("%d at the start, %d at the peak, %d at the end; %d launched, at most %d disrupted at once",
			s.StartingNodes, s.PeakNodes, s.FinalNodes, s.NodesLaunched, s.MaxConcurrentDisruptions)},
		{"Pods", fmt.Sprintf("%s; %s Pending, summed over pods", count(s.Evictions, "eviction"), span(s.PendingPodSeconds))},
		{"Cost", fmt.Sprintf("%s over %s, %s the starting nodes would have cost", dollars(s.CostUSD), span(s.SimulatedSeconds), extra)},
	}, capacityRows(run)...))
}
