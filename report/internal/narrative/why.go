package narrative

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// why explains a run's time, in a paragraph for each topic that applies.
func why(run *result.Run) []string {
	paragraphs := []string{words.Joined(" ", mainWait(run.Waits), shutWindows(run))}
	if run.Outcome == result.Stuck && paragraphs[0] != "" {
		paragraphs[0] += fmt.Sprintf(" Waits are counted until %s, when the run was found to be stuck.",
			units.Rounded(run.Summary.SimulatedSeconds))
	}
	// The pools that left most of their budget unused come first.
	pools := slices.SortedFunc(maps.Keys(run.Concurrency), func(a, b string) int {
		x, y := run.Concurrency[a], run.Concurrency[b]
		return cmp.Or(cmp.Compare(y.MeanAllowed-y.Mean, x.MeanAllowed-x.Mean), cmp.Compare(a, b))
	})
	const shown = 3
	for _, pool := range pools[:min(len(pools), shown)] {
		paragraphs = append(paragraphs, concurrency(pool, run.Concurrency[pool]))
	}
	if len(pools) > shown {
		paragraphs = append(paragraphs,
			fmt.Sprintf("JSON and CSV have the concurrency of %s.", words.Count(len(pools)-shown, "more NodePool")))
	}
	return lo.Compact(append(paragraphs, pace(run)))
}

func (p *story) why(run *result.Run) {
	for _, paragraph := range why(run) {
		p.Paragraph("%s", paragraph)
	}
}

// mainWait names the longest wait, and the next if it matters.
func mainWait(waits []result.Wait) string {
	total := digest.TotalSeconds(waits)
	if total == 0 {
		return ""
	}
	sentence := fmt.Sprintf("The rollout waited longest on %s: %s, or %s of the time",
		words.CausePhrase(waits[0].Cause, waits[0].Object), units.Rounded(waits[0].Seconds),
		words.Percent(waits[0].Seconds/total))
	if len(waits) > 1 && waits[1].Seconds >= total/5 {
		sentence += fmt.Sprintf(", and then on %s (%s)", words.CausePhrase(waits[1].Cause, waits[1].Object),
			units.Rounded(waits[1].Seconds))
	}
	if waits[0].Cause == "pdb" {
		sentence += ". A PDB holds back evictions and further replacements while too few of its pods are Ready"
	}
	return sentence + "."
}

// shutWindows names the schedules behind the longest wait, if it was on one.
func shutWindows(run *result.Run) string {
	if len(run.Waits) == 0 || run.Waits[0].Cause != "schedule" {
		return ""
	}
	var windows []string
	for _, b := range run.Budgets[strings.TrimPrefix(run.Waits[0].Object, "nodepool/")] {
		if b.Schedule != "" && blocksDrift(b) {
			windows = append(windows, fmt.Sprintf("for %s from each %q", b.Duration, b.Schedule))
		}
	}
	if len(windows) == 0 {
		return ""
	}
	return fmt.Sprintf("The pool's budgets at 0s allow no drift %s (UTC).", words.List(windows))
}

// gapReasons complete "because". OBJECT is the cause's object.
var gapReasons = map[string]string{
	"budget":       "other disruptions spent the same budget",
	"unhealthy":    "nodes that are not Ready spend the same budget",
	"interruption": "interrupted and deleted nodes spend the same budget",
	"interval":     "the drift interval held the next start back",
	"pdb":          "Karpenter skips a node while OBJECT allows none of its pods to be evicted",
	"doNotDisrupt": "Karpenter skips a node under do-not-disrupt (OBJECT)",
	"replacement":  "Karpenter skips a node while its pods would land on a new node that is not yet initialized",
	"controller":   "Karpenter starts nodes one pass at a time, and waits for each launch or its next poll",
}

// concurrency sets what a pool achieved against what it was allowed.
func concurrency(pool string, c result.Concurrency) string {
	switch {
	case c.PeakAllowed == 0:
		return fmt.Sprintf("The budgets of NodePool %s never allowed a drifted node to start.", pool)
	case c.Peak == 0:
		return fmt.Sprintf("NodePool %s disrupted no node, although its budgets allowed up to %d at once.", pool,
			c.PeakAllowed)
	}
	sentence := fmt.Sprintf("NodePool %s disrupted up to %s at once, and its budgets allowed up to %d", pool,
		words.Count(c.Peak, "node"), c.PeakAllowed)
	// Polling always leaves a little unused.
	if c.Gap != nil && (c.Peak < c.PeakAllowed || c.Mean < 0.8*c.MeanAllowed) {
		reason := strings.Replace(gapReasons[c.Gap.Cause], "OBJECT", words.ObjectName(c.Gap.Object), 1)
		sentence += fmt.Sprintf(". On average it used %.1f of the %.1f allowed, mostly because %s",
			c.Mean, c.MeanAllowed, cmp.Or(reason, "it waited on "+words.CausePhrase(c.Gap.Cause, c.Gap.Object)))
	}
	if c.FullSeconds >= 1 {
		sentence += fmt.Sprintf(". Drifted nodes waited on a full budget for %s", units.Rounded(c.FullSeconds))
	}
	return sentence + "."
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
		launch = fmt.Sprintf("took %s to launch its new node and", units.Rounded(run.Pace.ReplacementSeconds))
	}
	sentence := fmt.Sprintf("Replacements started about %s apart, %s: the typical one %s %s to drain the old one",
		units.Rounded(run.Pace.GapSeconds), interval, launch, units.Rounded(run.Pace.DrainSeconds))
	// Medians do not add up exactly, so a small remainder means nothing.
	if rest := run.Pace.GapSeconds - run.Pace.ReplacementSeconds - run.Pace.DrainSeconds; rest > run.Pace.GapSeconds/5 {
		sentence += fmt.Sprintf(", which leaves about %s of waiting before the next", units.Rounded(rest))
	}
	return sentence + "."
}

// Wait is a cause of waiting, in words, with its time and its share of all the waits.
type Wait struct {
	Cause          string
	Seconds, Share float64
}

// Waits is the longest waits of a run, and then the rest as one.
func Waits(run result.Run) []Wait { return longestWaits(run, tableRows) }

func longestWaits(run result.Run, most int) (waits []Wait) {
	total := digest.TotalSeconds(run.Waits)
	if total == 0 {
		return nil
	}
	for _, w := range capped(most, run.Waits) {
		waits = append(waits, Wait{words.WaitPhrase(w), w.Seconds, w.Seconds / total})
	}
	if rest := run.Waits[len(waits):]; len(rest) > 0 {
		waits = append(waits, Wait{words.Count(len(rest), "other cause"), digest.TotalSeconds(rest),
			digest.TotalSeconds(rest) / total})
	}
	return waits
}

func (p *story) waits(run result.Run) {
	heading := "Where the time went"
	if len(run.Budgets) > 1 {
		heading += ", summed over NodePools"
	}
	var table page.Table
	for _, w := range longestWaits(run, p.rows()) {
		table.Add(units.Rounded(w.Seconds), words.Percent(w.Share), w.Cause)
	}
	p.Section(heading, table)
}

// blocksDrift reports whether a budget allows no drift while it is active.
func blocksDrift(b result.Budget) bool {
	return strings.Trim(b.Nodes, "0%") == "" && (b.Reasons == nil || slices.Contains(b.Reasons, "Drifted"))
}
