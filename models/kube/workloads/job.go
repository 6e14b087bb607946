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
	size     int
	deleted  bool
	closed   bool
	deadline time.Duration
	backoff  time.Duration
	resumeAt time.Duration
	// exiting are the terminating pods that do not count until they are gone, and whether each has the condition
	// DisruptionTarget.
	exiting map[*cluster.Pod]bool
}

// work runs a pod to its end. Those of the starting cluster begin at 0s.
func (j *job) work(p *cluster.Pod) {
	if !p.Running || p.Unhealthy == cluster.CrashLoopBackOff {
		return
	}
	draws := engine.Seed(p.UID).For("run-time").Stream(0)
	p.Work = j.c.Loop.At(max(j.c.Now(), 0)+j.w.Timing.RunTime.Draw(&draws), func() {
		if !p.Node.Reached(cluster.InstanceTerminating) {
			j.c.Succeed(p)
		}
	})
}

func (j *job) observe(e cluster.Event) {
	p, spec := e.Pod, &j.w.Batch
	switch {
	case e.Type == cluster.PodRunning:
		j.work(p)
	case e.Type == cluster.PodGone:
		if disrupted, ok := j.exiting[p]; ok {
			delete(j.exiting, p)
			j.fail(actionFor(p, disrupted))
		}
	case p.Succeeded:
		j.status.Succeeded++
		j.sum.Succeeded++
		j.backoff, j.resumeAt = 0, e.At
	default:
		p.Work.Cancel()
		// A plain DELETE, such as Karpenter's at the end of a terminationGracePeriod, sets no DisruptionTarget.
		disrupted := e.Type == cluster.PodEvicted || p.DeletedBy != "" && p.DeletedBy != cluster.Operator
		if spec.WaitsForExit {
			j.exiting[p] = disrupted
		} else {
			j.fail(actionFor(p, disrupted))
		}
	}
}

// actionFor is what the podFailurePolicy makes of a pod that has failed.
func actionFor(p *cluster.Pod, disrupted bool) batchv1.PodFailurePolicyAction {
	spec := &p.Workload.Batch
	orphan := p.Node != nil && !p.Node.Present() // garbage collection sets the condition, whoever deleted the pod first
	exited := p.Running && !orphan && !p.Node.Stalled()
	switch {
	case exited && disrupted:
		return spec.OnDisruption
	case exited:
		return spec.OnDelete
	case disrupted || orphan:
		return spec.OnLoss
	}
	return batchv1.PodFailurePolicyActionCount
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
	j.closed, j.open = true, slices.DeleteFunc(j.open, func(other *job) bool { return other == j })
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
		size, done = active, active == 0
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
