// Package narrative tells results in words, as pages. It decides what is said, in which order and as what kind of
// block, and knows nothing of how a page is drawn. Each file is one kind of result or one topic of a run.
package narrative

import (
	"fmt"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// story is a page being told. Each of its methods adds one topic.
type story struct {
	page.Page
	all          bool // no table or list is cut short
	summedUp     bool // an overview stands for the tables
	mostFindings int  // when summed up
}

// run tells a run: the worst news and the answer first, then the reasons for them.
func (p *story) run(run *result.Run) {
	p.runAnswer(run)
	if p.summedUp {
		p.overview(run)
		return
	}
	p.why(run)
	p.waits(*run)
	p.runFigures(run)
}

// RunAroundWaits is what Run says before and after its table of waits, for a page that draws them instead.
// The tables after it are whole.
func RunAroundWaits(run *result.Run) (before, after []page.Block) {
	answer, rest := story{}, story{all: true}
	answer.runAnswer(run)
	answer.why(run)
	rest.runFigures(run)
	return answer.Blocks(), rest.Blocks()
}

func (p *story) runAnswer(run *result.Run) {
	p.runVerdict(run)
	p.findings(*run)
	p.EndVerdict()
}

func (p *story) runVerdict(run *result.Run) {
	p.worstNews(run.Checks, *run)
	// What no budget can avoid is worse news than a time, but not than a run that does not end.
	held := run.Outcome == result.Stuck || run.Outcome == result.Timeout
	if !held {
		p.Prose(singleReplicas(*run))
	}
	if held && !run.Summary.Triggered {
		p.Prose(settling(run))
		p.Line(answer(run))
	} else {
		p.Line(answer(run))
		p.Prose(settling(run))
	}
	if held {
		p.Prose(singleReplicas(*run))
	}
	if run.Outcome == result.Duration && run.Summary.Triggered {
		p.Prose(needs(run.Summary))
	}
	p.Prose(longestRequest(run.ProvisioningRequests))
	p.Prose(unhealthyPods(*run))
	p.Prose(widestGuess(run))
	p.whatIf(run.WhatIf)
	p.Prose(run.Unconfirmed)
	p.Say("%s, seed %d, outcome %s.", words.Simulated(run.Scenario, run.KarpenterVersion, run.Engine), run.Seed, run.Outcome)
}

func (p *story) runFigures(run *result.Run) {
	p.totals(run)
	p.costBy("pool", "POOL", run.Usage.ByPool)
	p.costBy("instance type", "TYPE", run.Usage.ByInstanceType)
	p.costBy("capacity type", "CAPACITY", run.Usage.ByCapacityType)
	p.pools(run.Pools)
	p.faults(run.Summary.Faults)
	p.requests(run)
	p.workloads("Workloads", *run)
	p.demand(run)
	if starts := run.Summary.MaxStartsPerInterval; starts != nil {
		p.pacing(*starts, run.Budgets, run.WhatIf)
	}
	p.Section("Checks", checkTable(run.Checks))
}

func answer(run *result.Run) string {
	s := run.Summary
	replaced := fmt.Sprintf("%d of %s replaced", s.NodesReplaced, words.Count(s.NodesReplaced+s.NodesOutdated, "node"))
	progress := words.Joined(", ", replaced, words.HeldBy(*run))
	switch {
	case s.RolloutSeconds != nil:
		return fmt.Sprintf("Replaced %s in %s.", words.Count(s.NodesReplaced, "node"), units.Rounded(*s.RolloutSeconds))
	case !s.Triggered:
		return needs(s) + " There was no rollout."
	case run.Outcome == result.Stuck:
		return fmt.Sprintf("The rollout never finishes: %s.", progress)
	case run.Outcome == result.Timeout:
		return fmt.Sprintf("The rollout timed out after %s: %s.", units.Rounded(s.SimulatedSeconds), progress)
	default:
		return fmt.Sprintf("The rollout had not finished when the run ended at %s: %s.",
			units.Rounded(s.SimulatedSeconds), progress)
	}
}

// settling keeps a finished or absent rollout from passing for a healthy cluster.
func settling(run *result.Run) string {
	s := run.Summary
	switch {
	case s.Triggered && s.RolloutSeconds == nil:
		return ""
	case run.Outcome == result.Stuck:
		return words.Joined(", ", "The cluster never settles", words.HeldBy(*run)) + "."
	case run.Outcome == result.Timeout:
		return words.Joined(", ", "The cluster had not settled at the timeout, "+units.Rounded(s.SimulatedSeconds),
			words.HeldBy(*run)) + "."
	case !s.Triggered && run.Outcome == result.Settled:
		return "The run stopped once it had settled, so spare nodes had no time to go. " +
			"To size a cluster, give the Scenario a duration."
	case !s.Triggered:
		return ""
	case s.SettledSeconds == nil:
		return "Some pods were not Ready when the run ended."
	case units.Rounded(*s.SettledSeconds) != units.Rounded(*s.RolloutSeconds) && len(run.Unhealthy) > 0:
		return fmt.Sprintf("Every healthy pod was Ready at %s.", units.Rounded(*s.SettledSeconds))
	case units.Rounded(*s.SettledSeconds) != units.Rounded(*s.RolloutSeconds):
		return fmt.Sprintf("Every pod was Ready at %s.", units.Rounded(*s.SettledSeconds))
	}
	return ""
}
