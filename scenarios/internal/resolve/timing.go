package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/scenarios/internal/manifest"
	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

// timing is one workload's, with the keys that the Scenario gave.
type timing struct {
	cluster.Timing
	given []string
}

func (t *timing) read(entry tree.Value) {
	for _, key := range entry.Keys {
		v := entry.Get(key)
		if !v.Given() {
			continue
		}
		t.given = append(t.given, key)
		switch key {
		case "imagePull":
			t.ImagePull = readDist(v)
		case "startup":
			t.Startup = readDist(v)
		case "warmup":
			t.Warmup = readDist(v)
		case "shutdown":
			t.Shutdown = readDist(v)
		case "preStop":
			t.PreStop = v.Duration(0)
		}
	}
}

// readTimings comes after the events, since it also serves the workloads that they create.
func (r *resolver) readTimings(v tree.Value) {
	workloads := r.current.sorted("Deployment", "DaemonSet")
	timings := make(map[*manifest.Object]*timing, len(workloads))
	for _, o := range workloads {
		timings[o] = &timing{Timing: o.Workload.Timing}
	}
	for _, entry := range v.List() {
		if !entry.Fields("target", "imagePull", "startup", "warmup", "preStop", "shutdown") {
			continue
		}
		new(timing).read(entry) // its faults count even if it matches nothing
		matched := workloads
		if target := entry.Need("target", `"*"`); target.Word() != "*" {
			o := r.current.find(target, target.Text, "Deployment", "DaemonSet")
			if o == nil {
				continue
			}
			matched = []*manifest.Object{o}
		}
		for _, o := range matched {
			timings[o].read(entry)
		}
	}
	for _, o := range workloads {
		for _, version := range r.workloads[o.Ref()] {
			version.Timing = timings[o].Timing
		}
		r.adviseOnTiming(o, timings[o])
	}
}

func (r *resolver) adviseOnTiming(o *manifest.Object, t *timing) {
	if o.VaguePreStop && !slices.Contains(t.given, "preStop") {
		r.warnings.about("A preStop hook that is not a plain sleep counts as 0s; give its length as workloads[].preStop: %s.", o.Ref())
	}
	// Startup is the pod's, so it is too slow only if even its most patient container gives up.
	var patience time.Duration
	for i := range o.Workload.Template.Spec.Containers {
		patience = max(patience, killedAfter(&o.Workload.Template.Spec.Containers[i]))
	}
	if p95 := t.Startup.Quantile(0.95); patience > 0 && p95 > patience {
		r.warnings.about("A startup or liveness probe would kill the container before it has started, and restarts are not modelled: %s.",
			fmt.Sprintf("%s (killed after %s, p95 of startup %s)", o.Ref(), tree.ShortDuration(patience), tree.ShortDuration(p95.Round(time.Second))))
	}
	if o.Kind != "Deployment" {
		return
	}
	probed := func(c corev1.Container) bool { return c.ReadinessProbe != nil || c.StartupProbe != nil }
	if spec := &o.Workload.Template.Spec; t.Startup.Quantile(0.95) > 0 && !slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), probed) {
		r.assumptions.about("Pods without a readiness probe are taken to be Ready after their startup. Real ones are Ready at once, so no PDB waits for them: %s.", o.Workload.Key())
	}
	for _, gap := range []struct{ key, topic string }{
		{"startup", "No workloads[].startup is given, so pods are Ready as soon as their probes allow and rollout times are a floor: %s."},
		{"imagePull", "No workloads[].imagePull is given, so images take no time to pull: %s."},
		{"shutdown", "No workloads[].shutdown is given, so containers exit at once on SIGTERM: %s."},
	} {
		if !slices.Contains(t.given, gap.key) {
			r.assumptions.about(gap.topic, o.Workload.Key())
		}
	}
}

// killedAfter is how long the kubelet lets a container fail its probes, or 0 if for ever.
func killedAfter(c *corev1.Container) time.Duration {
	probe := cmp.Or(c.StartupProbe, c.LivenessProbe)
	if probe == nil {
		return 0
	}
	failing := int64(cmp.Or(probe.FailureThreshold, 3)) * int64(cmp.Or(probe.PeriodSeconds, 10))
	return time.Duration(int64(probe.InitialDelaySeconds)+failing) * time.Second
}
