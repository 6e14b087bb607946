package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// services measures what a run does to each workload that serves.
type services struct {
	c    *cluster.Cluster
	all  []service // by the ID of a workload's first revision
	jobs *jobs
	dips *dipWatch // nil unless they are followed
}

type service struct {
	result.Workload
	// reached is the replicas that the workload has shown it can keep warm, so
	// that pods which are merely new to a scale-up do not count as lost.
	reached, mostReplicas int
	outage, belowTarget   integral
	cover                 *cover // nil without a CPU load
}

func attachServices(c *cluster.Cluster, losses *losses) *services {
	s := &services{c: c, jobs: attachJobs(c)}
	for _, w := range c.Workloads {
		s.all = append(s.all, service{Workload: result.Workload{MinReady: w.Ready, MinWarm: w.Warm, MinWarmShare: 1},
			reached: w.Wanted, cover: newCover(0, w)})
		s.all[w.ID].observe(0, w)
	}
	c.On(func(e cluster.Event) {
		w := e.Workload
		if w == nil || !w.Serves() {
			return
		}
		id := w.Revisions[0].ID
		for len(s.all) <= id {
			s.all = append(s.all, service{Workload: result.Workload{MinWarmShare: 1}})
		}
		switch e.Type {
		case cluster.WorkloadAdded:
			if w.ID == id {
				s.all[id].cover = newCover(e.At, w)
			}
		case cluster.PodEvicted:
			s.all[id].Evictions++
		case cluster.PodDeleted:
			countDeletion(e.Pod, &s.all[id].TaintDeletions, &s.all[id].Preemptions)
		case cluster.PodRestarting:
			s.all[id].Restarts++
		}
		wasDown := s.all[id].outage.level > 0
		s.all[id].observe(e.At, w)
		if s.dips != nil {
			s.dips.observe(e, s.all[id].reached)
		}
		if down := s.all[id].outage.level > 0; down != wasDown {
			losses.turn(e, down)
		}
	})
	return s
}

func (s *service) observe(at time.Duration, w *cluster.Workload) {
	s.MinReady, s.MinWarm, s.mostReplicas = min(s.MinReady, w.Ready), min(s.MinWarm, w.Warm), max(s.mostReplicas, w.Wanted)
	s.reached = min(max(s.reached, w.Warm), w.Wanted)
	share, target := 1.0, 1.0
	if w.Warm < s.reached {
		share = float64(w.Warm) / float64(s.reached)
	}
	if w.MinAvailable != nil {
		target = *w.MinAvailable
	}
	s.MinWarmShare = min(s.MinWarmShare, share)
	s.outage.while(at, w.Wanted > 0 && !w.IsUp())
	s.belowTarget.while(at, share < target)
	if s.cover != nil {
		s.cover.observe(at, w)
	}
}

// while makes an integral count the seconds in which something holds.
func (i *integral) while(at time.Duration, holds bool) {
	if holds && i.level == 0 {
		i.add(at, 1)
	} else if !holds && i.level != 0 {
		i.add(at, -1)
	}
}

func (s *services) results() map[string]result.Workload {
	results, now := map[string]result.Workload{}, s.c.Now()
	for _, w := range s.c.Workloads {
		if w.Kind == cluster.Job {
			results[w.Ref()] = s.jobs.result(w, now)
		}
		if !w.Serves() || w != w.Revisions[0] {
			continue
		}
		service := &s.all[w.ID]
		service.Replicas = w.Wanted
		service.EvictionsPerReplica = rounded(float64(service.Evictions)/float64(max(service.mostReplicas, 1)), 3)
		service.OutageSeconds = rounded(service.outage.until(now), 3)
		service.BelowTargetSeconds = rounded(service.belowTarget.until(now), 3)
		service.MinAvailable = w.MinAvailable
		if service.cover != nil {
			service.Load = service.cover.result(now)
		}
		results[w.Key()] = service.Workload
	}
	return results
}
