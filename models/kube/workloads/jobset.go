package workloads

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// jobSet is the Jobs of one workload: just one, unless it recurs.
type jobSet struct {
	c       *cluster.Cluster
	w       *cluster.Workload
	list    *worklist[*job]
	instant bool

	gone bool // its deletion has been seen to
	open []*job
	sum  cluster.JobStatus // of the pods of all that have been
	cron *engine.Timer     // has a CronJob look at its schedule
	// complete and failed are a CronJob's history, oldest first.
	complete, failed []*job
}

func startJobs(c *cluster.Cluster, limit engine.Bucket, lag time.Duration, instant bool) {
	var list *worklist[*job]
	owners := map[*cluster.Pod]*job{}
	list = newWorklist(c.Loop, limit, func(j *job) func() {
		call, lookAt := j.next(owners)
		list.addAt(j, lookAt)
		return call
	})
	list.lag = lag
	sets, applied := map[*cluster.Workload]*jobSet{}, map[*cluster.Workload]*cluster.Manifest{}
	watch(c, cluster.Job, func(w *cluster.Workload) {
		s := sets[w]
		if s == nil {
			s = &jobSet{c: c, w: w, list: list, instant: instant}
			sets[w] = s
			s.start(owners)
		}
		if applied[w] != w.Manifest || w.Deleted && !s.gone {
			applied[w] = w.Manifest
			s.follow()
		}
	})
	c.On(func(e cluster.Event) {
		j := owners[e.Pod]
		if j == nil {
			return
		}
		if e.Type != cluster.PodRunning {
			list.add(j)
		}
		if e.Type == cluster.PodGone {
			delete(owners, e.Pod)
			j.pods = slices.DeleteFunc(j.pods, func(p *cluster.Pod) bool { return p == e.Pod })
		}
		if !instant {
			j.observe(e)
		}
	}, cluster.PodRunning, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone)
}

func (s *jobSet) start(owners map[*cluster.Pod]*job) {
	if !s.w.Recurs() {
		j := s.newJob(&cluster.JobRun{})
		j.pods, j.size = slices.Clone(s.w.Pods), s.w.Size
		j.finished = s.c.FinishedPods(s.w)
		j.status.Succeeded = len(j.finished)
		for _, p := range j.pods {
			owners[p] = j
			if !s.instant {
				j.work(p)
			}
		}
	}
	if s.w.Batch.Cron != nil && !s.instant {
		s.cron = startCronJob(s)
	}
	if rate := s.w.Loads[cluster.Arrivals]; rate != nil && !s.instant {
		startArrivals(s, rate)
	}
}

func (s *jobSet) newJob(status *cluster.JobRun) *job {
	j := &job{jobSet: s, status: status, deadline: engine.Never, resumeAt: s.c.Now(), exiting: map[*cluster.Pod]bool{}}
	if s.w.Batch.Parallelism > 0 {
		j.startDeadline()
	}
	s.open = append(s.open, j)
	s.list.add(j)
	return j
}

// add makes another Job of a workload that recurs.
func (s *jobSet) add() {
	if max(s.w.Size, len(s.open)) >= MaxBacklog {
		s.c.SkipJob(s.w, cluster.Backlog)
	} else {
		s.newJob(s.c.OpenJob(s.w))
	}
}

// follow sees to an edit of the workload, such as the end of its suspension, or to its deletion.
func (s *jobSet) follow() {
	s.gone = s.w.Deleted
	if s.gone {
		s.deleteAll()
	}
	for _, j := range s.open {
		s.list.add(j)
	}
	if s.cron != nil {
		s.cron.SetBy(s.c.Now() + s.c.APIDelay)
	}
}

func (s *jobSet) deleteAll() {
	for _, j := range s.open {
		j.delete()
	}
}
