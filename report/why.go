package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// why explains a run's time, in a paragraph for each topic that applies.
func why(run *result.Run) []string {
	paragraphs := []string{joined(" ", mainWait(run.Waits), shutWindows(run))}
	if run.Outcome == result.Stuck && paragraphs[0] != "" {
		paragraphs[0] += fmt.Sprintf(" Waits are counted until %s, when the run was found to be stuck.", span(run.Summary.SimulatedSeconds))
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
		paragraphs = append(paragraphs, fmt.Sprintf("JSON and CSV have the concurrency of %s.", count(len(pools)-shown, "more NodePool")))
	}
	return slices.DeleteFunc(append(paragraphs, pace(run)), func(p string) bool { return p == "" })
}

func (p *page) why(run *result.Run) {
	for _, paragraph := range why(run) {
		p.heading(paragraph)
	}
}

// mainWait names the longest wait, and the next if it matters.
func mainWait(waits []result.Wait) string {
	total := totalSeconds(waits)
	if total == 0 {
		return ""
	}
	sentence := fmt.Sprintf("The rollout waited longest on %s: %s, or %s of the time",
		causePhrase(waits[0].Cause, waits[0].Object), span(waits[0].Seconds), percent(waits[0].Seconds/total))
	if len(waits) > 1 && waits[1].Seconds >= total/5 {
		sentence += fmt.Sprintf(", and then on %s (%s)", causePhrase(waits[1].Cause, waits[1].Object), span(waits[1].Seconds))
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
		if b.Schedule != "" && strings.Trim(b.Nodes, "0%") == "" && (b.Reasons == nil || slices.Contains(b.Reasons, "Drifted")) {
			windows = append(windows, fmt.Sprintf("for %s from each %q", b.Duration, b.Schedule))
		}
	}
	if len(windows) == 0 {
		return ""
	}
	return fmt.Sprintf("The pool's budgets at 0s allow no drift %s (UTC).", list(windows))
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
		return fmt.Sprintf("NodePool %s disrupted no node, although its budgets allowed up to %d at once.", pool, c.PeakAllowed)
	}
	sentence := fmt.Sprintf("NodePool %s disrupted up to %s at once, and its budgets allowed up to %d", pool, count(c.Peak, "node"), c.PeakAllowed)
	// Polling always leaves a little unused.
	if c.Gap != nil && (c.Peak < c.PeakAllowed || c.Mean < 0.8*c.MeanAllowed) {
		reason := cmp.Or(gapReasons[c.Gap.Cause], "it waited on "+causePhrases[c.Gap.Cause])
		sentence += fmt.Sprintf(". On average it used %.1f of the %.1f allowed, mostly because %s",
			c.Mean, c.MeanAllowed, strings.Replace(reason, "OBJECT", objectName(c.Gap.Object), 1))
	}
	if c.FullSeconds >= 1 {
		sentence += fmt.Sprintf(". Drifted nodes waited on a full budget for %s", span(c.FullSeconds))
	}
	return sentence + "."
}

// remedies says what would free the runs that did not finish.
func remedies(runs ...result.Run) (sentences []string) {
	for _, run := range runs {
		sentences = appendNew(sentences, run.Remedies...)
	}
	return sentences
}

func (p *page) remedies(runs ...result.Run) {
	all := remedies(runs...)
	if len(all) > 0 {
		p.heading("What would free it")
	}
	for _, remedy := range all[:min(len(all), tableRows)] {
		p.prose("  - ", remedy)
	}
	if len(all) > tableRows {
		p.prose("  - ", fmt.Sprintf("JSON has %d more.", len(all)-tableRows))
	}
}
