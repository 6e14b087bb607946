package manifest

import (
	"math"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

const defaultBackoffLimit = 6

func (o *Object) readJob(v tree.Value) {
	var job batchv1.Job
	if o.decode(v, &job) {
		o.readJobSpec(v.Get("spec"), &job.Spec)
	}
}

func (o *Object) readJobSpec(spec tree.Value, given *batchv1.JobSpec) {
	o.readWorkload(spec, nil, given.Template)
	checkFailurePolicy(spec.Get("podFailurePolicy"))
	batch := cluster.JobSpec{
		Parallelism:  int(spec.Get("parallelism").Int(0, MaxPods, 1)),
		BackoffLimit: int(spec.Get("backoffLimit").Int(0, math.MaxInt32, defaultBackoffLimit)),
		WaitsForExit: spec.Get("podReplacementPolicy").OneOf("TerminatingOrFailed", "Failed") == "Failed" || given.PodFailurePolicy != nil,
		FailureRules: ptr.Deref(given.PodFailurePolicy, batchv1.PodFailurePolicy{}).Rules,
		Deadline:     optionalSeconds(spec.Get("activeDeadlineSeconds")),
		TTL:          optionalSeconds(spec.Get("ttlSecondsAfterFinished")),
	}
	if given.Completions != nil || given.Parallelism == nil {
		batch.Completions = new(int(spec.Get("completions").Int(0, math.MaxInt32, 1)))
	}
	if ptr.Deref(given.Suspend, false) {
		batch.Parallelism = 0
	}
	if given.BackoffLimitPerIndex != nil || given.SuccessPolicy != nil {
		o.warn("backoffLimitPerIndex and successPolicy are not modelled, so only backoffLimit and completions end these Jobs: %s.")
	}
	if given.BackoffLimitPerIndex != nil && given.BackoffLimit == nil {
		batch.BackoffLimit = math.MaxInt32
	}
	o.Workload.Batch, o.Workload.Replicas = batch, min(batch.Parallelism, ptr.Deref(batch.Completions, MaxPods))
	containers := o.Workload.Template.Spec.Containers
	for i := range containers {
		if c := &containers[i]; c.StartupProbe != nil || c.LivenessProbe != nil {
			c.StartupProbe, c.LivenessProbe = nil, nil
			o.warn("Startup and liveness probes of Jobs are not modelled, and never fail: %s.")
		}
	}
}

// optionalSeconds reads a time limit. One that outlasts any run is cut short, since a cluster accepts it.
func optionalSeconds(v tree.Value) *time.Duration {
	if !v.Given() {
		return nil
	}
	return new(time.Duration(min(v.Int(0, math.MaxInt64, 0), maxSeconds)) * time.Second)
}

func checkFailurePolicy(v tree.Value) {
	for _, rule := range v.Get("rules").List() {
		rule.Need("action", "Ignore").OneOf("Ignore", "Count", "FailJob", "FailIndex")
		rule.Get("onExitCodes", "operator").OneOf("In", "NotIn")
	}
}
