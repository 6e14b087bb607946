package resolve

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
)

// timing is one workload's, with the keys that the Scenario gave.
type timing struct {
	cluster.Timing
	minAvailable *float64
	unhealthy    []cluster.Reason
	given        []string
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
		case "runTime":
			if t.RunTime = readDist(v); t.RunTime.Quantile(0.5) < time.Second {
				v.Fail("is mostly under 1s, which is less than a pod takes to report; give at least 1s")
			}
		case "shutdown":
			t.Shutdown = readDist(v)
		case "readinessGates":
			t.Gates = readDist(v)
		case "minAvailable":
			t.minAvailable = new(v.Share())
		case "unhealthy":
			t.unhealthy = readUnhealthy(v)
		case "preStop":
			t.PreStop = v.Duration(0)
		}
	}
}

// readTimings comes after the events, since it also serves the workloads that they create.
func (r *resolver) readTimings(v tree.Value) {
	workloads := r.current.sorted(manifest.WorkloadKinds...)
	timings := make(map[*manifest.Object]*timing, len(workloads))
	for _, o := range workloads {
		timings[o] = &timing{Timing: o.Workload.Timing}
	}
	for _, entry := range v.List() {
		if !entry.Fields("target", "imagePull", "startup", "readinessGates", "warmup", "preStop", "shutdown", "runTime", "minAvailable", "unhealthy") {
			continue
		}
		new(timing).read(entry) // its faults count even if it matches nothing
		matched := workloads
		if target := entry.Need("target", `"*"`); target.Word() != "*" {
			o := r.current.find(target, target.Text, manifest.WorkloadKinds...)
			if o == nil {
				continue
			}
			if runTime := entry.Get("runTime"); runTime.Given() && o.Workload.Kind != cluster.Job {
				runTime.Fail("is for Jobs, and %s is not one; remove it", o.Ref())
			}
			r.checkUnhealthy(entry.Get("unhealthy"), o)
			matched = []*manifest.Object{o}
		} else if len(readUnhealthy(entry.Get("unhealthy"))) > 0 {
			entry.Get("unhealthy").Fail(`counts the pods of one workload; name it as the target, in place of "*"`)
		}
		for _, o := range matched {
			timings[o].read(entry)
		}
	}
	for _, o := range workloads {
		t := timings[o]
		if o.Workload.Kind == cluster.Job && !slices.Contains(t.given, "runTime") {
			r.leaveOutJob(o)
			continue
		}
		for _, version := range r.workloads[o.Ref()] {
			own := version.Timing.PreStop
			version.Timing, version.MinAvailable, version.Unhealthy = t.Timing, t.minAvailable, t.unhealthy
			if !slices.Contains(t.given, "preStop") {
				version.Timing.PreStop = own
			}
		}
		r.adviseOnTiming(o, t)
	}
}

func (r *resolver) adviseOnTiming(o *manifest.Object, t *timing) {
	if o.VaguePreStop && !slices.Contains(t.given, "preStop") {
		r.warnings.about("A preStop hook that is not a plain sleep counts as 0s; give its length as workloads[].preStop: %s.", o.Ref())
	}
	if len(t.unhealthy) > 0 {
		r.assumptions.about("Unhealthy pods do not recover, and the replacement of one is as broken (workloads[].unhealthy): %s.", o.Ref())
	}
	pod := &r.latest(o).Template.Spec
	if killer, p95 := kubelet.KillerOf(pod), t.Startup.Quantile(0.95); killer != nil && p95 > killer.From {
		r.warnings.about("A startup or liveness probe can kill the container before it has started: %s.",
			fmt.Sprintf("%s (killed after %s, p95 of startup %s)", o.Ref(), units.Short(killer.From), units.Short(p95.Round(time.Second))))
	}
	if len(pod.ReadinessGates) > 0 && !slices.Contains(t.given, "readinessGates") {
		r.warnings.about("Readiness gates count as met at once; give their delay as workloads[].readinessGates: %s.", o.Ref())
	}
	if r.latest(o).Recurs() {
		r.assumptions.about("No Job of a CronJob, or that arrives, is under way at 0s: %s.", o.Workload.Key())
		if o.PlacesByJob() {
			r.warnings.about("The Jobs of one template count as one in rules that place pods by their Job's name or UID: %s.", o.Ref())
		}
	} else if o.Kind == "Job" {
		r.assumptions.about("Jobs begin their work at 0s, or when they are applied: %s.", o.Workload.Key())
	}
	if o.Kind == "DaemonSet" || o.Workload.Kind == cluster.Job {
		return
	}
	if t.Startup.Quantile(0.95) > 0 && !kubelet.ReadyOnceStarted(pod) {
		r.warnings.about("With no readiness probe, pods are Ready before they have started, so they get traffic that they cannot answer "+
			"and no PDB waits for them. Add a readinessProbe to: %s.",
			fmt.Sprintf("%s (container %s)", o.Ref(), kubelet.Application(pod).Name))
	}
	if !slices.Contains(t.given, "startup") {
		r.assumptions.about("No workloads[].startup is given, so pods are Ready as soon as their probes allow and rollout times are a floor: %s.",
			fmt.Sprintf("%s (%s)", o.Workload.Key(), units.Short(kubelet.Floor(pod))))
	}
	for _, gap := range []struct{ key, topic string }{
		{"imagePull", "No workloads[].imagePull is given, so images take no time to pull: %s."},
		{"shutdown", "No workloads[].shutdown is given, so containers exit at once on SIGTERM: %s."},
	} {
		if !slices.Contains(t.given, gap.key) {
			r.assumptions.about(gap.topic, o.Workload.Key())
		}
	}
}
