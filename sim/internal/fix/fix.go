// Package fix simulates the edits that a run's findings propose, and gives each finding those that help.
// trial.go makes the simulations and bounds them, search.go finds an edit's number and what else must change with
// it, and judge.go says whether a simulation helped and what it risks. Within the same bound, guesses.go
// finds how much a result hangs on its defaults.
package fix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/result"
)

// Locate gives a run's findings the files and lines of their objects.
func Locate(scenario *scenarios.Scenario, run *result.Run) {
	if len(run.Findings) == 0 {
		return
	}
	sources := scenario.Sources(lo.Map(run.Findings, func(f result.Finding, _ int) string { return f.Object })...)
	for i, f := range run.Findings {
		run.Findings[i].Source = sources[f.Object]
	}
}

// FindFixes fills in the fixes of the run's findings. It tries the likeliest edit of every finding before the second
// of any, so that the bound on its work falls on the least likely ones.
func (s *Search) FindFixes() error {
	run, findings := s.base.Run, s.base.findings
	mostEdits := lo.Max(lo.Map(findings, func(f diagnose.Finding, _ int) int { return len(f.Edits) }))
	for nth := range mostEdits {
		for i, f := range findings {
			if nth < len(f.Edits) {
				s.offer(&run.Findings[i], f, f.Edits[nth])
			}
		}
	}
	for i := range run.Findings {
		rank(&run.Findings[i])
	}
	return s.err
}

// offer tries one edit, and adds it to the finding's fixes if it helps.
func (s *Search) offer(out *result.Finding, f diagnose.Finding, edit amend.Edit) {
	refusals := s.refusals
	mended := s.mend(f, edit)
	if mended == nil && s.refusals > refusals {
		return // The bound cut the search short, so the edit is not known to fail.
	}
	out.Tried++
	out.Untried--
	if mended == nil || slices.ContainsFunc(out.Fixes, func(x result.Fix) bool { return slices.Equal(x.Set, mended.set) }) {
		return
	}
	texts := lo.Map(mended.edits, func(e amend.Edit, _ int) string { return e.Text })
	risks := lo.Map(mended.edits, func(e amend.Edit, _ int) string { return e.Risk })
	risk := strings.Join(lo.Uniq(lo.Compact(risks)), " ")
	out.Fixes = append(out.Fixes, result.Fix{
		Text: together(texts) + s.ownOutage(mended.trial, f), Set: mended.set, Outcome: mended.Outcome, RolloutSeconds: mended.Summary.RolloutSeconds,
		MinWarmShare: minWarmShare(mended.Run), CostDollars: mended.Summary.CostUSD,
		Risk: strings.TrimSpace(risk + " " + s.risk(mended.trial)),
	})
}

// together words edits that are made at once. It spells out a few, since the settings give them all.
func together(texts []string) string {
	const spelledOut = 3
	texts = lo.Uniq(texts)
	if len(texts) > spelledOut {
		texts = append(texts[:spelledOut], "Make the other edits that are listed too.")
	}
	return strings.Join(texts, " ")
}

// rank puts the safe fixes first, and drops those that leave the run unfinished if another finishes it.
// Speed and savings are never bought with safety alone: with no safe fix to lead, a risky one is only mentioned.
func rank(f *result.Finding) {
	unfinished := func(x result.Fix) bool { return x.Outcome == result.Stuck || x.Outcome == result.Timeout }
	if !lo.EveryBy(f.Fixes, unfinished) {
		f.Fixes = slices.DeleteFunc(f.Fixes, unfinished)
	}
	slices.SortStableFunc(f.Fixes, func(a, b result.Fix) int { return cmp.Compare(min(len(a.Risk), 1), min(len(b.Risk), 1)) })
	if len(f.Fixes) > 0 && f.Fixes[0].Risk != "" && (f.Harm == result.HarmSlow || f.Harm == result.HarmIdle) {
		f.Text += " One edit gains only by giving up safety, and is not offered: " + f.Fixes[0].Text + " " + f.Fixes[0].Risk
		f.Fixes = []result.Fix{}
	}
}

// Worst returns the run of several seeds whose first finding is the worst, or nil if none has a finding.
func Worst(runs []result.Run) *result.Run {
	var worst *result.Run
	for i := range runs {
		if len(runs[i].Findings) > 0 && (worst == nil || worse(runs[i].Findings[0], worst.Findings[0])) {
			worst = &runs[i]
		}
	}
	return worst
}

func worse(a, b result.Finding) bool {
	size := func(f result.Finding) float64 { return diagnose.Finding{Harm: f.Harm, Cost: f.Cost}.Size() }
	if a.Harm != b.Harm {
		return a.Harm.Compare(b.Harm) < 0
	}
	return size(a) > size(b)
}
