package karpenter

import (
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/karpenter/release"
)

// UnhealthyReason is the reason of a budget for repairs, from Karpenter 1.15.
const UnhealthyReason = "Unhealthy"

var (
	onlyDrift   = []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted}
	allButDrift = []karpv1.DisruptionReason{karpv1.DisruptionReasonEmpty, karpv1.DisruptionReasonUnderutilized}
)

// Budgets returns a pool's budgets as they are simulated: with DriftBudget in
// force and, for Window pacing, the budgets that close the window at the end.
func (s Settings) Budgets(written []karpv1.Budget) []karpv1.Budget {
	budgets := slices.Clone(written)
	if s.DriftBudget != "" {
		budgets = withDriftBudget(written, s.DriftBudget, s.reasonsButDrift())
	}
	return append(budgets, s.windowBudgets()...)
}

func (s Settings) windowBudgets() []karpv1.Budget {
	if !s.Windowed() {
		return nil
	}
	return Openings{Interval: s.DriftInterval}.Budgets()
}

func (s Settings) reasonsButDrift() []karpv1.DisruptionReason {
	if s.Behavior.Version.Has(release.UnhealthyBudgets) {
		return append(slices.Clone(allButDrift), UnhealthyReason)
	}
	return allButDrift
}

// Windowed reports whether Budgets adds a window.
func (s Settings) Windowed() bool { return s.Pacing == Window && s.DriftInterval > 0 }

// Covers reports whether a budget limits disruption for the reason.
func Covers(b karpv1.Budget, reason karpv1.DisruptionReason) bool {
	return b.Reasons == nil || slices.Contains(b.Reasons, reason)
}

// Blocks reports whether a budget allows nothing while it is active.
func Blocks(b karpv1.Budget) bool { return strings.Trim(b.Nodes, "0%") == "" }

func withDriftBudget(written []karpv1.Budget, nodes string, others []karpv1.DisruptionReason) (budgets []karpv1.Budget) {
	alwaysActive := false
	for _, b := range written {
		if Blocks(b) || !Covers(b, karpv1.DisruptionReasonDrifted) {
			budgets = append(budgets, b)
			continue
		}
		rest := b
		rest.Reasons = slices.DeleteFunc(slices.Clone(others), func(r karpv1.DisruptionReason) bool {
			return !Covers(b, r)
		})
		if len(rest.Reasons) > 0 {
			budgets = append(budgets, rest)
		}
		b.Nodes, b.Reasons = nodes, onlyDrift
		budgets = append(budgets, b)
		alwaysActive = alwaysActive || b.Schedule == nil
	}
	if !alwaysActive {
		budgets = append(budgets, karpv1.Budget{Nodes: nodes, Reasons: onlyDrift})
	}
	return budgets
}

// ParseSchedule reads a budget's schedule as Karpenter does. When this fails,
// Karpenter allows no disruption in the whole pool.
func ParseSchedule(schedule string) (cron.Schedule, error) {
	return cron.ParseStandard("TZ=UTC " + schedule)
}
