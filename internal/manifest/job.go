package manifest

import (
	"math"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	defaultBackoffLimit = 6
	// sigtermExit is the exit code of a container that SIGTERM ends.
	sigtermExit = 143
)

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
		OnDisruption: actionFor(given.PodFailurePolicy, true, true), OnDelete: actionFor(given.PodFailurePolicy, false, true),
		OnLoss: actionFor(given.PodFailurePolicy, true, false),
	}
	if given.Completions != nil || given.Parallelism == nil {
		batch.Completions = new(int(spec.Get("completions").Int(0, math.MaxInt32, 1)))
	}
	if ptr.Deref(given.Suspend, false) {
		batch.Parallelism = 0
	} else if given.ActiveDeadlineSeconds != nil {
		batch.Deadline = new(time.Duration(spec.Get("activeDeadlineSeconds").Int(0, maxSeconds, 0)) * time.Second)
	}
	if given.BackoffLimitPerIndex != nil || given.SuccessPolicy != nil {
		o.warn("backoffLimitPerIndex and successPolicy are not modelled, so only backoffLimit and completions end these Jobs: %s.")
	}
	if given.BackoffLimitPerIndex != nil && given.BackoffLimit == nil {
		batch.BackoffLimit = math.MaxInt32
	}
	o.Workload.Batch, o.Workload.Replicas = batch, min(batch.Parallelism, ptr.Deref(batch.Completions, MaxPods))
	pod := &o.Workload.Template.Spec
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			if c := &containers[i]; c.StartupProbe != nil || c.LivenessProbe != nil {
				c.StartupProbe, c.LivenessProbe = nil, nil
				o.warn("Startup and liveness probes of Jobs are not modelled, and never fail: %s.")
			}
		}
	}
}

func checkFailurePolicy(v tree.Value) {
	for _, rule := range v.Get("rules").List() {
		rule.Need("action", "Ignore").OneOf("Ignore", "Count", "FailJob", "FailIndex")
		rule.Get("onExitCodes", "operator").OneOf("In", "NotIn")
	}
}

// actionFor is that of the first rule to match a failed pod. If it exited, SIGTERM ended it.
func actionFor(policy *batchv1.PodFailurePolicy, disruptionTarget, exited bool) batchv1.PodFailurePolicyAction {
	for _, rule := range ptr.Deref(policy, batchv1.PodFailurePolicy{}).Rules {
		byCode := exited && rule.OnExitCodes != nil &&
			slices.Contains(rule.OnExitCodes.Values, sigtermExit) == (rule.OnExitCodes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
		byCondition := disruptionTarget && slices.ContainsFunc(rule.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return c.Type == corev1.DisruptionTarget && (c.Status == "" || c.Status == corev1.ConditionTrue)
		})
		if byCode || byCondition {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}
