package advise

import (
	"fmt"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
)

// A trap is a valid setting that operators have reported to do something other than they meant.

const (
	// shortOpening holds only a few replacements, so their timing decides how many start.
	shortOpening = 15 * time.Minute
	// longConsolidateAfter is more than a pause between scaling down and up again.
	longConsolidateAfter = 10 * time.Minute
)

func (a *adviser) warnOfPoolTraps(o *manifest.Object) {
	pool := &o.NodePool.Spec
	// A drift interval is meant, whether it is a setting or has been pasted into the pool.
	written, interval := karpenter.WithoutOpenings(pool.Disruption.Budgets)
	paced := interval > 0 || a.Scenario.Karpenter.DriftInterval > 0
	budgets := karpenter.Settings{DriftBudget: a.Scenario.Karpenter.DriftBudget}.Budgets(written)
	if calendar := karpenter.NewCalendar(a.Scenario.Start, budgets); calendar.Broken() == "" {
		a.warnOfCalendar(o, calendar.Ahead(0))
		a.warnOfRates(o, written)
		a.warnOfUnlimitedConsolidation(o, written)
	}
	if after := pool.Disruption.ConsolidateAfter.Duration; after != nil && *after > time.Minute && pool.Replicas == nil &&
		a.Scenario.MayDrift() {
		paced = paced || len(a.Final.Sorted("PodDisruptionBudget")) > 0
		if !paced || *after >= longConsolidateAfter {
			a.WarnOf(fmt.Sprintf("%s (%s)", o.Ref(), units.Short(*after)),
				"consolidateAfter delays consolidation only, and does not pace drift; a PDB, "+
					"a budget's schedule or karpenter.driftInterval does: %s.")
		}
	}
	for _, taint := range pool.Template.Spec.StartupTaints {
		if a.Scenario.Cloud.StartupTaints[taint.Key].Never {
			a.WarnOf(fmt.Sprintf("%s (%s)", o.Ref(), taint.Key),
				"A startup taint that is never removed leaves each new node billed and unused, and the old one in place: %s.")
		}
	}
}

func (a *adviser) warnOfCalendar(o *manifest.Object, stretches []karpenter.Stretch) {
	var (
		shut, open, unlimited bool
		opening, longest      time.Duration
	)
	for _, s := range stretches {
		if s.Shut() {
			shut, opening = true, 0
			continue
		}
		opening += min(s.Until-s.From, units.MaxDuration)
		open, longest, unlimited = true, max(longest, opening), unlimited || len(s.InForce) == 0
	}
	if unlimited {
		a.WarnOf(o.Ref(),
			"While no budget that covers Drifted is active there is no limit at all, not the default 10%%, "+
				"and every drifted node may go at once; "+
				"add a budget without a schedule to %s.")
	}
	if open && shut && longest <= shortOpening {
		a.WarnOf(fmt.Sprintf("%s (open for %s at a time)", o.Ref(), units.Short(longest)),
			"A short opening is no quota: more nodes than the budget start in one if a replacement finishes within it, "+
				"and fewer if they wait for one another: %s.")
	}
	if expiry := o.NodePool.Spec.Template.Spec.ExpireAfter.Duration; open && shut && expiry != nil {
		a.WarnOf(fmt.Sprintf("%s (%s)", o.Ref(), units.Short(*expiry)),
			"Expiry ignores budgets, so nodes also go while a schedule blocks drift; expireAfter is 720h unless set, and Never turns it off: %s.")
	}
	switch overridden := a.Scenario.Karpenter.DriftBudget != "" || len(a.Scenario.Sweep.Budgets) > 0; {
	case open:
	case overridden:
		a.WarnOf(o.Ref(),
			"An always-active budget of zero stays in force whatever drift budget is set or swept, and blocks drift in %s.")
	case a.Initial[o.Ref()] == a.Final[o.Ref()]: // a scripted edit may be a pause, or its end
		a.WarnOf(o.Ref(), "A budget of zero is in force at all times, so no drifted node is ever replaced in %s.")
	}
}

// warnOfUnlimitedConsolidation looks for a schedule that is meant to allow consolidation only in its hours.
func (a *adviser) warnOfUnlimitedConsolidation(o *manifest.Object, budgets []karpv1.Budget) {
	// A budget that also covers drift has a warning of its own.
	forConsolidation := func(b karpv1.Budget) bool {
		return b.Schedule != nil && !karpenter.Covers(b, karpv1.DisruptionReasonDrifted)
	}
	if !slices.ContainsFunc(budgets, forConsolidation) || !(&karpenter.Pool{Object: o.NodePool}).Consolidates() {
		return
	}
	reasons := []karpv1.DisruptionReason{karpv1.DisruptionReasonEmpty}
	if o.NodePool.Spec.Disruption.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty {
		reasons = append(reasons, karpv1.DisruptionReasonUnderutilized)
	}
	unlimited := func(reason karpv1.DisruptionReason) bool {
		covered := slices.ContainsFunc(budgets, func(b karpv1.Budget) bool { return karpenter.Covers(b, reason) })
		return covered && lapses(karpenter.NewCalendarFor(reason, a.Scenario.Start, budgets))
	}
	if slices.ContainsFunc(reasons, unlimited) {
		a.WarnOf(o.Ref(),
			"Outside its schedule a budget for Empty or Underutilized sets no limit at all, so consolidation may take "+
				"every node at once; add a budget without a schedule, and one of 0 for the hours to keep free, to %s.")
	}
}

// warnOfRates looks for a schedule whose windows run into one another, as in one node @hourly for 1h.
func (a *adviser) warnOfRates(o *manifest.Object, budgets []karpv1.Budget) {
	for _, b := range budgets {
		if b.Schedule == nil || karpenter.Blocks(b) || !karpenter.Covers(b, karpv1.DisruptionReasonDrifted) {
			continue
		}
		if !lapses(karpenter.NewCalendar(a.Scenario.Start, []karpv1.Budget{b})) {
			a.WarnOf(fmt.Sprintf("%s (%q for %s)", o.Ref(), *b.Schedule, units.Short(b.Duration.Duration)),
				"A budget limits how many nodes go at once, and is not a rate. One whose schedule never lapses lets replacements run back to back; "+
					"to space them, try karpenter.driftInterval: %s.")
		}
	}
}

// lapses reports whether there are times at which no budget is in force.
func lapses(calendar *karpenter.Calendar) bool {
	return slices.ContainsFunc(calendar.Ahead(0), func(s karpenter.Stretch) bool { return len(s.InForce) == 0 })
}
