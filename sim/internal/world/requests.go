package world

import (
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
)

// applyRequests does nothing before the controllers have started: the scenario's own requests are made at 0s.
func (w *World) applyRequests(objects *spec.Objects) {
	if w.scheduler == nil {
		return
	}
	if w.Autoscaler != nil {
		for _, template := range objects.PodTemplates {
			w.Autoscaler.ApplyTemplate(template)
		}
	}
	for _, written := range objects.Requests {
		r := clusterautoscaler.NewRequest(written, max(0, w.Now()))
		w.Requests = append(w.Requests, r)
		if w.Autoscaler != nil {
			w.Autoscaler.Create(r)
		}
	}
	for _, r := range w.Requests {
		if len(objects.Workloads) > 0 && r.Is(clusterautoscaler.Provisioned) {
			w.resumeJobs(r)
		}
	}
}

// resumeJobs starts the suspended Jobs that consume a request, as Kueue does.
func (w *World) resumeJobs(r *clusterautoscaler.Request) {
	for _, job := range w.SuspendedJobs(r) {
		resumed := *job.Manifest
		resumed.Batch.Parallelism = w.Scenario.Autoscaler.Held[job.Ref()]
		w.Note(cluster.Note{Kind: "Job", Name: job.Key(), Event: "resumed",
			Detail: "ProvisioningRequest " + r.Name + " is Provisioned"})
		w.Update(job, &resumed)
	}
}

// SuspendedJobs lists the Jobs that wait for a request to be Provisioned.
func (w *World) SuspendedJobs(r *clusterautoscaler.Request) []*cluster.Workload {
	return lo.Filter(w.Workloads, func(job *cluster.Workload, _ int) bool {
		suspended := job.Batch.Parallelism == 0 && !job.Deleted && w.Scenario.Autoscaler.Held[job.Ref()] > 0
		return suspended && clusterautoscaler.Consumed(job.Manifest) == r.Key()
	})
}

// deleteRequestObject deletes the ProvisioningRequest or PodTemplate with this Ref.
func (w *World) deleteRequestObject(ref string) {
	switch kind, key, _ := strings.Cut(ref, "/"); {
	case w.Autoscaler == nil:
	case kind == "podtemplate":
		w.Autoscaler.DeleteTemplate(key)
	default:
		w.Autoscaler.Delete(key)
	}
}
