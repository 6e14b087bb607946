package fix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// A number is raised until a slow rollout takes muchFaster of its time, and is offered if it takes faster.
	muchFaster, faster = 0.67, 0.9
	// muchLess is the share of its cost that a finding may keep under an edit that counts as help.
	muchLess = 0.5
	// aboutAsWell is how much more harm a nearer number may leave than a farther one, and be offered in its place.
	aboutAsWell = 1.05
	// warmNoise is a fall in a workload's warm share that is too small to be called a risk.
	warmNoise = 0.05
)

func (t *trial) find(f diagnose.Finding) (diagnose.Finding, bool) {
	return lo.Find(t.findings, func(other diagnose.Finding) bool {
		return other.Harm == f.Harm && other.Cause == f.Cause && other.Object == f.Object
	})
}

func (t *trial) has(f diagnose.Finding) bool {
	_, found := t.find(f)
	return found
}

// left is how much of a finding's harm a trial still has.
func (t *trial) left(f diagnose.Finding) float64 {
	if f.Harm == result.HarmSlow {
		return lo.FromPtrOr(t.Summary.RolloutSeconds, t.Summary.SimulatedSeconds)
	}
	again, _ := t.find(f)
	return again.Size()
}

// total sums the findings of one harm, so that one which has only changed its cause is not taken for mended.
func (t *trial) total(harm result.Harm) float64 {
	if harm == result.HarmForced {
		return float64(t.Summary.ForcedDeletions) // those that take a service down are told as an outage
	}
	const least = 1e-6 // for a finding whose cost is not known
	return lo.SumBy(t.findings, func(f diagnose.Finding) float64 {
		return lo.Ternary(f.Harm == harm, max(f.Size(), least), 0)
	})
}

// finished reports whether nothing holds the run, and its rollout, if it had one, came to an end.
func (t *trial) finished() bool {
	if t.Outcome == result.Settled {
		return true
	}
	if t.Outcome == result.Stuck || slices.ContainsFunc(t.findings, diagnose.Finding.Holds) {
		return false
	}
	return t.Summary.RolloutSeconds != nil || t.Outcome == result.Duration && t.Summary.NodesOutdated == 0
}

// takesAtMost reports whether a trial's rollout takes no more than a share of the time that the run's did.
func (s *Search) takesAtMost(t *trial, share float64) bool {
	before := lo.FromPtrOr(s.base.Summary.RolloutSeconds, s.base.Summary.SimulatedSeconds)
	return t.Summary.RolloutSeconds != nil && *t.Summary.RolloutSeconds <= share*before
}

// cures reports whether a trial does so well by a finding that no larger number need be tried.
func (s *Search) cures(t *trial, f diagnose.Finding) bool {
	switch f.Harm {
	case result.HarmSlow:
		return s.takesAtMost(t, muchFaster)
	case result.HarmStuck:
		return !t.has(f)
	default:
		// Forced deletions that no longer cause an outage are still there, under the lesser harm.
		forced := diagnose.Finding{Harm: result.HarmForced, Cause: f.Cause, Object: f.Object}
		return !t.has(f) && !t.has(forced) && t.total(f.Harm) < s.base.total(f.Harm)
	}
}

// helps reports whether a trial does clearly better by a finding, and does not hold a run that was free.
func (s *Search) helps(t *trial, f diagnose.Finding) bool {
	if s.base.finished() && !t.finished() {
		return false
	}
	stays := t.has(f)
	switch f.Harm {
	case result.HarmSlow:
		return s.takesAtMost(t, faster)
	case result.HarmStuck:
		moved := t.Summary.NodesReplaced > s.base.Summary.NodesReplaced &&
			t.Summary.NodesOutdated < s.base.Summary.NodesOutdated
		return !stays && (t.finished() || moved)
	case result.HarmPending:
		return !stays && t.total(f.Harm) < s.base.total(f.Harm)
	default:
		return t.left(f) <= muchLess*f.Size() && t.total(f.Harm) < s.base.total(f.Harm)
	}
}

