package cluster

import (
	"fmt"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/driftsim/driftsim/engine"
)

// CronSpec is when a CronJob makes its Jobs.
type CronSpec struct {
	Schedule         cron.Schedule
	Zone             *time.Location
	Concurrency      batchv1.ConcurrencyPolicy
	Suspended        bool
	StartingDeadline time.Duration // Never if it has none
	// SuccessfulHistory and FailedHistory are how many of the Jobs that have ended are kept.
	SuccessfulHistory, FailedHistory int
}

// Recurs reports whether the workload is a template from which Jobs are made, on
// a schedule or as they arrive. All their pods are that one workload's, so that
// a run does not slow down with the number of Jobs that have been.
func (m *Manifest) Recurs() bool { return m.Batch.Cron != nil || m.Loads[Arrivals] != nil }

// JobRun is one Job: the only one of a plain Job's workload, or one of many.
type JobRun struct {
	Number    int
	CreatedAt time.Duration
	RunningAt time.Duration // when its first pod's containers started, or Never
	JobStatus
}

// Wait is the time until the Job ran, ended without running, or is still waiting.
func (j *JobRun) Wait(now time.Duration) time.Duration {
	if j.End != "" {
		now = j.EndedAt
	}
	return min(j.RunningAt, now) - j.CreatedAt
}

// JobRuns are the Jobs of a workload that recurs. Of those that are over, only sums remain.
type JobRuns struct {
	Open    []*JobRun // oldest first
	Ended   map[JobEnd]int
	Waits   []time.Duration // of those that are over
	Skipped int
	// Overflowed says that some were skipped only for being too many to simulate.
	Overflowed bool
}

// OpenJob makes a Job from a workload that recurs.
func (c *Cluster) OpenJob(w *Workload) *JobRun {
	j := &JobRun{Number: len(w.Runs.Open) + len(w.Runs.Waits) + 1, CreatedAt: c.Now(), RunningAt: engine.Never}
	w.Runs.Open = append(w.Runs.Open, j)
	c.Note(Note{Kind: "Job", Name: j.name(w), Event: "job-created"})
	return j
}

// CloseJob retires such a Job, which has ended.
func (c *Cluster) CloseJob(w *Workload, j *JobRun) {
	runs := &w.Runs
	if runs.Ended == nil {
		runs.Ended = map[JobEnd]int{}
	}
	runs.Ended[j.End]++
	runs.Waits = append(runs.Waits, j.Wait(c.Now()))
	runs.Open = without(runs.Open, j)
	c.Note(Note{Kind: "Job", Name: j.name(w), Event: "job-ended", Detail: "state=" + string(j.End)})
}

// Backlog is the reason for skipping a Job that a real cluster would have made.
const Backlog = "backlog"

// SkipJob records that a Job which was due will not be made.
func (c *Cluster) SkipJob(w *Workload, reason string) {
	w.Runs.Skipped++
	w.Runs.Overflowed = w.Runs.Overflowed || reason == Backlog
	c.Note(Note{Kind: "Job", Name: w.Name, Event: "job-skipped", Detail: "reason=" + reason})
}

// CreateJobPod adds an unbound pod of a Job.
func (c *Cluster) CreateJobPod(w *Workload, j *JobRun) *Pod {
	return c.addPod(&Pod{Workload: w, Job: j}, c.Now())
}

func (j *JobRun) name(w *Workload) string { return fmt.Sprintf("%s-%d", w.Name, j.Number) }
