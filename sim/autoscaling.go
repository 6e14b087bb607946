package sim

import (
	"fmt"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/sim/result"
)

type autoscaling struct {
	scaler   *clusterautoscaler.Autoscaler // nil if none runs
	started  bool
	requests []*clusterautoscaler.Request
}

func (w *world) startAutoscaling() {
	a := &w.autoscaling
	if settings := &w.scenario.Autoscaler; settings.Runs {
		a.scaler = clusterautoscaler.Start(w.Cluster, settings.Settings, w.groups, w.instant)
		a.scaler.OnProvisioned = w.resumeJobs
	}
	a.started = true
	w.applyRequests(&w.scenario.Objects)
}

// applyRequests leaves the starting cluster without requests: they are made at 0s.
func (w *world) applyRequests(objects *spec.Objects) {
	a := &w.autoscaling
	if !a.started || w.instant {
		return
	}
	for i := 0; a.scaler != nil && i < len(objects.PodTemplates); i++ {
		a.scaler.ApplyTemplate(objects.PodTemplates[i])
	}
	for _, written := range objects.Requests {
		r := clusterautoscaler.NewRequest(written, max(0, w.Now()))
		if a.requests = append(a.requests, r); a.scaler != nil {
			a.scaler.Create(r)
		}
	}
	for _, r := range a.requests {
		if len(objects.Workloads) > 0 && r.Is(clusterautoscaler.Provisioned) {
			w.resumeJobs(r)
		}
	}
}

// resumeJobs starts the suspended Jobs that consume a request, as Kueue does.
func (w *world) resumeJobs(r *clusterautoscaler.Request) {
	for _, job := range w.heldJobs(r) {
		resumed := *job.Manifest
		resumed.Batch.Parallelism = w.scenario.Autoscaler.Held[job.Ref()]
		w.Note(cluster.Note{Kind: "Job", Name: job.Key(), Event: "resumed", Detail: "ProvisioningRequest " + r.Name + " is Provisioned"})
		w.Update(job, &resumed)
	}
}

func (w *world) heldJobs(r *clusterautoscaler.Request) (jobs []*cluster.Workload) {
	for _, job := range w.Workloads {
		if job.Batch.Parallelism == 0 && !job.Deleted && clusterautoscaler.Consumed(job.Manifest) == r.Key() && w.scenario.Autoscaler.Held[job.Ref()] > 0 {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// deleteRequestObject deletes the ProvisioningRequest or PodTemplate with this Ref.
func (w *world) deleteRequestObject(ref string) {
	switch kind, key, _ := strings.Cut(ref, "/"); {
	case w.autoscaling.scaler == nil:
	case kind == "podtemplate":
		w.autoscaling.scaler.DeleteTemplate(key)
	default:
		w.autoscaling.scaler.Delete(key)
	}
}

func (w *world) autoscalingAtRest() bool {
	return w.autoscaling.scaler == nil || w.autoscaling.scaler.AtRest()
}

func (w *world) reportAutoscaling(run *result.Run) {
	for _, r := range w.autoscaling.requests {
		run.ProvisioningRequests = append(run.ProvisioningRequests, requestResult(r, w.Now()))
		for _, job := range w.heldJobs(r) {
			w.warnings = append(w.warnings, fmt.Sprintf("%s never started, since ProvisioningRequest %s was not Provisioned.", job.Ref(), r.Key()))
		}
	}
	if w.autoscaling.scaler == nil {
		return
	}
	run.ClusterAutoscaler = "modelled after version " + clusterautoscaler.Version + ", not linked"
	if run.Outcome != result.Settled {
		run.Remedies = append(run.Remedies, w.autoscalerRemedies()...)
	}
}

// autoscalerRemedies say why pods and requests still wait.
func (w *world) autoscalerRemedies() (remedies []string) {
	scaler := w.autoscaling.scaler
	if scaler.Halted() {
		return []string{"So many nodes are not Ready that the Cluster Autoscaler has stopped. Mend or delete them, or raise okTotalUnreadyCount or maxTotalUnreadyPercentage."}
	}
	for _, refusal := range scaler.Refusals() {
		remedies = appendNew(remedies, []string{fmt.Sprintf("The Cluster Autoscaler adds no node for the pods of %s: %s.", refusal.Workload.Ref(), refusal.Why)})
	}
	for _, workload := range w.homeless() {
		if why := scaler.Ignores(workload); why != "" {
			remedies = append(remedies, fmt.Sprintf("The Cluster Autoscaler adds no node for the pods of %s: %s.", workload.Ref(), why))
		}
	}
	for _, r := range w.autoscaling.requests {
		if r.Attempts > 0 && r.Open() && !r.Is(clusterautoscaler.Provisioned) {
			remedies = append(remedies, fmt.Sprintf("ProvisioningRequest %s is not Provisioned: %s.", r.Key(), r.Conditions[len(r.Conditions)-1].Message))
		}
	}
	return remedies
}

func requestResult(r *clusterautoscaler.Request, now time.Duration) result.ProvisioningRequest {
	after := func(at time.Duration) *float64 {
		if at == engine.Never {
			return nil
		}
		return new((at - r.CreatedAt).Round(time.Millisecond).Seconds())
	}
	out := result.ProvisioningRequest{
		Name: r.Key(), Class: r.Class, Pods: r.Pods(), CreatedSeconds: r.CreatedAt.Seconds(), Conditions: []result.Condition{}, Attempts: r.Attempts,
		ProvisionedAfterSeconds: after(r.Since(clusterautoscaler.Provisioned)), ReadyAfterSeconds: after(r.ReadyAt),
		NodesAsked: r.NodesAsked, NodesReady: r.NodesReady, UnusedNodeHours: r.UnusedNodeHours(now),
	}
	for _, c := range r.Conditions {
		status := "False"
		if c.Status {
			status = "True"
		}
		out.Conditions = append(out.Conditions, result.Condition{
			Type: string(c.Type), Status: status, Reason: c.Reason, Message: c.Message, AtSeconds: c.At.Round(time.Millisecond).Seconds(),
		})
	}
	return out
}
