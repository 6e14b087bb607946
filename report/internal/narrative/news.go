package narrative

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// WorstNews has a sentence for each thing that comes before time and cost, the worst first.
func WorstNews(checks []result.Check, runs ...result.Run) []string {
	return newsOf(digest.HarmOf(runs...), checks, runs, "")
}

// The news of a search says which of its settings it is about.
const (
	underRecommendation = " with the recommended setting"
	underClosestMiss    = " with that setting"
)

func newsOf(h digest.Harm, checks []result.Check, runs []result.Run, under string) []string {
	worst := lo.Ternary(len(runs) > 1, " in the worst run", "") + under
	return lo.Compact([]string{
		outage(h.Down, worst), overload(h.Overloaded, worst), forced(h.Forced, worst), cold(h.Cold, worst),
		crashLoops(runs...), frozen(runs, worst), failedChecks(checks, under),
	})
}

func (p *story) worstNews(checks []result.Check, runs ...result.Run) {
	for _, sentence := range WorstNews(checks, runs...) {
		p.Prose(sentence)
	}
}

func outage(down []digest.Workload, worst string) string {
	if len(down) == 0 {
		return ""
	}
	lacked := "Ready pod"
	if down[0].MinReady > 0 { // they were still starting, or their nodes were dead
		lacked = "pod that could answer"
	}
	return fmt.Sprintf("Outage: %s had no %s for %s%s%s.", down[0].Name, lacked, units.Rounded(down[0].OutageSeconds),
		worst, others(down, "also went down"))
}

func overload(overloaded []digest.Workload, worst string) string {
	if len(overloaded) == 0 {
		return ""
	}
	w := overloaded[0]
	return fmt.Sprintf("Overload: %s was overloaded for %s%s, and at worst covered %s of its load%s.",
		w.Name, units.Rounded(w.Load.OverloadSeconds), worst, result.Percent(lo.FromPtr(w.Load.MinLoadCover)),
		others(overloaded, "too"))
}

func forced(pods int, worst string) string {
	if pods == 0 {
		return ""
	}
	return fmt.Sprintf("Forced: %s deleted past a PDB or do-not-disrupt%s.", words.Count(pods, "pod"), worst)
}

func cold(workloads []digest.Workload, worst string) string {
	if len(workloads) == 0 {
		return ""
	}
	return fmt.Sprintf("%s fell to 0%% warm%s%s.", workloads[0].Name, worst, others(workloads, "too"))
}

// others counts all but the first workload, as in "; 2 other workloads too".
func others(workloads []digest.Workload, too string) string {
	if len(workloads) < 2 {
		return ""
	}
	return fmt.Sprintf("; %s %s", words.Count(len(workloads)-1, "other workload"), too)
}

func failedChecks(checks []result.Check, under string) string {
	failed := len(result.Failures(checks))
	if failed == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s failed%s.", failed, words.Count(len(checks), "check"), under)
}

// singleReplicas tells the outages that no budget can avoid, or is empty.
func singleReplicas(runs ...result.Run) string {
	alone := digest.HarmOf(runs...).SingleReplicas
	switch len(alone) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("Outage: %s had no Ready pod for %s%s. No budget can avoid that with a single replica.",
			alone[0].Name, lo.Ternary(len(runs) > 1, "up to ", ""), units.Rounded(alone[0].OutageSeconds))
	}
	return fmt.Sprintf("Outage: %d workloads of a single replica went down, for up to %s. No budget can avoid that.",
		len(alone), units.Rounded(alone[0].OutageSeconds))
}

// inTitle ends a title with the worst that happened, as in ", with an outage".
func inTitle(runs ...result.Run) string {
	held := slices.ContainsFunc(runs, func(run result.Run) bool { return run.Outcome == result.Stuck })
	switch h := digest.HarmOf(runs...); {
	case len(h.Down) > 0:
		return ", with an outage"
	case len(h.Overloaded) > 0:
		return ", with an overload"
	case h.Forced > 0:
		return ", with pods deleted past a PDB or do-not-disrupt"
	case held:
		return ", and is stuck"
	case len(h.SingleReplicas) > 0:
		return ", with an outage of single replicas"
	}
	return ""
}
