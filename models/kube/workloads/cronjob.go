package workloads

import (
	"math"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// cronDelay is how long after a scheduled time the controller looks.
const cronDelay = 100 * time.Millisecond

// MaxBacklog bounds the pods that the open Jobs of one workload want, and the Jobs. One beyond it is skipped.
const MaxBacklog = 10_000

// cronJob makes a Job at each scheduled time from 0s, or from when it is applied.
type cronJob struct {
	*jobSet
	timer *engine.Timer
	seen  time.Duration // scheduled times up to here have been noticed
	due   time.Duration // the latest of them if it has no Job yet, or else Never
}

func startCronJob(s *jobSet) *engine.Timer {
	cj := &cronJob{jobSet: s, seen: max(s.c.Now(), 0) - 1, due: engine.Never}
	cj.timer = s.c.Loop.After(0, cj.sync)
	return cj.timer
}

func (cj *cronJob) next() time.Duration {
	spec := cj.w.Batch.Cron
	if t := spec.Schedule.Next(cj.c.Loop.Calendar(cj.seen).In(spec.Zone)); !t.IsZero() {
		return cj.c.Loop.Virtual(t)
	}
	return engine.Never
}

func (cj *cronJob) sync() {
	c, w, spec, now := cj.c, cj.w, cj.w.Batch.Cron, cj.c.Now()
	if spec.Suspended || w.Deleted {
		return
	}
	// Of the times that were missed, only the latest can still get a Job.
	next := cj.next()
	for ; next <= now-cronDelay; next = cj.next() {
		if cj.due != engine.Never {
			c.SkipJob(w, "superseded")
		}
		cj.seen, cj.due = next, next
	}
	if next != engine.Never {
		cj.timer.Set(next + cronDelay)
	}
	switch {
	case cj.due == engine.Never, spec.Concurrency == batchv1.ForbidConcurrent && len(cj.open) > 0:
		return
	case now-cj.due >= spec.StartingDeadline:
		c.SkipJob(w, "startingDeadlineSeconds")
	default:
		if spec.Concurrency == batchv1.ReplaceConcurrent {
			cj.deleteAll()
		}
		cj.add()
	}
	cj.due = engine.Never
}

// startArrivals makes Jobs at random, at the rate of the moment: a Poisson process.
func startArrivals(s *jobSet, perHour *cluster.Load) {
	draws, loop := s.w.Seed.For("arrivals").Stream(0), s.c.Loop
	var await func()
	await = func() {
		// The next comes once the rate has added up to an exponential draw.
		left := -math.Log(draws.Float64())
		for t := max(loop.Now(), 0); t < farFuture; {
			rate, until := perHour.At(t)
			expected := float64(rate * (min(until, farFuture) - t).Hours())
			if expected > left {
				loop.At(t+time.Duration(left/rate*float64(time.Hour)).Truncate(time.Millisecond), func() {
					if !s.w.Deleted {
						s.add()
						await()
					}
				})
				return
			}
			left, t = left-expected, until
		}
	}
	await()
}

// farFuture is beyond the end of any run.
const farFuture = 11 * 365 * 24 * time.Hour
