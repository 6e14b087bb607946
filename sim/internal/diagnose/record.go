package diagnose

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

// Record adds findings to a run's blockers, remedies, warnings and findings.
func Record(run *result.Run, findings []Finding) {
	for _, f := range findings {
		if f.Warning {
			run.Warnings = append(run.Warnings, f.Text)
		}
		if f.Warning || f.Harm != "" && !f.Holds() {
			continue
		}
		blocker := result.Blocker{Cause: string(f.Cause), Object: f.Object}
		if f.Cause != "" && !f.Behind && !slices.Contains(run.Blockers, blocker) {
			run.Blockers = append(run.Blockers, blocker)
		}
		if f.Text != "" && !slices.Contains(run.Remedies, f.Text) {
			run.Remedies = append(run.Remedies, f.Text)
		}
	}
	run.Findings = lo.Map(Ranked(findings), func(f Finding, _ int) result.Finding {
		return result.Finding{
			Harm: f.Harm, Cause: string(f.Cause), Object: f.Object, Text: f.Text, Cost: f.Cost,
			Fixes: []result.Fix{}, Untried: len(f.Edits), Workloads: f.Workloads,
		}
	})
}

// Ranked returns the findings that have a harm, each once and the worst first, as a run lists them.
func Ranked(findings []Finding) []Finding {
	harmful := lo.UniqBy(lo.Filter(findings, func(f Finding, _ int) bool { return f.Harm != "" }), Finding.Key)
	slices.SortStableFunc(harmful, func(a, b Finding) int {
		return cmp.Or(a.Harm.Compare(b.Harm), cmp.Compare(b.Size(), a.Size()))
	})
	return harmful
}

// Key tells a finding from the others of its run, and finds it again in another run.
func (f Finding) Key() string { return string(f.Harm) + " " + string(f.Cause) + " " + f.Object }

// Holds reports whether the finding keeps a run from settling.
func (f Finding) Holds() bool { return f.Harm == result.HarmStuck || f.Harm == result.HarmPending }

// Size is the part of a finding's cost by which those of its harm are compared.
func (f Finding) Size() float64 {
	switch f.Harm {
	case result.HarmForced, result.HarmPending:
		return float64(f.Cost.Pods)
	case result.HarmIdle:
		return f.Cost.DollarsPerHour
	default:
		return f.Cost.Seconds
	}
}
