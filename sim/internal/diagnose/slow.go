package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/result"
)

// A wait makes a rollout slow if it takes both this long and this share of it.
const (
	slowSeconds = 30 * 60
	slowShare   = 1.0 / 3
)

// explainSlowness names the waits that took much of a rollout which nothing holds for good.
func (d *diagnosis) explainSlowness() {
	if slices.ContainsFunc(d.findings, Finding.Holds) {
		return
	}
	whole := lo.FromPtrOr(d.run.Summary.RolloutSeconds, d.run.Summary.SimulatedSeconds)
	long := func(seconds float64) bool { return seconds >= max(slowSeconds, slowShare*whole) }
	add := func(cause cluster.Cause, object string, seconds float64, r remedy) {
		d.findings = append(d.findings, Finding{
			Harm: result.HarmSlow, Cause: cause, Object: object, Cost: result.Cost{Seconds: seconds}, Edits: r.edits,
			Text: fmt.Sprintf("For %.0f%% of the rollout, %s", 100*min(seconds/whole, 1), r.text),
		})
	}
	for _, wait := range lo.Filter(d.run.Waits, func(w result.Wait, _ int) bool { return long(w.Seconds) }) {
		if r := d.slowRemedy(cluster.Cause(wait.Cause), wait.Object); r.text != "" {
			add(cluster.Cause(wait.Cause), wait.Object, wait.Seconds, r)
		}
	}
	if slices.ContainsFunc(d.findings, func(f Finding) bool { return f.Harm == result.HarmSlow }) {
		return
	}
	// While a budget is used up, the waits go to the replacements and drains that use it.
	for _, pool := range slices.Sorted(maps.Keys(d.run.Concurrency)) {
		if full := d.run.Concurrency[pool].FullSeconds; long(full) {
			add(cluster.ByBudget, "nodepool/"+pool, full, d.slowRemedy(cluster.ByBudget, "nodepool/"+pool))
		}
	}
}

// slowRemedy ends the sentence on a long wait. It is empty for a wait that no setting bears on.
func (d *diagnosis) slowRemedy(cause cluster.Cause, object string) remedy {
	_, name, _ := strings.Cut(object, "/")
	say := func(edits []amend.Edit, format string) remedy {
		return remedy{text: fmt.Sprintf(format, name), edits: edits}
	}
	switch cause {
	case cluster.ByBudget:
		return say(d.largerBudget(name), "drifted nodes waited for a place in the budget of NodePool %s.")
	case cluster.BySchedule:
		return say(slices.Concat(d.largerBudget(name), d.openAllHours(name)),
			"a schedule held the budget of NodePool %s at 0.")
	case cluster.ByInterval:
		return say(append(d.largerBudget(name), amend.Edit{Text: "Drop the drift interval.", Set: []string{"karpenter.driftInterval=0s"}}),
			"NodePool %s waited for the next drift interval.")
	case cluster.ByUnhealthy:
		return say(d.largerBudget(name), "nodes that were not Ready used up the budget of NodePool %s.")
	case cluster.ByCapacity:
		return say(d.capacityEdits(name), "EC2 had no capacity, or the account no quota, for what NodePool %s asked.")
	case cluster.ByThrottling:
		return say(nil, "EC2 throttled the launches of NodePool %s.")
	case cluster.ByRegistration:
		return say(d.registrationEdits(), "new nodes of NodePool %s failed to register.")
	case cluster.ByLimits:
		return say(d.roomForNodes(d.Fleet.Pool(name), 1), "the limits of NodePool %s left no room for a replacement.")
	case cluster.ByStartupTaint:
		return say(d.startupTaintEdits(name), "new nodes waited to lose the startup taint %s.")
	case cluster.ByPDB:
		return d.slowPDBRemedy(d.pdb(object))
	case cluster.ByDoNotDisrupt:
		return d.slowProtectionRemedy(d.Workload(object))
	}
	return remedy{}
}

func (d *diagnosis) slowPDBRemedy(pdb *cluster.PDB) remedy {
	if pdb == nil {
		return remedy{}
	}
	r := remedy{text: fmt.Sprintf("PDB %s allowed no eviction.", pdbName(pdb))}
	w := largestUnder(pdb)
	if w == nil {
		return r
	}
	r.text = fmt.Sprintf("PDB %s allowed no eviction. It spares %d of %d pods at a time, and one of %s takes about %s to start.",
		pdbName(pdb), max(replicasUnder(pdb)-pdb.Desired, 0), replicasUnder(pdb), w.Ref(),
		units.Rounded(w.Timing.Startup.Quantile(0.5).Seconds()))
	r.edits = append(d.moreReplicas(pdb), looserPDB(pdb, 1))
	return r
}

func (d *diagnosis) slowProtectionRemedy(w *cluster.Workload) remedy {
	if w == nil {
		return remedy{}
	}
	r := remedy{text: fmt.Sprintf("pods of %s kept their nodes with karpenter.sh/do-not-disrupt.", w.Ref())}
	if w.Kind == cluster.Job {
		r.edits = d.recurringJobEdits(w)
	} else {
		r.edits = []amend.Edit{d.pdbInPlaceOfAnnotation(w)}
	}
	return r
}
