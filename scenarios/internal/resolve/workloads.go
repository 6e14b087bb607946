package resolve

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
)

// readWorkloads gives the history's workloads what their manifests cannot say.
// It returns the Refs of those that serve and are given no start-up time.
func readWorkloads(written document.List[document.Workload], h *history, notes *manifest.Notes) (noStartup []string) {
	workloads := h.final.Sorted(manifest.WorkloadKinds...)
	settings := make(map[*manifest.Object]document.Workload, len(workloads))
	find := h.final.Finder()
	for _, entry := range written.Items {
		for _, o := range targetsOf(entry, workloads, find, h) {
			settings[o] = overlay(settings[o], entry)
		}
	}
	pdbs := h.final.Sorted("PodDisruptionBudget")
	for _, o := range workloads {
		given := settings[o]
		if o.Workload.Kind == cluster.Job {
			warnOfPDBsOver(o, pdbs, notes)
		}
		if o.Workload.Kind == cluster.Job && !given.RunTime.Given() { // whether it would still be running is anyone's guess
			notes.WarnOf(o.Ref(), "Jobs without a workloads[].runTime are left out: %s.")
			h.leaveOut(o)
			continue
		}
		for _, version := range h.workloads[o.Ref()] {
			version.Timing = timingOf(given, version.Timing)
			version.MinAvailable, version.Unhealthy = (*float64)(given.MinAvailable.Pointer()), unhealthyPods(given)
		}
		noteTiming(o, h.latest(o), given, notes)
		if h.latest(o).Serves() && !given.Startup.Given() {
			noStartup = append(noStartup, o.Ref())
		}
	}
	return noStartup
}

// timingOf lays what an entry gives over the hooks that the manifest has.
func timingOf(given document.Workload, timing cluster.Timing) cluster.Timing {
	timing.FirstPull, timing.ImagePull = given.FirstPull.Dist(), given.ImagePull.Dist()
	timing.Startup, timing.Gates, timing.Warmup = given.Startup.Dist(), given.ReadinessGates.Dist(), given.Warmup.Dist()
	timing.Shutdown, timing.RunTime = given.Shutdown.Dist(), given.RunTime.Dist()
	if given.PreStop.Given() {
		timing.PreStop, timing.SidecarPreStop = given.PreStop.Value, 0
	}
	return timing
}

// warnOfPDBsOver names the PDBs that a Job's pods stop, whether or not the Job is in the run.
func warnOfPDBsOver(job *manifest.Object, pdbs []*manifest.Object, notes *manifest.Notes) {
	for _, pdb := range pdbs {
		selects := pdb.Namespace == job.Namespace && pdb.Selector.Matches(labels.Set(job.Workload.Template.Labels))
		if selects && cluster.NeedsScale(&pdb.PDB.Spec) {
			notes.WarnOf(fmt.Sprintf("%s/%s (%s)", pdb.Namespace, pdb.Name, job.Ref()),
				"A PDB with maxUnavailable or a percentage allows no eviction while it selects a Job's pod, even a finished one; "+
					"narrow its selector, or give it a whole number as minAvailable: %s.")
		}
	}
}

// targetsOf returns the workloads that an entry is for, and refuses what does not suit them.
func targetsOf(entry document.Workload, all []*manifest.Object, find manifest.Finder, h *history) []*manifest.Object {
	if entry.RunTime.Given() && entry.RunTime.Dist().Quantile(0.5) < time.Second {
		entry.RunTime.Fail("is mostly under 1s, which is less than a pod takes to report; give at least 1s")
	}
	if entry.Target.Value == "*" {
		if len(unhealthyPods(entry)) > 0 {
			entry.Unhealthy.Fail(`counts the pods of one workload; name it as the target, in place of "*"`)
		}
		return all
	}
	o := find(entry.Target.Written(), entry.Target.Value, manifest.WorkloadKinds...)
	if o == nil {
		return nil
	}
	if entry.RunTime.Given() && o.Workload.Kind != cluster.Job {
		entry.RunTime.Fail("is for Jobs, and %s is not one; remove it", o.Ref())
	}
	switch reasons, first := unhealthyPods(entry), h.initial[o.Ref()]; {
	case len(reasons) == 0:
	case first == nil || o.Kind == "CronJob":
		entry.Unhealthy.Fail("is for pods that are there at 0s, and %s has none; remove it", o.Ref())
	case o.Kind == "DaemonSet":
		if last := reasons[len(reasons)-1]; !last.Binds() {
			entry.Unhealthy.Fail("a DaemonSet's pods cannot be %s here; remove that count", last)
		}
	case len(reasons) > first.Workload.Replicas:
		entry.Unhealthy.Fail("counts %d pods, and %s has %d replicas; lower it", len(reasons), o.Ref(), first.Workload.Replicas)
	}
	return []*manifest.Object{o}
}

