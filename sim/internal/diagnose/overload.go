package diagnose

import (
	"fmt"
	"math"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/result"
)

// The causes of overload, besides pods that fit nowhere.
const (
	byMaxReplicas cluster.Cause = "maxReplicas"
	byFewReplicas cluster.Cause = "replicas"
	byNotWarm     cluster.Cause = "notWarm"
)

// explainOverload says for each overloaded workload why it had too few warm pods.
func (d *diagnosis) explainOverload(pending []unplaced) {
	starved := lo.Filter(pending, func(u unplaced, _ int) bool { return d.overloadOf(u.workload) != nil })
	for _, group := range groupByBlame(starved) {
		f := d.unplacedFinding(group)
		workloads := lo.Uniq(lo.Map(group.all, func(u unplaced, _ int) *cluster.Workload { return u.workload.Latest }))
		d.addOverload(f, workloads...)
	}
	for _, w := range d.Workloads {
		load := d.overloadOf(w)
		if w != w.Latest || load == nil {
			continue
		}
		// Too few replicas stay a cause where pods are Pending too.
		if f := d.causeOfOverload(w, load); f.Cause != byNotWarm || whyPending(starved, w) == "" {
			d.addOverload(f, w)
		}
	}
}

// overloadOf returns nil for a workload that always had enough.
func (d *diagnosis) overloadOf(w *cluster.Workload) *result.Load {
	if load := d.run.Workloads[w.Key()].Load; w.Serves() && load != nil && load.OverloadSeconds > 0 {
		return load
	}
	return nil
}

func (d *diagnosis) addOverload(f Finding, workloads ...*cluster.Workload) {
	f.Harm = result.HarmOverload
	f.Cost.Seconds = 0
	for _, w := range workloads {
		f.Cost.Seconds = max(f.Cost.Seconds, d.overloadOf(w).OverloadSeconds)
	}
	names := aFewOf(lo.Map(workloads, func(w *cluster.Workload, _ int) string { return w.Ref() }))
	verb := lo.Ternary(len(workloads) == 1, "is overloaded for", "are overloaded for up to")
	f.Text = fmt.Sprintf("%s %s %s. %s", names, verb, units.Rounded(f.Cost.Seconds), f.Text)
	d.findings = append(d.findings, f)
}

// causeOfOverload looks at the number of replicas that the workload was allowed.
func (d *diagnosis) causeOfOverload(w *cluster.Workload, load *result.Load) Finding {
	if w.Requests[cluster.CPU] == 0 {
		return Finding{Cause: byFewReplicas, Object: w.Ref(), Text: "Its pods request no CPU to hold the load against."}
	}
	needed := int(math.Ceil(math.Round(1000*load.PeakCores) / float64(w.Requests[cluster.CPU])))
	peak := fmt.Sprintf("Its peak of %g cores takes %d pods. ", load.PeakCores, needed)
	worst := units.Rounded(load.MinLoadCoverAtSeconds)
	scaler := amend.HPAOf(d.World, w)
	if scaler == nil {
		f := Finding{Cause: byNotWarm, Object: w.Ref()}
		f.Text = peak + fmt.Sprintf("It ends with %d replicas, but too few were warm at %s.", w.Wanted, worst)
		if needed > w.Wanted {
			f.Cause, f.Text = byFewReplicas, peak+fmt.Sprintf("It has %d replicas, and no HPA.", w.Wanted)
		}
		f.Edits = []amend.Edit{{
			Text: "Give " + w.Ref() + " {n} replicas.", Set: []string{w.Ref() + ":spec.replicas={n}"},
			From: max(needed, w.Wanted+1), To: 2 * max(needed, w.Wanted),
		}}
		return f
	}
	bounds := amend.ScalerOf(scaler.Spec)
	object, least, most := bounds.Ref, bounds.Min, bounds.Max
	if needed > scaler.Max && scaler.Most == scaler.Max {
		return Finding{
			Cause: byMaxReplicas, Object: object,
			Text: peak + fmt.Sprintf("Its HPA stops at maxReplicas of %d, and wanted more for %s.",
				scaler.Max, units.Short(scaler.CappedFor().Round(time.Second))),
			Edits: []amend.Edit{{
				Text: "Raise " + most + " to {n}.", Set: []string{object + ":spec." + most + "={n}"},
				From: needed, To: 2 * needed,
			}},
		}
	}
	f := Finding{Cause: byNotWarm, Object: object}
	f.Text = peak + fmt.Sprintf("Its HPA went from %d to %d replicas, but too few were warm at %s.",
		scaler.Fewest, scaler.Most, worst)
	if scaler.Most < needed {
		f.Cause, f.Text = byFewReplicas, peak+fmt.Sprintf("Its HPA asked for no more than %d.", scaler.Most)
	}
	if scaler.Min < scaler.Max {
		f.Edits = []amend.Edit{{
			Text: "Raise " + least + " to {n}.", Set: []string{object + ":spec." + least + "={n}"},
			From: scaler.Min + 1, To: scaler.Max,
		}}
	}
	return f
}
