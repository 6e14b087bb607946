package karpenter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
// force and, for Window pacing, the budget that closes the window at the end.
func (s Settings) Budgets(written []karpv1.Budget) []karpv1.Budget {
	budgets := slices.Clone(written)
	if s.DriftBudget != "" {
		budgets = withDriftBudget(written, s.DriftBudget, s.reasonsButDrift())
	}
	if s.Windowed() {
		budgets = append(budgets, windowBudget(s.DriftInterval))
	}
	return budgets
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

// WindowIntervals are the intervals that a cron schedule can keep, shortest
// first: those from 2m that divide an hour, and whole hours that divide a day.
func WindowIntervals() (intervals []time.Duration) {
	for d := 2 * time.Minute; d <= 24*time.Hour; d += time.Minute {
		if time.Hour%d == 0 || d%time.Hour == 0 && 24*time.Hour%d == 0 {
			intervals = append(intervals, d)
		}
	}
	return intervals
}

// windowBudget blocks drift from the second minute of each interval to its end.
func windowBudget(interval time.Duration) karpv1.Budget {
	var schedule string
	switch {
	case interval < time.Hour:
		schedule = fmt.Sprintf("1-59/%d * * * *", interval/time.Minute)
	case interval == time.Hour:
		schedule = "1 * * * *"
	case interval < 24*time.Hour:
		schedule = fmt.Sprintf("1 */%d * * *", interval/time.Hour)
	default:
		schedule = "1 0 * * *"
	}
	return karpv1.Budget{
		Nodes: "0", Reasons: onlyDrift, Schedule: &schedule, Duration: &metav1.Duration{Duration: interval - time.Minute},
	}
}

// ParseSchedule reads a budget's schedule as Karpenter does. When this fails,
// Karpenter allows no disruption in the whole pool.
func ParseSchedule(schedule string) (cron.Schedule, error) {
	return cron.ParseStandard("TZ=UTC " + schedule)
}
