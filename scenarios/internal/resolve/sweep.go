package resolve

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/result"
)

func readSweep(written document.Sweep, pacing karpenter.Pacing, objects manifest.Catalog, notes *manifest.Notes) spec.Sweep {
	if slices.Contains(written.Vary.Keys, "karpenter.pacing") {
		pacing = karpenter.Cooldown // each cell is checked against its own pacing
	}
	sweep := spec.Sweep{Seeds: written.Seeds.Value}
	sweep.Budgets = readAxis(written.Budget.Items, func(b document.Field[document.Budget]) string { return string(b.Value) })
	sweep.Intervals = readAxis(
		written.Interval.Items,
		func(d document.Field[time.Duration]) string { return units.Short(readInterval(d, pacing)) },
	)
	readAxis(written.Chart.Items, func(chart document.Field[string]) string {
		sweep.Charts = append(sweep.Charts, readChart(chart, objects))
		return chart.Value
	})
	for i, path := range written.Vary.Keys {
		switch values := written.Vary.Items[i].Written(); {
		case !values.Given():
		case values.Kind == tree.Map && len(values.Keys) > 0:
			sweep.Vary = append(sweep.Vary, spec.Axis{Path: path, Values: values.Keys})
			notes.Assume("Of the variants of %s this is the first, %s; pick another with `--set %[1]s=NAME`.", path, values.Keys[0])
		case values.Kind != tree.List:
			values.Fail(notAnAxis)
		case len(values.Items) == 0:
			values.Fail("is empty; give at least one value, or remove the field")
		case path == "karpenter.budget" && sweep.Budgets != nil, path == "karpenter.driftInterval" && sweep.Intervals != nil:
			values.Fail("is already an axis of the sweep; remove one")
		case path == "seed" || ofSweep(path):
			values.Fail("cannot be an axis; use sweep.seeds for several seeds")
		default:
			sweep.Vary = append(sweep.Vary, spec.Axis{Path: path, Values: readAxis(values.List(), func(v tree.Value) string { return v.Flow() })})
		}
	}
	return sweep
}

// readAxis refuses a value that is given twice.
func readAxis[T interface{ Fail(string, ...any) }](entries []T, read func(T) string) (values []string) {
	for _, entry := range entries {
		value := read(entry)
		if slices.Contains(values, value) {
			entry.Fail("%s is given twice; remove one", value)
		}
		values = append(values, value)
	}
	return values
}

// readChart reads MEASURE[:WORKLOAD][@AXIS]. The axis may come from a flag, so package sim checks it.
func readChart(chart document.Field[string], objects manifest.Catalog) result.Chart {
	key, axis, _ := strings.Cut(chart.Value, "@")
	name, target, ofWorkload := strings.Cut(key, ":")
	among := spec.SummaryMeasures
	switch {
	case ofWorkload && namesJob(target, objects):
		among, key = spec.JobMeasures, name+":"+jobRef(chart, target, objects)
	case ofWorkload:
		among, key = spec.WorkloadMeasures, name+":"+workloadKey(chart, target, objects)
	case !slices.Contains(among, name) && slices.Contains(slices.Concat(spec.WorkloadMeasures, spec.JobMeasures), name):
		chart.Fail("%s is measured for a workload; name one, as in %[1]s:default/web or %[1]s:job/report", name)
	}
	if !slices.Contains(among, name) {
		chart.Fail("%q is not a measure of %s; %s", name, cmp.Or(target, "a run"), tree.Suggest(name, among))
	}
	return result.Chart{Measure: key, Axis: axis}
}
