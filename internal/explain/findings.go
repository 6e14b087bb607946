package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/sim/result"
)

// addFindings has one for each cause and object that stalled the rollout, and one for each way in which pods suffered.
func (r *Rollout) addFindings() {
	for _, stalls := range lo.PartitionBy(r.Stalls, func(s result.Stall) [2]string { return [2]string{s.Cause, s.Object} }) {
		last := stalls[len(stalls)-1]
		f := result.Finding{Harm: result.HarmSlow, Cause: last.Cause, Object: last.Object, Fixes: []result.Fix{}}
		f.Cost.Seconds = toMillisecond(lo.SumBy(stalls, func(s result.Stall) float64 { return s.Seconds }))
		verb := "was"
		if last.Ongoing {
			f.Harm, verb = result.HarmStuck, "is"
		}
		f.Text = fmt.Sprintf("The rollout %s held by %s: %s.", verb, last.Object, last.Evidence)
		if last.Cause == result.Unexplained {
			f.Text = fmt.Sprintf("A stall in %s is unexplained: %s. A budget, a PDB or do-not-disrupt leaves no line "+
				"in the log; only the Events of that time or the cluster show them.", last.Object, last.Evidence)
		}
		r.Findings = append(r.Findings, f)
	}
	r.addPodFinding(karpenterlog.GracePeriod, result.HarmForced, karpenterlog.GracePeriod,
		"Pods were deleted, not evicted, as their node's terminationGracePeriod ran out")
	r.addPodFinding(karpenterlog.Pending, result.HarmPending, karpenterlog.Unschedulable, "Pods fitted nowhere during the rollout")
	r.sortFindings()
}

func (r *Rollout) addPodFinding(trouble string, harm result.Harm, cause, what string) {
	seen := lo.Filter(r.troubles, func(t karpenterlog.Trouble, _ int) bool {
		return t.Cause == trouble && gap{from: r.Start, to: r.end}.overlaps(t)
	})
	if len(seen) == 0 {
		return
	}
	text := fmt.Sprintf("%s, first %s: %s.", what, seen[0].Object, brief(seen[0].Said))
	if others := len(lo.UniqBy(seen, causeAndObject)) - 1; others > 0 {
		text += fmt.Sprintf(" Others: %d.", others)
	}
	r.Findings = append(r.Findings, result.Finding{
		Harm: harm, Cause: cause, Object: seen[0].Object, Text: text, Fixes: []result.Fix{},
	})
}

// addSimulated gives a real finding the fixes that were simulated for its object, and adds what is yet to come
// after what has happened.
func (r *Rollout) addSimulated(simulated []result.Finding) {
	observed := len(r.Findings)
	for _, f := range simulated {
		f.Fixes = lo.Reject(f.Fixes, setsGracePeriod)
		i := slices.IndexFunc(r.Findings[:observed], func(seen result.Finding) bool {
			return seen.Object == f.Object && seen.Cause == f.Cause && seen.Harm == f.Harm && seen.Tried == 0
		})
		if i < 0 {
			f.Text = "Simulated, from here on: " + f.Text
			r.Findings = append(r.Findings, f)
			continue
		}
		f.Text, f.Cost = r.Findings[i].Text+" Simulated, from here on: "+f.Text, r.Findings[i].Cost
		r.Findings[i] = f
	}
	if lo.SomeBy(simulated, func(f result.Finding) bool { return len(f.Fixes) > 0 }) {
		r.note("The time and cost of a fix count from when the cluster was read.")
	}
}

// setsGracePeriod tells a fix that cannot free a rollout that has begun: a NodeClaim keeps the
// terminationGracePeriod that it was made with, though an imported node takes its pool's.
func setsGracePeriod(fix result.Fix, _ int) bool {
	return lo.SomeBy(fix.Set, func(edit string) bool { return strings.Contains(edit, ".terminationGracePeriod=") })
}

func (r *Rollout) sortFindings() {
	slices.SortStableFunc(r.Findings, func(a, b result.Finding) int {
		return cmp.Or(byHarm(a, b), cmp.Compare(b.Cost.Seconds, a.Cost.Seconds))
	})
}

func byHarm(a, b result.Finding) int {
	return a.Harm.Compare(b.Harm)
}
