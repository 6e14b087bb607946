package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// Check simulates the scenario with the fitted values, and sets the outcome beside the logged rollout.
// It returns the runs' warnings. The options' Seeds must be set.
func (f *Fitted) Check(ctx context.Context, scenario *scenarios.Scenario, opts sim.SweepOptions) (warnings []string, err error) {
	if f.Rollout == nil {
		f.Notes = append(f.Notes, "Nothing is simulated: that takes a log in which nodes are disrupted for drift.")
		return nil, nil
	}
	scenario, err = f.apply(scenario)
	if err != nil {
		return nil, err
	}
	first := *cmp.Or(opts.Seed, &scenario.Spec().Seed)
	entries := make([][]karpenterlog.Entry, opts.Seeds) // by seed
	opts.OnEvent = func(_ int, seed int64, e result.Event) {
		if entry, ok := entryOf(e, scenario.Spec().Start); ok {
			entries[seed-first] = append(entries[seed-first], entry)
		}
	}
	opts.NoFixes = true
	repeated, err := sim.Repeat(ctx, scenario, opts)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	warnings = scenario.Warnings()
	values := make([][]float64, len(measureNames))
	for i, run := range repeated.Cells[0].Runs {
		if !run.Summary.Triggered {
			return nil, fmt.Errorf("nothing drifts in %s, so it cannot be set against the logged rollout; "+
				"add `events: [{at: 0s, drift: {}}]` to its Scenario", scenario.Name())
		}
		for m, value := range disruptedForDrift(follow(entries[i]).all).measure(run.Summary.RolloutSeconds != nil) {
			if !math.IsNaN(value) {
				values[m] = append(values[m], value)
			}
		}
		f.Rollout.Engine, warnings = run.Engine, append(warnings, run.Warnings...)
	}
	f.Rollout.KarpenterVersion = repeated.KarpenterVersion
	f.Rollout.Scenario, f.Rollout.Seeds = scenario.Name(), opts.Seeds
	for m := range values {
		f.Rollout.Measures[m].Predicted = statsOf(values[m])
	}
	return warnings, nil
}

// entryOf is the line that Karpenter would log for a simulated event, if it bears on a rollout's measures.
func entryOf(e result.Event, start time.Time) (karpenterlog.Entry, bool) {
	step := map[string]karpenterlog.Step{"disruption-reason": karpenterlog.Disrupted, "node-deleting": karpenterlog.Draining, "node-gone": karpenterlog.Gone}[e.Event]
	at := start.Add(time.Duration(e.Seconds * float64(time.Second)))
	why := karpenterlog.Disruption{Drift: e.Detail == "reason=Drifted"}
	return karpenterlog.Entry{At: at, Step: step, Claim: e.Name, Disruption: why}, step != 0
}

func statsOf(values []float64) *result.Stats {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	finished, _ := slices.BinarySearch(values, math.Inf(1))
	at := func(p float64) *float64 { return finite(quantile(p, values)) }
	return &result.Stats{
		N: len(values), Unfinished: len(values) - finished, Min: at(0), P5: at(0.05), P50: at(0.5), P95: at(0.95),
		Max: at(1),
	}
}

// apply makes the fits in the scenario. Whatever is not fitted stays as the scenario has it.
func (f *Fitted) apply(scenario *scenarios.Scenario) (*scenarios.Scenario, error) {
	var settings []string
	for _, fit := range f.Latency {
		settings = append(settings, "cloud.latency."+fit.Field+"="+fit.Value)
	}
	if f.beta {
		settings = append(settings, "cloud.latency.terminate=0s")
		f.Notes = append(f.Notes, "The log is from before v1, and the simulation is of Karpenter "+scenario.Spec().KarpenterVersion()+
			", which may pace a rollout otherwise. It has instances end at once, since the log does not wait for them.")
	}
	if f.taintsInReady {
		settings = append(settings, "cloud.startupTaints=null")
		if len(scenario.Spec().Cloud.StartupTaints) > 0 {
			f.Notes = append(f.Notes, "Remove cloud.startupTaints from your Scenario, "+
				"as the simulation did: the fitted ready includes that wait.")
		}
	}
	if len(f.StartupTaints) > 0 {
		settings = append(settings, "cloud.startupTaints=[]")
	}
	// Later entries win, so the scenario's own give only the fields that are not fitted.
	add := func(path string, first int, groups []result.FitGroup) {
		for i, group := range groups {
			settings = append(settings, fmt.Sprintf("%s[%d]=%s", path, first+i, flowEntry(group)))
		}
	}
	add("cloud.startupTaints", 0, f.StartupTaints)
	add("cloud.latencyOverrides", scenario.Length("cloud", "latencyOverrides"), f.Overrides)
	add("workloads", scenario.Length("workloads"), f.Workloads)
	return scenario.With(settings...)
}

func flowEntry(group result.FitGroup) string {
	text := fmt.Sprintf("{%s: %q", group.Key, group.Name)
	for _, fit := range group.Fits {
		text += ", " + fit.Field + ": " + fit.Value
	}
	return text + "}"
}
