package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/result"
)

const maxSeeds = 1_000

func (r *resolver) readSweep(v tree.Value) {
	v.Fields("budget", "interval", "vary", "seeds", "chart")
	sweep, vary := &r.out.Sweep, v.Get("vary")
	sweep.Seeds = int(v.Get("seeds").Int(1, maxSeeds, 0))
	sweep.Budgets = readAxis(v.Get("budget"), readBudget)
	pacing := r.out.Karpenter.Pacing
	if vary.Child("karpenter.pacing") != nil {
		pacing = karpenter.Cooldown // each cell is checked against its own pacing
	}
	sweep.Intervals = readAxis(v.Get("interval"), func(v tree.Value) string { return units.Short(readInterval(v, pacing)) })
	readAxis(v.Get("chart"), func(v tree.Value) string {
		sweep.Charts = append(sweep.Charts, r.readChart(v))
		return v.Text
	})

	vary.Mapping()
	for _, path := range vary.Keys {
		values := vary.Get(path)
		switch {
		case !values.Given():
		case values.Kind == tree.Map && len(values.Keys) > 0:
			sweep.Vary = append(sweep.Vary, spec.Axis{Path: path, Values: values.Keys})
			r.assumptions.say("Of the variants of %s this is the first, %s; pick another with `--set %[1]s=NAME`.", path, values.Keys[0])
		case values.Kind != tree.List:
			values.Fail(notAnAxis)
		case path == "karpenter.budget" && sweep.Budgets != nil, path == "karpenter.driftInterval" && sweep.Intervals != nil:
			values.Fail("is already an axis of the sweep; remove one")
		case path == "seed" || ofSweep(path):
			values.Fail("cannot be an axis; use sweep.seeds for several seeds")
		default:
			sweep.Vary = append(sweep.Vary, spec.Axis{Path: path, Values: readAxis(values, func(v tree.Value) string { return v.Flow() })})
		}
	}
}

// readChart reads MEASURE[:WORKLOAD][@AXIS]. The axis may come from a flag, so package sim checks it.
func (r *resolver) readChart(v tree.Value) result.Chart {
	key, axis, _ := strings.Cut(v.Word(), "@")
	name, target, ofWorkload := strings.Cut(key, ":")
	among := spec.SummaryMeasures
	switch {
	case v.Text == "":
		v.Fail("names no measure; write one such as costUSD or minReady:default/web")
	case ofWorkload && r.namesJob(target):
		if job := r.current.find(v, target, "Job", "CronJob"); job != nil {
			among, key = spec.JobMeasures, name+":"+job.Ref()
		}
	case ofWorkload:
		among, key = spec.WorkloadMeasures, name+":"+r.workloadKey(v, target)
	case !slices.Contains(among, name) && slices.Contains(slices.Concat(spec.WorkloadMeasures, spec.JobMeasures), name):
		v.Fail("%s is measured for a workload; name one, as in %[1]s:default/web or %[1]s:job/report", name)
	}
	if !slices.Contains(among, name) {
		v.Fail("%q is not a measure of %s; %s", name, cmp.Or(target, "a run"), tree.Suggest(name, among))
	}
	return result.Chart{Measure: key, Axis: axis}
}

func (r *resolver) namesJob(target string) bool {
	kind, _, found := strings.Cut(strings.ToLower(target), "/")
	return found && (kind == "job" || kind == "cronjob") && r.current["deployment/"+target] == nil
}

// readAxis reads a list of distinct values, or a single one.
func readAxis(v tree.Value, read func(tree.Value) string) (values []string) {
	entries := []tree.Value{v}
	if v.Kind == tree.List || !v.Given() {
		entries = v.List()
	}
	if v.Given() && len(entries) == 0 {
		v.Fail("is empty; give at least one value, or remove the field")
	}
	for _, entry := range entries {
		value := read(entry)
		if value == "" {
			entry.Fail("the entry is empty; fill it in or remove it")
		} else if slices.Contains(values, value) {
			entry.Fail("%s is given twice; remove one", value)
		}
		values = append(values, value)
	}
	return values
}

