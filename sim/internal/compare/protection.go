package compare

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/result"
)

// anyYear is where schedules are read from. It is fixed, so that a verdict does not depend on the day.
var anyYear = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// lostFreezes finds the hours in which a pool's budgets blocked drift and no longer do. For the pools that
// consolidate it does the same for that.
func lostFreezes(base, next map[string][]result.Budget, consolidating []string) (lost []result.LostProtection) {
	for _, pool := range slices.Sorted(maps.Keys(base)) {
		if next[pool] == nil || reflect.DeepEqual(base[pool], next[pool]) {
			continue
		}
		what := "drift"
		freeze, hours := firstLostHours(base[pool], next[pool], karpv1.DisruptionReasonDrifted)
		if hours == "" && slices.Contains(consolidating, pool) {
			what = "consolidation"
			freeze, hours = firstLostHours(base[pool], next[pool], karpv1.DisruptionReasonUnderutilized)
		}
		if hours != "" {
			lost = append(lost, result.LostProtection{Kind: "freeze", Object: "nodepool/" + pool, Text: fmt.Sprintf(
				"NodePool %s loses a freeze: no budget blocks %s any more in hours such as %s. Its budget of 0 for %s from `%s` did.",
				pool, what, hours, units.Short(freeze.Duration.Duration), *freeze.Schedule)})
		}
	}
	return lost
}

// firstLostHours finds a scheduled budget of 0 in the base, and the first of its hours that the new budgets leave open.
func firstLostHours(base, next []result.Budget, reason karpv1.DisruptionReason) (freeze karpv1.Budget, hours string) {
	now := karpenter.NewCalendarFor(reason, anyYear, blocking(next, reason))
	for _, freeze := range blocking(base, reason) {
		was := karpenter.NewCalendarFor(reason, anyYear, []karpv1.Budget{freeze})
		if freeze.Schedule == nil || was.Broken() != "" { // a pause that is lifted, or a fault that is mended
			continue
		}
		for _, frozen := range was.Ahead(0) {
			for at := frozen.From; frozen.Shut() && at < min(frozen.Until, 2*366*units.Day); {
				inForce, until := now.At(at)
				if !inForce.Shut() {
					return freeze, hoursText(*freeze.Schedule, at, min(until, frozen.Until, at+freeze.Duration.Duration))
				}
				at = until
			}
		}
	}
	return freeze, ""
}

// blocking has the budgets of 0 for a reason, but for the gaps of an interval.
func blocking(written []result.Budget, reason karpv1.DisruptionReason) []karpv1.Budget {
	budgets, _ := karpenter.WithoutOpenings(lo.Map(written, func(b result.Budget, _ int) karpv1.Budget {
		budget := karpv1.Budget{Nodes: b.Nodes}
		for _, r := range b.Reasons {
			budget.Reasons = append(budget.Reasons, karpv1.DisruptionReason(r))
		}
		if length, err := time.ParseDuration(b.Duration); err == nil && b.Schedule != "" {
			budget.Schedule, budget.Duration = &b.Schedule, &metav1.Duration{Duration: length}
		}
		return budget
	}))
	return lo.Filter(budgets, func(b karpv1.Budget, _ int) bool { return karpenter.Blocks(b) && karpenter.Covers(b, reason) })
}

// hoursText gives weekdays for a schedule that goes by them, and dates for any other.
func hoursText(schedule string, from, until time.Duration) string {
	day := "Mon "
	if fields := strings.Fields(schedule); len(fields) == 5 && fields[2]+fields[3] != "**" {
		day = "2 Jan "
	}
	begins, ends := anyYear.Add(from), anyYear.Add(until)
	lastDay := lo.Ternary(ends.YearDay() == begins.YearDay(), "", day)
	return fmt.Sprintf("%s to %s UTC", begins.Format(day+"15:04"), ends.Format(lastDay+"15:04"))
}

// lostPools tells of NodePools that are removed with so many nodes each. No budget paces that.
func lostPools(nodes map[string]int) []result.LostProtection {
	return lo.Map(slices.Sorted(maps.Keys(nodes)), func(pool string, _ int) result.LostProtection {
		return result.LostProtection{
			Kind: "budgets", Object: "nodepool/" + pool, EditedObjects: []string{"nodepool/" + pool},
			Text: fmt.Sprintf("NodePool %s is removed with its nodes: all %d are drained at once, past any budget or freeze.",
				pool, nodes[pool]),
		}
	})
}

// lostGuards finds the workloads of both sides that have lost what held their evictions back, and the PDBs that
// have come to select nothing.
func lostGuards(base, next side) (lost []result.LostProtection) {
	explained := map[string]bool{} // PDBs
	for _, w := range next.workloads {
		was := base.workload(w.Ref())
		if was == nil || w.Daemon() {
			continue
		}
		lose := func(kind, text string) {
			lost = append(lost, result.LostProtection{Kind: kind, Object: w.Ref(), Text: w.Key() + " " + text})
		}
		switch {
		case len(was.PDBs) > 0 && len(w.PDBs) == 0:
			explained[was.PDBs[0].Ref()] = true
			lose("pdb", "loses its PDB: "+next.whyNotCovered(was.PDBs[0])+".")
		case doNotDisrupt(was) && !doNotDisrupt(w) && (len(w.PDBs) == 0 || !w.Serves()):
			lose("doNotDisrupt", "loses do-not-disrupt, and nothing takes its place.")
		case len(w.PDBs) > 0 && kubelet.ReadyOnceStarted(&was.Template.Spec) && !kubelet.ReadyOnceStarted(&w.Template.Spec):
			lose("readinessProbe", "loses its readiness probe, so its PDB no longer waits for new pods to start.")
		}
	}
	for _, ref := range next.pdbs {
		// One that is left over from a workload that was removed protects no less than it should.
		isNew := !slices.Contains(base.pdbs, ref)
		if isNew && !explained[ref] && len(next.selectedBy(ref)) == 0 {
			lost = append(lost, result.LostProtection{Kind: "emptyPDB", Object: ref, Text: fmt.Sprintf(
				"The new PDB %s selects no workload, so it protects nothing; check its namespace and selector.",
				strings.TrimPrefix(ref, "pdb/"))})
		}
	}
	return lost
}

func (s side) whyNotCovered(pdb *cluster.PDB) string {
	name := "PDB " + strings.TrimPrefix(pdb.Ref(), "pdb/")
	switch {
	case !slices.Contains(s.pdbs, pdb.Ref()):
		return name + " is removed"
	case len(s.selectedBy(pdb.Ref())) == 0:
		return name + " now selects no pods"
	}
	return name + " no longer selects it"
}

// doNotDisrupt reports whether the pods have the annotation with a value that Karpenter heeds.
func doNotDisrupt(w *cluster.Workload) bool {
	value := w.Template.Annotations[karpv1.DoNotDisruptAnnotationKey]
	length, _ := time.ParseDuration(value)
	return value == "true" || length > 0
}
