package resolve

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// maxJobsPerHour is ten a second, half of what the Job controller's client can make pods for.
const maxJobsPerHour = 36_000

const maxArrivals = 2_000_000

// demand gathers the loads of all workloads.
type demand struct {
	doc     *document.Scenario
	span    span
	history *history
	loads   map[string]map[string]*cluster.Load // by a workload's Ref, and then by metric
	until   time.Duration
	notes   *manifest.Notes
}

// readDemand gives the history's workloads their loads, and the replicas that their HPAs would choose. It returns
// the span, whose start a load file may set, and the last point of the loads that do not repeat.
func readDemand(doc *document.Scenario, written span, h *history, notes *manifest.Notes) (span, time.Duration) {
	d := &demand{doc: doc, span: written, history: h, loads: map[string]map[string]*cluster.Load{}, notes: notes}
	before := h.faults.Len()
	find := h.final.Finder()
	for _, entry := range doc.Demand.Items {
		d.readEntry(entry, find)
	}
	if h.faults.Len() > before {
		return written, 0
	}
	d.addScheduledLoads()
	for _, ref := range slices.Sorted(maps.Keys(d.loads)) {
		d.handOut(h.final[ref], d.loads[ref])
	}
	checkHPAs(h, notes)
	sizeAtStart(h, notes)
	if doc.Demand.Given() && len(doc.Events.Items) == 0 && !written.runToEnd && d.until == 0 {
		notes.Warn("The Scenario has no events, and no load that ends, so the run settles at once; give it a `duration`.")
	}
	return d.span, d.until
}

func (d *demand) readEntry(entry document.Demand, find manifest.Finder) {
	kinds := slices.Concat(manifest.ScalableKinds, []string{"Job", "CronJob"})
	o, load := find(entry.Target.Written(), entry.Target.Value, kinds...), d.readLoad(entry)
	if o == nil || load == nil {
		return
	}
	if entry.Times.Given() {
		load = load.Times(readLevel(entry.Times))
	}
	at, name := entry.Written(), entry.Metric.Value
	switch batch := o.Workload.Kind == cluster.Job; {
	case batch && (name != cluster.Arrivals || entry.CPUEach.Given()):
		entry.Metric.Fail("the demand for %s is the Jobs that arrive; write `metric: %s`, without cpuEach", o.Ref(), cluster.Arrivals)
	case batch:
		d.add(at, o, name, load, maxJobsPerHour)
		if d.span.runToEnd && load.Peak()*d.span.end.Hours() > maxArrivals {
			entry.Fail("at its peak rate would bring more than the limit of %d Jobs; lower the rate or the duration", maxArrivals)
		}
	case name == cluster.Arrivals:
		entry.Metric.Fail("is for Jobs and CronJobs, and %s is neither; remove it", o.Ref())
	case entry.CPUEach.Given() && name == cluster.CPULoad:
		entry.CPUEach.Fail("turns another metric into CPU; remove it, or `metric: cpu`")
	case entry.CPUEach.Given():
		d.add(at, o, cluster.CPULoad, load.Times(readLevel(entry.CPUEach)), manifest.MaxLoad)
		if name != "" {
			d.add(at, o, name, load, manifest.MaxLoad)
		}
	default:
		name = cmp.Or(name, cluster.CPULoad)
		d.add(at, o, name, load, manifest.MaxLoad)
		if read := d.metricsOf(o); !slices.Contains(read, name) {
			entry.Metric.Fail("no HPA of %s reads %q; %s", o.Ref(), name, tree.Suggest(name, read))
		}
	}
}

// addScheduledLoads adds the loads that manifests give, as KEDA's cron triggers do, unless the Scenario gives its own.
func (d *demand) addScheduledLoads() {
	for _, o := range d.history.initial.Sorted("HorizontalPodAutoscaler") {
		target := d.history.final[o.HPA.Target]
		for name, load := range o.Loads {
			if target != nil && target.Workload != nil && d.loads[target.Ref()][name] == nil {
				d.add(o.Value(d.history.faults), target, name, new(*load), manifest.MaxLoad)
			}
		}
	}
}

// metricsOf lists the loads that make a difference to a workload.
func (d *demand) metricsOf(o *manifest.Object) []string {
	names := []string{cluster.CPULoad}
	for _, scaler := range hpasOf(o, d.history) {
		for _, m := range scaler.Metrics {
			names = append(names, m.Load)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *demand) add(at tree.Value, o *manifest.Object, name string, load *cluster.Load, most float64) {
	if d.loads[o.Ref()] == nil {
		d.loads[o.Ref()] = map[string]*cluster.Load{}
	}
	if d.loads[o.Ref()][name] != nil {
		at.Fail("gives the %s of %s a second time; keep one entry", name, o.Ref())
	}
	peak := load.Peak()
	if peak > most {
		at.Fail("takes %s to %g, above the limit of %g; check its unit", name, peak, most)
	}
	if peak == 0 { // which is the same for ever
		load = &cluster.Load{Points: []cluster.LoadPoint{{}}}
	}
	d.loads[o.Ref()][name] = load
	if load.End() != engine.Never {
		d.until = max(d.until, load.End())
	}
}

func (d *demand) handOut(o *manifest.Object, loads map[string]*cluster.Load) {
	h := d.history
	for _, load := range loads {
		load.Start = d.span.start
	}
	for _, version := range h.workloads[o.Ref()] {
		version.Loads = loads
		if version.Recurs() {
			version.Replicas = 0
		}
	}
	if o.Kind == "Job" && h.initial[o.Ref()] != nil {
		h.initial[o.Ref()] = o.Scaled(o.Source, 0)
	}
	if loads[cluster.CPULoad] == nil {
		return
	}
	d.notes.Assume("A workload's load is shared evenly by its Ready pods, which use nothing else, and HPAs see it at once (demand).")
	if len(hpasOf(o, h)) == 0 {
		d.notes.AssumeOf(o.Ref(), "No HPA scales these workloads, so their load is only measured against their requests: %s.")
	}
}
