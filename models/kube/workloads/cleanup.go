package workloads

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// cleanUp sees that a Job which has just ended is deleted in its time, with its finished pods.
func (j *job) cleanUp() {
	s := j.jobSet
	if ttl := s.w.Batch.TTL; ttl != nil {
		timer := s.c.Loop.At(max(s.c.Now(), 0)+*ttl, func() {
			s.complete, s.failed = without(s.complete, j), without(s.failed, j)
			j.delete()
		})
		timer.Poll = len(s.w.PDBs) == 0 // nothing else can be waiting for it
	}
	switch cron := s.w.Batch.Cron; {
	case cron == nil, j.deleted:
	case j.status.End == cluster.JobComplete:
		s.complete = keepLatest(append(s.complete, j), cron.SuccessfulHistory)
	default:
		s.failed = keepLatest(append(s.failed, j), cron.FailedHistory)
	}
}

// keepLatest deletes the Jobs that are beyond a CronJob's history limit.
func keepLatest(history []*job, limit int) []*job {
	excess := max(len(history)-limit, 0)
	for _, j := range history[:excess] {
		j.delete()
	}
	return history[excess:]
}

func (j *job) delete() {
	j.deleted = true
	j.list.add(j)
}

func without(jobs []*job, j *job) []*job {
	i := slices.Index(jobs, j)
	if i < 0 {
		return jobs
	}
	return slices.Delete(jobs, i, i+1)
}
