package measure

import (
	"cmp"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// jobs measures the work that Jobs lose.
type jobs struct {
	working map[*cluster.Pod]time.Duration // since when
	lost    map[*cluster.Workload]time.Duration
	// atStake is the part of that which a terminating pod still saves if it finishes.
	atStake map[*cluster.Pod]time.Duration
	counts  map[*cluster.Workload]result.Workload // of the pods that each lost
}

func attachJobs(c *cluster.Cluster) *jobs {
	j := &jobs{
		working: map[*cluster.Pod]time.Duration{}, lost: map[*cluster.Workload]time.Duration{},
		counts: map[*cluster.Workload]result.Workload{}, atStake: map[*cluster.Pod]time.Duration{},
	}
	for _, w := range c.Workloads {
		for _, p := range w.Pods {
			if w.Kind == cluster.Job && p.Running {
				j.working[p] = 0
			}
		}
	}
	c.On(func(e cluster.Event) {
		switch w := e.Workload; {
		case w.Kind != cluster.Job:
		case e.Type == cluster.PodRunning:
			j.working[e.Pod] = e.At
		default:
			counts := j.counts[w]
			if countDeletion(e.Pod, &counts.TaintDeletions, &counts.Preemptions); e.Type == cluster.PodEvicted {
				counts.Evictions++
			}
			j.counts[w] = counts
			j.stop(e.Pod, e.At)
		}
	}, cluster.PodRunning, cluster.PodEvicted, cluster.PodDeleted)
	c.On(func(e cluster.Event) {
		for _, p := range e.Node.Pods {
			j.stop(p, e.At)
		}
	}, cluster.InstanceTerminating)
	c.On(func(e cluster.Event) {
		if e.Pod.Succeeded {
			j.lost[e.Workload] -= j.atStake[e.Pod]
		}
		delete(j.atStake, e.Pod)
	}, cluster.PodGone)
	return j
}

func (j *jobs) stop(p *cluster.Pod, at time.Duration) {
	// A deadline is the Job's own doing.
	overdue := p.Workload.Progress.End == cluster.DeadlineExceeded || p.Job != nil && p.Job.End == cluster.DeadlineExceeded ||
		p.DeletedBy == cluster.Kubelet
	if since, ok := j.working[p]; ok && !p.Succeeded && !overdue {
		j.lost[p.Workload] += at - since
		if p.Workload.Batch.WaitsForExit {
			j.atStake[p] = at - since
		}
	}
	delete(j.working, p)
}

func (j *jobs) result(w *cluster.Workload, now time.Duration) result.Workload {
	status := w.Progress
	job := &result.Job{
		State: cmp.Or(string(status.End), "Running"), Succeeded: status.Succeeded, Failed: status.Failed,
		LostWorkSeconds: seconds(j.lost[w]),
	}
	if status.End != "" {
		job.EndedSeconds = new(seconds(max(status.EndedAt, 0)))
	} else if w.Batch.Parallelism == 0 {
		job.State = "Suspended"
	}
	if w.Recurs() {
		job.State, job.Runs = "Recurring", sumRuns(&w.Runs, now)
	}
	counts := j.counts[w]
	counts.MinWarmShare, counts.Job = 1, job
	return counts
}

func sumRuns(runs *cluster.JobRuns, now time.Duration) *result.JobRuns {
	var waits []float64
	for _, wait := range runs.Waits {
		waits = append(waits, seconds(wait))
	}
	for _, open := range runs.Open {
		waits = append(waits, seconds(open.Wait(now)))
	}
	sum := &result.JobRuns{
		Created: len(waits), Complete: runs.Ended[cluster.JobComplete], Deleted: runs.Ended[cluster.JobDeleted],
		Running: len(runs.Open), Skipped: runs.Skipped,
	}
	sum.Failed = sum.Created - sum.Complete - sum.Deleted - sum.Running
	sum.WaitP50Seconds, sum.WaitP95Seconds, sum.WaitMaxSeconds = spreadOf(waits)
	return sum
}
