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
	c *cluster.Cluster
	w *cluster.Workload

	status   cluster.JobStatus
	deadline time.Duration
	backoff  time.Duration
	resumeAt time.Duration
	// exiting are the terminating pods that do not count until they are gone, and whether each has the condition DisruptionTarget.
	exiting map[*cluster.Pod]bool
}

func startJobs(c *cluster.Cluster, limit engine.Bucket, lag time.Duration, instant bool) {
	var list *worklist[*job]
	list = newWorklist(c.Loop, limit, func(j *job) func() {
		call, lookAt := j.next()
		list.addAt(j, lookAt)
		return call
	})
	list.lag = lag
	jobs := map[*cluster.Workload]*job{}
	watch(c, cluster.Job, func(w *cluster.Workload) {
		if jobs[w] == nil {
			jobs[w] = newJob(c, w, instant)
		}
		list.add(jobs[w])
	}, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone)
	c.On(func(e cluster.Event) {
		if !instant && e.Workload.Kind == cluster.Job {
			jobs[e.Workload].observe(e)
		}
	}, cluster.PodRunning, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone)
}

func newJob(c *cluster.Cluster, w *cluster.Workload, instant bool) *job {
	j := &job{c: c, w: w, deadline: engine.Never, resumeAt: c.Now(), exiting: map[*cluster.Pod]bool{}}
	if instant {
		return j
	}
	if w.Batch.Deadline != nil {
		j.deadline = max(c.Now(), 0) + *w.Batch.Deadline
	}
	for _, p := range w.Pods {
		j.work(p)
	}
	return j
}

// work runs a pod to its end. Those of the starting cluster begin at 0s.
func (j *job) work(p *cluster.Pod) {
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
		j.backoff, j.resumeAt = 0, e.At
	default:
		p.Work.Cancel()
		// A plain DELETE, such as Karpenter's at the end of a terminationGracePeriod, sets no DisruptionTarget.
		if disrupted := e.Type == cluster.PodEvicted || p.DeletedBy != "" && p.DeletedBy != cluster.Operator; spec.WaitsForExit {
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

// next returns the call to make, if any, and when the clock alone will call for another look.
func (j *job) next() (call func(), lookAt time.Duration) {
	c, w, now := j.c, j.w, j.c.Now()
	size, done := w.Batch.Parallelism, false
	if completions := w.Batch.Completions; completions != nil {
		size, done = min(size, *completions-j.status.Succeeded), j.status.Succeeded >= *completions
	} else if j.status.Succeeded > 0 {
		size, done = w.Active, w.Active == 0
	}
	switch {
	case w.Deleted:
		j.end(cluster.JobDeleted)
	case now >= j.deadline:
		j.end(cluster.DeadlineExceeded)
	case done:
		j.end(cluster.JobComplete)
	}
	if j.status.End != "" {
		size = 0
	}
	c.SetProgress(w, j.status)
	c.Resize(w, size)
	// A pod that has succeeded keeps its place for the moment that the kubelet takes to say so.
	taken := w.Active + len(j.exiting)
	for _, p := range w.Pods {
		if p.Succeeded {
			taken++
		}
	}
	switch {
	case w.Active > size:
		p := w.Pods[slices.IndexFunc(w.Pods, func(p *cluster.Pod) bool { return !p.Terminating })]
		return func() { c.Delete(p, w.Grace) }, engine.Never
	case j.status.End != "":
		return nil, engine.Never
	case taken >= size:
		return nil, j.deadline
	case now < j.resumeAt:
		return nil, min(j.resumeAt, j.deadline)
	}
	return func() { c.CreatePod(w, nil, now) }, engine.Never
}
