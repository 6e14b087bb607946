package workloads

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// After a failure a Job makes no pod for a time that doubles, until one succeeds.
const (
	firstJobBackoff   = 10 * time.Second
	longestJobBackoff = 10 * time.Minute
)

// job is the controller's record of one Job. Its pods fail only by being ended from outside.
type job struct {
	*jobSet
	status *cluster.JobRun

	pods     []*cluster.Pod
	finished []*cluster.Pod // those that stay until the Job is deleted
	size     int
	started  bool // it is no longer suspended, if it was
	deleted  bool
	closed   bool
	deadline time.Duration
	backoff  time.Duration
	resumeAt time.Duration
	// exiting are the terminating pods that do not count until they are gone, and whether each has the condition
	// DisruptionTarget.
	exiting map[*cluster.Pod]bool
}

// startDeadline begins the time that activeDeadlineSeconds allow.
func (j *job) startDeadline() {
	j.started = true
	if deadline := j.w.Batch.Deadline; deadline != nil && !j.instant {
		j.deadline = max(j.c.Now(), 0) + *deadline
	}
}

// work runs a pod to its end. Those of the starting cluster begin at 0s.
func (j *job) work(p *cluster.Pod) {
	if !p.Running || p.Unhealthy == cluster.CrashLoopBackOff {
		return
	}
	draws := engine.Seed(p.UID).For("run-time").Stream(0)
	// The pod has succeeded only once its sidecars have been stopped.
	takes := j.w.Timing.RunTime.Draw(&draws) + min(j.w.Timing.SidecarPreStop, j.w.Grace)
	p.Work = j.c.Loop.At(max(j.c.Now(), 0)+takes, func() {
		if !p.Node.Reached(cluster.InstanceTerminating) {
			j.c.Succeed(p)
		}
	})
}

func (j *job) observe(e cluster.Event) {
	switch p := e.Pod; e.Type {
	case cluster.PodRunning:
		j.work(p)
	case cluster.PodGone:
		j.observeExit(p)
	default:
		j.observeStop(p, e.Type == cluster.PodEvicted)
	}
}

// observeStop sees to a pod that has begun to terminate.
func (j *job) observeStop(p *cluster.Pod, evicted bool) {
	if p.Finished {
		j.finished = append(j.finished, p)
	}
	// A plain DELETE, such as Karpenter's at the end of a terminationGracePeriod, sets no DisruptionTarget.
	disrupted := evicted || slices.Contains(disrupters, p.DeletedBy)
	switch {
	case p.Succeeded:
		j.succeed()
	case j.w.Batch.WaitsForExit, p.DeletedBy == cluster.Kubelet: // the kubelet reports a failure once the pod has stopped
		j.exiting[p] = disrupted
	default: // even if it goes on to finish its work
		j.fail(actionFor(p, disrupted))
	}
}

// disrupters give the pods that they delete the condition DisruptionTarget.
var disrupters = []cluster.Deleter{cluster.TaintManager, cluster.Preemption, cluster.PodGC}

// observeExit counts a pod that is gone, unless it was counted when it began to terminate.
func (j *job) observeExit(p *cluster.Pod) {
	disrupted, awaited := j.exiting[p]
	delete(j.exiting, p)
	switch {
	case !awaited, j.status.End != "":
	case p.Succeeded:
		j.succeed()
	default:
		j.fail(actionFor(p, disrupted))
	}
}

func (j *job) succeed() {
	j.status.Succeeded++
	j.sum.Succeeded++
	j.backoff, j.resumeAt = 0, j.c.Now()
}

func (j *job) fail(action batchv1.PodFailurePolicyAction) {
	if j.status.End != "" {
		return
	}
	// Even a failure that is ignored delays the next pod.
	j.backoff = min(max(2*j.backoff, firstJobBackoff), longestJobBackoff)
	j.resumeAt = j.c.Now() + j.backoff
	if action != batchv1.PodFailurePolicyActionIgnore {
		j.status.Failed++
		j.sum.Failed++
	}
	if action == batchv1.PodFailurePolicyActionFailJob {
		j.end(cluster.FailedByPolicy)
	} else if j.status.Failed > j.w.Batch.BackoffLimit {
		j.end(cluster.BackoffLimitExceeded)
	}
}

func (j *job) end(why cluster.JobEnd) {
	if j.status.End == "" {
		j.status.End, j.status.EndedAt = why, j.c.Now()
	}
}

// publish writes the Job's status and size, and retires it once it has ended.
func (j *job) publish(size int) {
	c, w, grown := j.c, j.w, size-j.size
	j.size = size
	if w.Recurs() {
		c.SetProgress(w, j.sum)
	} else {
		c.SetProgress(w, j.status.JobStatus)
	}
	c.Resize(w, max(w.Size+grown, 0)) // deleting the workload has set it to 0 already
	if j.status.End == "" || j.closed {
		return
	}
	j.closed, j.open = true, without(j.open, j)
	j.cleanUp()
	if w.Recurs() {
		c.CloseJob(w, j.status)
	}
	if j.cron != nil {
		j.cron.SetBy(c.Now() + c.APIDelay)
	}
}

// next returns the call to make, if any, and when the clock alone will call for another look.
func (j *job) next(owners map[*cluster.Pod]*job) (call func(), lookAt time.Duration) {
	c, w, now := j.c, j.w, j.c.Now()
	if j.deleted {
		c.DeleteFinished(j.finished)
	}
	if !j.started && w.Batch.Parallelism > 0 {
		j.startDeadline()
	}
	// A pod that has succeeded keeps its place for the moment that the kubelet takes to say so.
	active, taken := 0, len(j.exiting)
	for _, p := range j.pods {
		if !p.Terminating {
			active++
		}
		if !p.Terminating || p.Succeeded {
			taken++
		}
	}
	size, done := w.Batch.Parallelism, false
	if completions := w.Batch.Completions; completions != nil {
		size, done = min(size, *completions-j.status.Succeeded), j.status.Succeeded >= *completions
	} else if j.status.Succeeded > 0 {
		size, done = active, active == 0 && len(j.exiting) == 0
	}
	switch {
	case j.deleted:
		j.end(cluster.JobDeleted)
	case now >= j.deadline:
		j.end(cluster.DeadlineExceeded)
	case done:
		j.end(cluster.JobComplete)
	}
	if j.status.End != "" {
		size = 0
	}
	j.publish(size)
	switch {
	case active > size:
		p := j.pods[slices.IndexFunc(j.pods, func(p *cluster.Pod) bool { return !p.Terminating })]
		return func() { c.Delete(p, w.Grace) }, engine.Never
	case j.status.End != "":
		return nil, engine.Never
	case taken >= size:
		return nil, j.deadline
	case now < j.resumeAt:
		return nil, min(j.resumeAt, j.deadline)
	}
	return func() {
		p := c.CreateJobPod(w, j.status)
		owners[p], j.pods = j, append(j.pods, p)
	}, engine.Never
}
