package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/hpa"
)

// maxJobsPerHour is ten a second, half of what the Job controller's client can make pods for.
const maxJobsPerHour = 36_000

const maxArrivals = 2_000_000

type demandState struct {
	started bool // a series has set the start
	// loads are by a workload's Ref, and then by metric.
	loads map[string]map[string]*cluster.Load
}

func (r *resolver) admitDemand(o *manifest.Object, out *spec.Objects) {
	if o.HPA != nil {
		out.HPAs = append(out.HPAs, o.HPA)
	}
}

// readDemand comes after the events, since it also serves the workloads and HPAs that they create.
func (r *resolver) readDemand(v tree.Value) {
	before := r.faults.Len()
	r.demand.loads = map[string]map[string]*cluster.Load{}
	for _, entry := range v.List() {
		if entry.Fields(append([]string{"target", "metric", "cpuEach", "times", "between", "timeZone", "column"}, loadShapes...)...) {
			r.readDemandEntry(entry)
		}
	}
	if r.faults.Len() > before {
		return
	}
	r.addScheduledLoads()
	for _, ref := range slices.Sorted(maps.Keys(r.demand.loads)) {
		r.handOutLoads(r.current[ref], r.demand.loads[ref])
	}
	r.checkHPAs()
	for _, s := range r.out.Objects.HPAs {
		if o := r.initial[s.Target]; o != nil {
			r.sizeAtStart(o, s)
		}
	}
	if v.Given() && len(r.out.Events) == 0 && !r.out.RunToEnd && r.out.Demand.Until == 0 {
		r.warnings.say("The Scenario has no events, and no load that ends, so the run settles at once; give it a `duration`.")
	}
}

func (r *resolver) readDemandEntry(entry tree.Value) {
	target, metric, each := entry.Need("target", "deployment/web"), entry.Get("metric"), entry.Get("cpuEach")
	o, load := r.current.find(target, target.Word(), slices.Concat(manifest.ScalableKinds, []string{"Job", "CronJob"})...), r.readLoad(entry)
	if o == nil || load == nil {
		return
	}
	if times := entry.Get("times"); times.Given() {
		load = load.Times(readLevel(times))
	}
	name := metric.Word()
	switch batch := o.Workload.Kind == cluster.Job; {
	case batch && (name != cluster.Arrivals || each.Given()):
		metric.Fail("the demand for %s is the Jobs that arrive; write `metric: %s`, without cpuEach", o.Ref(), cluster.Arrivals)
	case batch:
		r.addLoad(entry, o, name, load, maxJobsPerHour)
		if r.out.RunToEnd && load.Peak()*r.out.Timeout.Hours() > maxArrivals {
			entry.Fail("at its peak rate would bring more than the limit of %d Jobs; lower the rate or the duration", maxArrivals)
		}
	case name == cluster.Arrivals:
		metric.Fail("is for Jobs and CronJobs, and %s is neither; remove it", o.Ref())
	case each.Given() && name == cluster.CPULoad:
		each.Fail("turns another metric into CPU; remove it, or `metric: cpu`")
	case each.Given():
		if r.addLoad(entry, o, cluster.CPULoad, load.Times(readLevel(each)), manifest.MaxLoad); name != "" {
			r.addLoad(entry, o, name, load, manifest.MaxLoad)
		}
	default:
		name = cmp.Or(name, cluster.CPULoad)
		r.addLoad(entry, o, name, load, manifest.MaxLoad)
		if read := r.metricsOf(o); !slices.Contains(read, name) {
			metric.Fail("no HPA of %s reads %q; %s", o.Ref(), name, tree.Suggest(name, read))
		}
	}
}

// addScheduledLoads adds the loads that manifests give, as KEDA's cron triggers do, unless the Scenario gives its own.
func (r *resolver) addScheduledLoads() {
	for _, o := range r.initial.sorted("HorizontalPodAutoscaler") {
		target := r.current[o.HPA.Target]
		for name, load := range o.Loads {
			if target != nil && r.demand.loads[target.Ref()][name] == nil {
				r.addLoad(o.Value(r.faults), target, name, new(*load), manifest.MaxLoad)
			}
		}
	}
}