// risk says in what way a trial's services fared worse than the run's, if they did.
func (s *Search) risk(t *trial) string {
	if t.Summary.ForcedDeletions > s.base.Summary.ForcedDeletions {
		return "Pods are then deleted past a PDB or do-not-disrupt."
	}
	// A rollout that is held disturbs nothing, and any that ends takes pods down. So only
	// the workloads whose own protection was edited are set against such a run.
	held := !s.base.finished()
	// Any edit changes the order in which nodes go. A dip in a workload that it does not bear on is such luck.
	bearsOnAll := slices.ContainsFunc(t.set, func(edit string) bool {
		target, _, _ := strings.Cut(edit, "=")
		return strings.HasPrefix(target, "nodepool/") || !strings.Contains(target, "/")
	})
	dip := ""
	for _, key := range slices.Sorted(maps.Keys(t.Workloads)) {
		before, after := s.base.Workloads[key], t.Workloads[key]
		down := after.OutageSeconds > 0 && before.OutageSeconds == 0
		overloaded := lo.FromPtr(after.Load).OverloadSeconds > 0 && lo.FromPtr(before.Load).OverloadSeconds == 0
		switch {
		case lo.FromPtr(after.Job).LostWorkSeconds > 0 && lo.FromPtr(before.Job).LostWorkSeconds == 0 && s.edited(key, t.set):
			return fmt.Sprintf("Pods of %s are then stopped as they run, and lose their work.", key)
		case after.Job != nil || held && (down || overloaded) && !s.edited(key, t.set):
		case down:
			return fmt.Sprintf("%s then has no Ready pod for %s.", key, units.Rounded(after.OutageSeconds))
		case overloaded:
			return fmt.Sprintf("%s is then overloaded for %s.", key, units.Rounded(after.Load.OverloadSeconds))
		case !held && dip == "" && after.MinWarmShare < before.MinWarmShare-warmNoise && (bearsOnAll || s.edited(key, t.set)):
			dip = fmt.Sprintf("%s then falls to %s warm, where it kept %s.",
				key, result.Percent(after.MinWarmShare), result.Percent(before.MinWarmShare))
		}
	}
	return dip
}

// ownOutage warns of an outage that the freed rollout brings by itself, and that is no fault of the edit.
func (s *Search) ownOutage(t *trial, f diagnose.Finding) string {
	for _, key := range slices.Sorted(maps.Keys(t.Workloads)) {
		down := t.Workloads[key].OutageSeconds > 0 && s.base.Workloads[key].OutageSeconds == 0
		if f.Holds() && down && !s.edited(key, t.set) {
			return fmt.Sprintf(" Once nodes go, %s has an outage; run with the fix to see why.", key)
		}
	}
	return ""
}

// edited reports whether the settings change the workload of this key, or a PDB over it.
func (s *Search) edited(key string, set []string) bool {
	names := func(ref string) bool {
		return slices.ContainsFunc(set, func(x string) bool {
			return strings.HasPrefix(x, ref+":") || strings.HasPrefix(x, ref+"=")
		})
	}
	objects := &s.scenario.Spec().Objects
	m, found := lo.Find(objects.Workloads, func(m *cluster.Manifest) bool { return m.Key() == key || m.Ref() == key })
	if !found {
		return false
	}
	for _, pdb := range objects.PDBs {
		if pdb.Namespace != m.Namespace || !names("pdb/"+pdb.Namespace+"/"+pdb.Name) {
			continue
		}
		selector := lo.Must(metav1.LabelSelectorAsSelector(pdb.Spec.Selector)) // it was validated on the way in
		if selector.Matches(labels.Set(m.Template.Labels)) {
			return true
		}
	}
	return names(m.Ref())
}

func minWarmShare(run *result.Run) float64 {
	least := 1.0
	for _, w := range run.Workloads {
		if w.Job == nil {
			least = min(least, w.MinWarmShare)
		}
	}
	return least
}
