package resolve

import (
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
)

func readExpectations(written document.List[document.Expectation], objects manifest.Catalog) (expectations []spec.Expectation) {
	for _, entry := range written.Items {
		e, workload := spec.Expectation{Measure: string(entry.Measure.Value), Stat: entry.Stat.Value}, entry.Workload
		ofRun, ofWorkload := slices.Contains(spec.SummaryMeasures, e.Measure), slices.Contains(spec.WorkloadMeasures, e.Measure)
		switch {
		case namesJob(workload.Value, objects):
			entry.Measure.Written().OneOf(spec.JobMeasures...)
			e.Workload = jobRef(workload, workload.Value, objects)
		case !ofRun && !ofWorkload:
			workload.Fail("%s is measured for a Job; name one, as in `workload: job/report`", e.Measure)
		case workload.Given() && !ofWorkload:
			workload.Fail("%s is measured for the whole run; remove this, or use one of %s", e.Measure, strings.Join(spec.WorkloadMeasures, ", "))
		case workload.Given():
			e.Workload = workloadKey(workload, workload.Value, objects)
		case !ofRun:
			entry.Written().Need("workload", "default/web")
		}
		e.Min, e.Max = readLimit(entry.Min, e.Measure), readLimit(entry.Max, e.Measure)
		if e.Min == nil && e.Max == nil {
			entry.Fail("sets no limit; add min or max")
		} else if e.Min != nil && e.Max != nil && *e.Min > *e.Max {
			entry.Max.Fail("%v is below min, %v; swap them", *e.Max, *e.Min)
		}
		expectations = append(expectations, e)
	}
	return expectations
}

func readLimit(limit document.Field[document.Limit], measure string) *float64 {
	switch {
	case !limit.Given():
		return nil
	case limit.Value.IsDuration && !strings.HasSuffix(measure, "Seconds"):
		return new(limit.Written().Float())
	}
	return &limit.Value.Value
}

// namesJob tells job/report from a workload in a namespace that is called job.
func namesJob(target string, objects manifest.Catalog) bool {
	kind, _, found := strings.Cut(strings.ToLower(target), "/")
	return found && (kind == "job" || kind == "cronjob") && objects["deployment/"+target] == nil
}

func jobRef(at document.Field[string], target string, objects manifest.Catalog) string {
	if job := objects.Find(at.Written(), target, "Job", "CronJob"); job != nil {
		return job.Ref()
	}
	return ""
}

// workloadKey takes namespace/name, as results write it, or a name or target.
func workloadKey(at document.Field[string], target string, objects manifest.Catalog) string {
	services := objects.Sorted(manifest.ScalableKinds...)
	_, hasKind := kinds.Typed(strings.Split(target, "/")[0])
	if i := slices.IndexFunc(services, func(o *manifest.Object) bool { return o.Name == target || o.Workload.Key() == target }); i >= 0 {
		target = services[i].Kind + "/" + target
	} else if !hasKind || !strings.Contains(target, "/") {
		target = "deployment/" + target
	}
	if o := objects.Find(at.Written(), target, manifest.ScalableKinds...); o != nil {
		return o.Workload.Key()
	}
	return ""
}