// metricsOf lists the loads that make a difference to a workload.
func (r *resolver) metricsOf(o *manifest.Object) []string {
	names := []string{cluster.CPULoad}
	for _, version := range r.versions {
		if version.HPA != nil && version.HPA.Target == o.Ref() {
			for _, m := range version.HPA.Metrics {
				names = append(names, m.Load)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *resolver) addLoad(entry tree.Value, o *manifest.Object, name string, load *cluster.Load, most float64) {
	if r.demand.loads[o.Ref()] == nil {
		r.demand.loads[o.Ref()] = map[string]*cluster.Load{}
	}
	if r.demand.loads[o.Ref()][name] != nil {
		entry.Fail("gives the %s of %s a second time; keep one entry", name, o.Ref())
	}
	peak := load.Peak()
	if peak > most {
		entry.Fail("takes %s to %g, above the limit of %g; check its unit", name, peak, most)
	}
	if peak == 0 { // which is the same for ever
		load = &cluster.Load{Points: []cluster.LoadPoint{{}}}
	}
	if r.demand.loads[o.Ref()][name] = load; load.End() != engine.Never {
		r.out.Demand.Until = max(r.out.Demand.Until, load.End())
	}
}

func (r *resolver) handOutLoads(o *manifest.Object, loads map[string]*cluster.Load) {
	for _, load := range loads {
		load.Start = r.out.Start
	}
	for _, version := range r.workloads[o.Ref()] {
		if version.Loads = loads; version.Recurs() {
			version.Replicas = 0
		}
	}
	if o.Kind == "Job" && r.initial[o.Ref()] != nil {
		r.initial[o.Ref()] = o.Scaled(o.Source, 0)
	}
	if loads[cluster.CPULoad] == nil {
		return
	}
	r.assumptions.say("A workload's load is shared evenly by its Ready pods, which use nothing else, and HPAs see it at once (demand).")
	if !slices.ContainsFunc(r.versions, func(v *manifest.Object) bool { return v.HPA != nil && v.HPA.Target == o.Ref() }) {
		r.assumptions.about("No HPA scales these workloads, so their load is only measured against their requests: %s.", o.Ref())
	}
}

// checkHPAs says what each HPA cannot go by, and leaves out those that would do nothing.
func (r *resolver) checkHPAs() {
	scalers := map[string]int{}
	for _, o := range r.current.sorted("HorizontalPodAutoscaler") {
		scalers[o.HPA.Target]++
	}
	for _, o := range r.versions {
		if o.HPA == nil {
			continue
		}
		switch target := r.current[o.HPA.Target]; {
		case target == nil || !target.OfKind().Scalable():
			r.warnings.about("HPAs whose target is not a Deployment, StatefulSet or Rollout of the input are left out: %s.", o.Ref()+" ("+o.HPA.Target+")")
		case scalers[o.HPA.Target] > 1:
			r.warnings.about("HPAs that share a target are left out, since Kubernetes lets neither act on its metrics: %s.", o.Ref())
		default:
			r.checkMetrics(o, r.latest(target))
			continue
		}
		r.dropObjects(func(objects *spec.Objects) {
			objects.HPAs = slices.DeleteFunc(objects.HPAs, func(s *hpa.Spec) bool { return s == o.HPA })
		})
	}
}

func (r *resolver) checkMetrics(o *manifest.Object, target *cluster.Manifest) {
	var unloaded []string
	for i, m := range o.HPA.Metrics {
		subject := o.Ref() + " (" + m.Load + ")"
		switch {
		case target.Loads[m.Load] == nil:
			unloaded = append(unloaded, m.Load)
		case !m.Measurable(target):
			r.warnings.about("A container has no request for the resource whose utilization its HPA reads, so that metric fails and the HPA never scales down: %s.", subject)
		case m.Kind == hpa.Value:
			r.warnings.about("A metric with a Value target does not fall here as pods are added, so the HPA runs to a bound whenever it is off target: %s.", subject)
		case slices.ContainsFunc(o.HPA.Metrics[:i], func(other hpa.Metric) bool { return other.Load == m.Load }):
			r.warnings.about("Metrics of one name get the same load, whatever their selectors: %s.", subject)
		}
	}
	subject := o.Ref()
	if unloaded != nil {
		subject += " (" + strings.Join(unloaded, ", ") + ")"
	}
	if len(unloaded) == len(o.HPA.Metrics) {
		r.warnings.about("These HPAs only keep the replicas within their bounds, since the Scenario's `demand` gives no load for their metrics: %s.", subject)
	} else if unloaded != nil {
		r.warnings.about("The Scenario's `demand` gives no load for these metrics, so their HPAs go by the others: %s.", subject)
	}
}

// sizeAtStart gives a workload the replicas that its HPA would have given it by 0s.
func (r *resolver) sizeAtStart(o *manifest.Object, s *hpa.Spec) {
	versions := r.workloads[o.Ref()]
	size := s.SizeFor(versions[0])
	if r.pods += size - versions[0].Replicas; r.pods > manifest.MaxPods {
		o.Value(r.faults).Get("spec").Fail("its HPA brings the workloads to %d pods, above the limit of %d; check the unit of its load", r.pods, manifest.MaxPods)
	}
	for i := 0; i == 0 || i < len(versions) && versions[i].KeepsReplicas; i++ {
		versions[i].Replicas = size
	}
	r.initial[o.Ref()] = o.Scaled(o.WithReplicas(size, o.Source), size)
	for i, version := range r.versions {
		if version.Ref() == o.Ref() && !version.Value(nil).Get("spec", "replicas").Given() {
			r.versions[i] = version.Scaled(version.WithReplicas(size, o.Source), size)
		}
	}
	r.assumptions.about("Workloads with an HPA start with the replicas that it would choose at 0s: %s.", fmt.Sprintf("%s (%d)", o.Workload.Key(), size))
}
