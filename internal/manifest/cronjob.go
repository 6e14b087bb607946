package manifest

import (
	"bytes"
	"math"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

func (o *Object) readCronJob(v tree.Value) {
	var cronJob batchv1.CronJob
	if !o.decode(v, &cronJob) {
		return
	}
	spec, job := v.Get("spec"), &Object{Kind: "Job", Namespace: o.Namespace, Name: o.Name}
	job.readJobSpec(spec.Get("jobTemplate", "spec"), &cronJob.Spec.JobTemplate.Spec)
	for _, note := range job.Warnings {
		o.Warnings = append(o.Warnings, Note{note.Format, strings.Replace(note.Subject, job.Ref(), o.Ref(), 1)})
	}
	o.Workload, o.VaguePreStop = job.Workload, job.VaguePreStop
	o.Workload.WrittenKind = o.Kind
	o.Workload.Replicas, o.Workload.Batch.Cron = 0, &cluster.CronSpec{
		Schedule: readSchedule(spec.Need("schedule", `"0 3 * * *"`)), Zone: spec.Get("timeZone").TimeZone(),
		Concurrency: batchv1.ConcurrencyPolicy(spec.Get("concurrencyPolicy").OneOf("Allow", "Forbid", "Replace")),
		Suspended:   spec.Get("suspend").Bool(), StartingDeadline: engine.Never,
		SuccessfulHistory: int(spec.Get("successfulJobsHistoryLimit").Int(0, math.MaxInt32, 3)),
		FailedHistory:     int(spec.Get("failedJobsHistoryLimit").Int(0, math.MaxInt32, 1)),
	}
	if deadline := spec.Get("startingDeadlineSeconds"); deadline.Given() {
		o.Workload.Batch.Cron.StartingDeadline = time.Duration(deadline.Int(0, maxSeconds, 0)) * time.Second
	}
}

func readSchedule(v tree.Value) cron.Schedule {
	if strings.Contains(v.Word(), "TZ") {
		v.Fail("names a time zone, which a cluster refuses here; move it to spec.timeZone")
		return nil
	}
	schedule, err := cron.ParseStandard(v.Text)
	if err != nil {
		v.Fail(`%q is not a schedule (%v); write five fields, as in "0 3 * * *"`, v.Text, err)
	} else if every, ok := schedule.(cron.ConstantDelaySchedule); ok && every.Delay < time.Minute {
		v.Fail("is more often than the limit of once a minute; give the Jobs a rate under `demand` in the Scenario")
	}
	return schedule
}

// PlacesByJob reports whether a Job's or CronJob's pods are placed by labels that differ from one Job to the next.
func (o *Object) PlacesByJob() bool {
	pod := o.Template(nil).Get("spec")
	rules := append(pod.Get("affinity").JSON(), pod.Get("topologySpreadConstraints").JSON()...)
	return bytes.Contains(rules, []byte("job-name")) || bytes.Contains(rules, []byte("controller-uid"))
}