// overlay lays a later entry over an earlier one, field by field.
func overlay(earlier, later document.Workload) document.Workload {
	return document.Workload{
		ImagePull:      lastGiven(earlier.ImagePull, later.ImagePull),
		FirstPull:      lastGiven(earlier.FirstPull, later.FirstPull),
		Startup:        lastGiven(earlier.Startup, later.Startup),
		ReadinessGates: lastGiven(earlier.ReadinessGates, later.ReadinessGates),
		Warmup:         lastGiven(earlier.Warmup, later.Warmup),
		PreStop:        lastGiven(earlier.PreStop, later.PreStop),
		Shutdown:       lastGiven(earlier.Shutdown, later.Shutdown),
		RunTime:        lastGiven(earlier.RunTime, later.RunTime),
		MinAvailable:   lastGiven(earlier.MinAvailable, later.MinAvailable),
		Unhealthy:      lastGiven(earlier.Unhealthy, later.Unhealthy),
	}
}

func lastGiven[T interface{ Given() bool }](earlier, later T) T {
	if later.Given() {
		return later
	}
	return earlier
}

// unhealthyPods turns counts by reason, such as {CrashLoopBackOff: 2}, into a reason for each pod.
func unhealthyPods(entry document.Workload) (reasons []cluster.Reason) {
	for _, reason := range cluster.Reasons {
		if i := slices.Index(entry.Unhealthy.Keys, string(reason)); i >= 0 {
			reasons = append(reasons, slices.Repeat([]cluster.Reason{reason}, entry.Unhealthy.Items[i].Value)...)
		}
	}
	return reasons
}

// noteTiming says what is assumed of a workload for want of a setting, and where its times and probes do not go together.
func noteTiming(o *manifest.Object, w *cluster.Manifest, given document.Workload, notes *manifest.Notes) {
	pod, slowStart := &w.Template.Spec, w.Timing.Startup.Quantile(0.95)
	if o.VaguePreStop && !given.PreStop.Given() {
		notes.WarnOf(o.Ref(), "A preStop hook that is not a plain sleep counts as 0s; give its length as workloads[].preStop: %s.")
	}
	if len(w.Unhealthy) > 0 {
		notes.AssumeOf(o.Ref(), "Unhealthy pods do not recover, and the replacement of one is as broken (workloads[].unhealthy): %s.")
	}
	if killer := kubelet.KillerOf(pod); killer != nil && slowStart > killer.From {
		notes.WarnOf(
			fmt.Sprintf("%s (killed after %s, p95 of startup %s)", o.Ref(), units.Short(killer.From), units.Short(slowStart.Round(time.Second))),
			"A startup or liveness probe can kill the container before it has started: %s.",
		)
	}
	if len(pod.ReadinessGates) > 0 && !given.ReadinessGates.Given() {
		notes.WarnOf(o.Ref(), "Readiness gates count as met at once; give their delay as workloads[].readinessGates: %s.")
	}
	if w.Recurs() {
		notes.AssumeOf(w.Key(), "No Job of a CronJob, or that arrives, is under way at 0s: %s.")
		if o.PlacesByJob() {
			notes.WarnOf(o.Ref(), "The Jobs of one template count as one in rules that place pods by their Job's name or UID: %s.")
		}
	} else if o.Kind == "Job" {
		notes.AssumeOf(w.Key(), "Jobs begin their work at 0s, or when they are applied: %s.")
	}
	if !w.Serves() {
		return
	}
	if slowStart > 0 && !kubelet.ReadyOnceStarted(pod) {
		notes.WarnOf(fmt.Sprintf("%s (container %s)", o.Ref(), kubelet.Application(pod).Name),
			"With no readiness probe, pods are Ready before they have started, so they get traffic that they cannot answer "+
				"and no PDB waits for them. Add a readinessProbe to: %s.")
	}
	if !given.Startup.Given() {
		notes.AssumeOf(fmt.Sprintf("%s (%s)", w.Key(), units.Short(kubelet.SidecarDelay(pod)+kubelet.Floor(pod))),
			"No workloads[].startup is given, so pods are Ready as soon as their probes allow and rollout times are a floor: %s.")
	}
	if !given.ImagePull.Given() && !given.FirstPull.Given() {
		notes.AssumeOf(w.Key(), "No workloads[].imagePull is given, so images take no time to pull: %s.")
	}
	if !given.Shutdown.Given() {
		notes.AssumeOf(w.Key(), "No workloads[].shutdown is given, so containers exit at once on SIGTERM: %s.")
	}
}
