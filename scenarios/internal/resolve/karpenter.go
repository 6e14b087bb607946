package resolve

import (
	"fmt"
	"time"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/release"
)

func readKarpenter(doc document.Karpenter, objects manifest.Catalog, notes *manifest.Notes) karpenter.Settings {
	version := readVersion(doc.Version, objects, notes)
	pacing, gates := karpenter.Pacing(doc.Pacing.Value), doc.FeatureGates
	if gates.CapacityBuffer.Value {
		gates.CapacityBuffer.Fail("CapacityBuffer is not modelled; set the gate to false")
	}
	// Karpenter starts in spite of an option or a gate that it does not know.
	heeds := func(set bool, name string, feature release.Feature) bool {
		if set && !version.Has(feature) {
			notes.WarnOf(fmt.Sprintf("%s (from %s)", name, feature.Since()),
				"This version of Karpenter lacks these settings, and ignores them: %s.")
		}
		return set && version.Has(feature)
	}
	if heeds(gates.PodDeletionCostManagement.Value, "PodDeletionCostManagement", release.PodDeletionCosts) {
		notes.Warn("PodDeletionCostManagement is not modelled, so no scale-down prefers the pods of drifted nodes.")
	}
	return karpenter.Settings{
		Behavior:                release.For(version),
		DriftBudget:             string(doc.Budget.Value),
		DriftInterval:           readInterval(doc.DriftInterval, pacing),
		Pacing:                  pacing,
		PollInterval:            doc.PollInterval.Value,
		RecheckInterval:         doc.RecheckInterval.Value,
		ThinkScale:              readThinkScale(doc.ThinkTime),
		BatchIdle:               doc.BatchIdleDuration.Value,
		BatchMax:                doc.BatchMaxDuration.Value,
		IgnorePreferences:       heeds(doc.PreferencePolicy.Value == "Ignore", "preferencePolicy", release.PreferencePolicy),
		RelaxMinValues:          heeds(doc.MinValuesPolicy.Value == "BestEffort", "minValuesPolicy", release.MinValuesPolicy),
		InterruptionQueue:       doc.InterruptionQueue.Value,
		SpotToSpotConsolidation: gates.SpotToSpotConsolidation.Value,
		StaticCapacity:          gates.StaticCapacity.Value,
		NodeRepair:              heeds(gates.NodeRepair.Value, "NodeRepair", release.NodeRepair),
		TerminateFirstDrift:     heeds(gates.TerminateFirstDrift.Value, "TerminateFirstDrift", release.TerminateFirstDrift),
	}
}

// readThinkScale turns a user's own measurement into a multiple of the published curve.
func readThinkScale(measured document.ThinkTime) float64 {
	switch {
	case !measured.Given():
		return 1
	case measured.None.Value != 0:
		measured.Fail("a time alone does not say for how many nodes; write {nodes: 900, driftEvaluation: 2s}, or 0s for none")
	case measured.Nodes.Given():
		return float64(measured.DriftEvaluation.Value) / float64(karpenter.DriftEvaluation(measured.Nodes.Value))
	}
	return 0
}

func readInterval(interval document.Field[time.Duration], pacing karpenter.Pacing) time.Duration {
	if interval.Value != 0 && pacing == karpenter.Window && !karpenter.FitsASchedule(interval.Value) {
		nearest := min(max(interval.Value.Round(time.Minute), 2*time.Minute), units.Day)
		interval.Fail("a cron schedule cannot open a window every %s; use %s, or `pacing: cooldown` for a what-if",
			units.Short(interval.Value), units.Short(nearest))
	}
	return interval.Value
}