// CheckAxes tries each value of sweep.vary, with the other axes at their first,
// so that a slip shows before a sweep starts. The input must resolve.
func (in Input) CheckAxes(faults *tree.Faults) {
	vary := tree.Read(in.scenario(), "", faults).Get("sweep", "vary")
	var axes [][]Setting
	for _, path := range vary.Keys {
		var axis []Setting
		if values := vary.Get(path); values.Kind == tree.Map {
			for _, name := range values.Keys {
				axis = append(axis, Setting{path, tree.ParseValue(values.Get(name).Place, name, faults)})
			}
		} else {
			for _, value := range values.List() {
				axis = append(axis, settingOf(path, value))
			}
		}
		if axis != nil {
			axes = append(axes, axis)
		}
	}
	first := make([]Setting, len(axes))
	for i, axis := range axes {
		first[i] = axis[0]
	}
	for i, axis := range axes {
		for _, setting := range axis {
			cell := slices.Clone(first)
			cell[i] = setting
			if varied := in.With(cell, faults); faults.Len() > 0 || varied.Resolve(faults) == nil {
				for f := range faults.List {
					faults.List[f].Message += setting.during(vary)
				}
				return
			}
		}
	}
}

func (r *resolver) readExpectations(v tree.Value) {
	for _, entry := range v.List() {
		if !entry.Fields("measure", "workload", "stat", "min", "max") {
			continue
		}
		measure, workload := entry.Need("measure", "rolloutSeconds"), entry.Get("workload")
		e := spec.Expectation{Measure: measure.Word(), Stat: entry.Get("stat").OneOf(spec.Stats...)}
		ofRun, ofWorkload := slices.Contains(spec.SummaryMeasures, e.Measure), slices.Contains(spec.WorkloadMeasures, e.Measure)
		switch {
		case r.namesJob(workload.Text):
			measure.OneOf(spec.JobMeasures...)
			if job := r.current.find(workload, workload.Text, "Job", "CronJob"); job != nil {
				e.Workload = job.Ref()
			}
		case !ofRun && !ofWorkload && slices.Contains(spec.JobMeasures, e.Measure):
			workload.Fail("%s is measured for a Job; name one, as in `workload: job/report`", e.Measure)
		case !ofRun && !ofWorkload:
			measure.OneOf(slices.Concat(spec.SummaryMeasures, spec.WorkloadMeasures, spec.JobMeasures)...)
		case workload.Given() && !ofWorkload:
			workload.Fail("%s is measured for the whole run; remove this, or use one of %s", e.Measure, strings.Join(spec.WorkloadMeasures, ", "))
		case workload.Given():
			e.Workload = r.workloadKey(workload, workload.Word())
		case !ofRun:
			entry.Need("workload", "default/web")
		}
		e.Min, e.Max = readLimit(entry.Get("min"), e.Measure), readLimit(entry.Get("max"), e.Measure)
		if e.Min == nil && e.Max == nil {
			entry.Fail("sets no limit; add min or max")
		} else if e.Min != nil && e.Max != nil && *e.Min > *e.Max {
			entry.Get("max").Fail("%v is below min, %v; swap them", *e.Max, *e.Min)
		}
		r.out.Expect = append(r.out.Expect, e)
	}
}

// workloadKey takes namespace/name, as results write it, or a name or target.
func (r *resolver) workloadKey(v tree.Value, target string) string {
	services := r.current.sorted(manifest.ScalableKinds...)
	_, hasKind := kinds.Typed(strings.Split(target, "/")[0])
	if i := slices.IndexFunc(services, func(o *manifest.Object) bool { return o.Name == target || o.Workload.Key() == target }); i >= 0 {
		target = services[i].Kind + "/" + target
	} else if !hasKind || !strings.Contains(target, "/") {
		target = "deployment/" + target
	}
	if o := r.current.find(v, target, manifest.ScalableKinds...); o != nil {
		return o.Workload.Key()
	}
	return ""
}

func readLimit(v tree.Value, measure string) *float64 {
	if !v.Given() {
		return nil
	}
	if d, err := units.ParseDuration(v.Text); err == nil && strings.HasSuffix(measure, "Seconds") {
		return new(d.Seconds())
	}
	return new(v.Float())
}
