package batch

import (
	"sync"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// progress counts a batch's runs.
type progress struct {
	sync.Mutex
	result.Progress
	underWay map[*Job]float64 // the share that is done of each job
}

// Plan starts a new count, of so many runs.
func (b *Batch) Plan(runs int) {
	b.update(func(p *progress) { p.Progress = result.Progress{Total: runs} })
}

// Expect says that about so many runs are still to come.
func (b *Batch) Expect(runs int) { b.update(func(p *progress) { p.Total = p.Done + runs }) }

// Finished counts one more run.
func (b *Batch) Finished() { b.update(func(p *progress) { p.Done++ }) }

// FinishedShortOfTotal counts one more run, and raises a total that was only a guess if it comes near.
func (b *Batch) FinishedShortOfTotal() {
	b.update(func(p *progress) {
		p.Done++
		p.Total = max(p.Total, p.Done+b.Seeds)
	})
}

// follow adds a job's advance to the count, until unfollow. A verification's quick runs are not counted.
func (b *Batch) follow(job *Job) {
	if b.OnProgress == nil || job.uncounted {
		return
	}
	job.OnAdvance = func(share float64) {
		b.update(func(p *progress) {
			if p.underWay == nil {
				p.underWay = map[*Job]float64{}
			}
			p.underWay[job] = share
		})
	}
}

func (b *Batch) unfollow(job *Job) {
	b.progress.Lock()
	defer b.progress.Unlock()
	delete(b.progress.underWay, job)
}

// update changes the count and reports it.
func (b *Batch) update(change func(*progress)) {
	p := &b.progress
	p.Lock()
	defer p.Unlock()
	change(p)
	done := float64(p.Done)
	for _, share := range p.underWay {
		done += share
	}
	p.Share = min(1, done/float64(max(p.Total, 1)))
	if b.OnProgress != nil {
		b.OnProgress(p.Progress)
	}
}

// reportAdvance calls OnAdvance as the run gains each hundredth. A run of a set duration advances with its clock, and
// a rollout as its outdated nodes go.
func (j *Job) reportAdvance(w *world.World, meter *measure.Meter) {
	mostOutdated, reported := 0, 0.0
	w.On(func(cluster.Event) {
		mostOutdated = max(mostOutdated, meter.Outdated())
		share := float64(w.Now()) / float64(max(w.Scenario.Timeout, 1))
		if !w.Scenario.RunToEnd {
			// One node more stands for the time that the cluster takes to settle.
			share = max(share, float64(mostOutdated-meter.Outdated())/float64(mostOutdated+1))
		}
		if j.limit != nil {
			share = max(share, j.limit.used())
		}
		if share >= reported+0.01 {
			reported = share
			j.OnAdvance(min(share, 1))
		}
	})
}
